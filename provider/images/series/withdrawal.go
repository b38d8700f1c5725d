package series

import (
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// HasEnded tells whether an end of life, a day in UTC or "", has come.
func HasEnded(endOfLife string, now time.Time) bool { return isDue(endOfLife, now) }

func (a Args) hasEnded(now time.Time) bool { return !a.Frozen && HasEnded(a.EndOfLife, now) }

// isWithdrawn tells whether the image had the name when its series' end of life came.
func isWithdrawn(image glance.Image) bool {
	return stateOf(image) == current && image.Hidden && HasEnded(image.Properties[KeyProvidedUntil], time.Now())
}

// withdraw plans a series whose end of life has come: nothing is uploaded, and all is hidden. The last build keeps the
// name, so that the outputs that a running server was made from stay as they are.
func (s *series) withdraw(p *plan, published []glance.Image, taken map[string]bool) {
	for _, image := range published {
		want := withExposure(image, s.asPast(image))
		switch {
		case s.rejects(*p, image):
			want = asRejected(s.retire(want, taken))
		case p.incumbent != nil && image.ID == p.incumbent.ID:
			record := managedOn(want)
			record.Properties = glance.SortedSet(append(record.Properties, KeyProvidedUntil))
			want.Properties[KeyProvidedUntil], want.Properties[keyManaged] = s.EndOfLife, record.String()
		default:
			want = s.retire(want, taken)
		}
		want.Hidden = true
		p.past = append(p.past, slot{image: image, want: want, expiry: s.expiryAfterEnd(image)})
	}
}

// expiryAfterEnd is the day after the end of life at the earliest. So an update that was approved before the midnight
// on which it came only hides, which can be undone.
func (s *series) expiryAfterEnd(image glance.Image) string {
	last, _ := parseDay(s.EndOfLife)
	promise := image.Properties[keyValidity]
	if s.retains() || promise == "forever" && s.KeepVersions == 0 {
		return ""
	}
	if promised, dated := parseDay(promise); dated && s.KeepVersions == 0 && promised.After(last) {
		last = promised
	}
	return last.AddDate(0, 0, 1).Format(time.DateOnly)
}
