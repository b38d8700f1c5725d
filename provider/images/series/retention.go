package series

import (
	"strconv"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// expiresNow is the expiry of an image that retention has no place for.
const expiresNow = "now"

// isDue tells whether an expiry, a day or expiresNow, has come. The empty one never does.
func isDue(expiry string, now time.Time) bool {
	return expiry == expiresNow || expiry != "" && expiry <= now.UTC().Format(time.DateOnly)
}

// lastN reads a uuid_validity of the form last-N, and is 0 for any other.
func lastN(validity string) int {
	digits, found := strings.CutPrefix(validity, "last-")
	if count, err := strconv.Atoi(digits); found && err == nil && count > 0 {
		return count
	}
	return 0
}

// validity is the uuid_validity that the inputs give the newest version.
func (a Args) validity() string {
	if len(a.Versions) > 0 {
		if own, set := newestFirst(a.Versions)[0].Properties[keyValidity]; set {
			return own
		}
	}
	return a.Properties[keyValidity]
}

// capacity is how many versions the series keeps, or 0 if their number decides nothing.
func (a Args) capacity() int {
	if a.KeepVersions > 0 {
		return a.KeepVersions
	}
	return lastN(a.validity())
}

// offered returns the versions that retention has a place for, which are the first ones.
func (a Args) offered(versions []Version) []Version {
	if capacity := a.capacity(); capacity > 0 && capacity < len(versions) {
		return versions[:capacity]
	}
	return versions
}

// expiry says when a past image goes; rank counts the versions before it, the current one included.
//
// Without keepVersions, the series' uuid_validity must ask for expiry, and the promise that the image
// itself made to its users must be over too.
func (s *series) expiry(image glance.Image, rank int) string {
	if s.retains() || s.Copy != nil && s.Copy.Problem != "" {
		return ""
	}
	if s.KeepVersions > 0 {
		if rank < s.KeepVersions {
			return ""
		}
		return expiresNow
	}
	promise := image.Properties[keyValidity]
	promisedDay, promisesDay := parseDay(promise)
	seriesDay, byDay := parseDay(s.validity())
	switch {
	case !byDay && (s.capacity() == 0 || rank < s.capacity()), promise == "forever", promise == "notice", rank < lastN(promise):
		return ""
	case promisesDay:
		return promisedDay.AddDate(0, 0, 1).Format(time.DateOnly)
	case byDay:
		return seriesDay.AddDate(0, 0, 1).Format(time.DateOnly)
	}
	return expiresNow
}
