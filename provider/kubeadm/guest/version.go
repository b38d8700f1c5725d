package guest

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The minor versions whose kubeadm is known to read kubeadm.k8s.io/v1beta4.
const (
	OldestMinor = 31
	NewestMinor = 37
)

// A Version is a release of Kubernetes 1.
type Version struct{ Minor, Patch int }

var versionPattern = regexp.MustCompile(`^[vV]?1\.(0|[1-9]\d{0,2})\.(0|[1-9]\d{0,2})$`)

// ParseVersion reads 1.34.3 or v1.34.3.
func ParseVersion(text string) (Version, error) {
	parts := versionPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Version{}, errors.New("give the full version, such as 1.34.3, so that nodes added later get the same one")
	}
	minor, _ := strconv.Atoi(parts[1])
	patch, _ := strconv.Atoi(parts[2])
	return Version{minor, patch}, nil
}

func (v Version) String() string { return fmt.Sprintf("1.%d.%d", v.Minor, v.Patch) }

// EndOfLife returns when upstream's patches end, to the month. There are three minor versions a year.
func (v Version) EndOfLife() time.Time {
	return time.Date(2025, time.October, 28, 0, 0, 0, 0, time.UTC).AddDate(0, 4*(v.Minor-31), 0)
}
