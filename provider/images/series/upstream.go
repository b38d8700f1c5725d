package series

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// This file keeps a source that changes by itself from giving the name to the wrong build.

const (
	// shortDigest is how many hex digits name a build in a message and in keyReplaced.
	shortDigest = 12
	// mostReplaced bounds keyReplaced. Earlier builds are recognised by their dates.
	mostReplaced = 50
)

// sourceError says why the series cannot claim to be up to date. images are its own, the current one first.
func (a Args) sourceError(images []Image, now time.Time) error {
	if a.Frozen || a.hasEnded(now) {
		return nil
	}
	if a.Copy != nil && a.Copy.Problem != "" && a.PinVersion == "" {
		return fmt.Errorf("cannot look for a new build of %q, so the current one stays: %s", a.Name, a.Copy.Problem)
	}
	for _, v := range a.offered(newestFirst(a.resolvedVersions())) {
		// A local file that has a label is not expected to change, so its image can do without it.
		needed := a.PinVersion == "" && (!v.Labelled() || v.ChecksumsURL != "")
		if v.Resolved.Problem != "" && needed {
			return fmt.Errorf("cannot look for a new build of %q, so the current one stays: %s. "+
				"Correct the source, or pin a build with checksum", a.Name, v.Resolved.Problem)
		}
	}
	if a.MaxAgeDays == 0 || len(images) == 0 {
		return nil
	}
	built, known := parseDay(images[0].Built)
	if days := int(now.Sub(built).Hours() / 24); known && days > a.MaxAgeDays {
		return fmt.Errorf("the current build of %q is from %s, %d days ago, and maxAgeDays is %d. "+
			"Check whether its publisher and your mirror still get new builds, or raise the limit",
			a.Name, built.Format(time.DateOnly), days, a.MaxAgeDays)
	}
	return nil
}

// failOrWarn returns the source's error as the update's, unless the inputs make it a warning.
func (a Args) failOrWarn(ctx context.Context, images []Image) error {
	err := a.sourceError(images, time.Now())
	switch {
	case err == nil:
		return nil
	case a.OnSourceError == WarnOfSourceErrors:
		warnf(ctx, "%s", err)
		return nil
	}
	return fmt.Errorf("%w. To accept this with a warning, set onSourceError to warn", err)
}

// spares tells whether an expired image must outlive this update: it has the name, and upstream may have replaced it
// since the preview that was approved.
func (s *series) spares(p plan, image glance.Image) bool {
	return stateOf(image) == current && len(p.listed) > 0 && (s.FromURL || s.Copy != nil || p.listed[0].version.follows())
}

// followed returns the image that has the name, if it came from the source that the version still follows.
func (s *series) followed(p plan, v Version) (image glance.Image, found bool) {
	if p.incumbent == nil || !v.follows() || s.PinVersion != "" || s.rejects(p, *p.incumbent) {
		return image, false
	}
	records := p.incumbent.Properties
	return *p.incumbent, records[keyUpstreamChecksum] != "" && records[keySource] == v.sourceFingerprint()
}

// regression says so if a followed checksums file names a build that the current one has replaced.
func (s *series) regression(p plan, v Version, published []glance.Image) error {
	incumbent, found := s.followed(p, v)
	digest := v.Digest()
	if !found || digest.IsZero() || s.holds(incumbent, v) {
		return nil
	}
	isOlder := func(image glance.Image) bool {
		order := cmp.Or(cmp.Compare(image.Properties[keyBuildDate], incumbent.Properties[keyBuildDate]),
			image.Created.Compare(incumbent.Created), cmp.Compare(sequenceOf(image), sequenceOf(incumbent)))
		return stateOf(image) == retired && s.holds(image, v) && order < 0
	}
	if strings.Contains(incumbent.Properties[keyReplaced], digest.Hex[:shortDigest]) || slices.ContainsFunc(published, isOlder) {
		return regressionError(v, incumbent)
	}
	return nil
}

func regressionError(v Version, incumbent glance.Image) error {
	return fmt.Errorf("the source has gone back to a build that is older than %s, which keeps the name. "+
		"Run the update again when the mirror has caught up. To roll back on purpose, give the image `pinVersion: %s`, "+
		"or list the current build in rejectVersions", describeVersion(incumbent), v.Digest())
}

// replacedBuilds is the keyReplaced of a new build: the series' builds, and those that they have replaced.
func replacedBuilds(published []glance.Image) string {
	var own, earlier []string
	for _, image := range published {
		if digest := checksumOf(image); !digest.IsZero() {
			own = append(own, digest.Hex[:shortDigest])
		}
		earlier = append(earlier, strings.Fields(image.Properties[keyReplaced])...)
	}
	var all []string
	for _, build := range slices.Concat(own, earlier) {
		if len(all) < mostReplaced && !slices.Contains(all, build) {
			all = append(all, build)
		}
	}
	return strings.Join(all, " ")
}

// relabelling refuses what looks like a rollback, but would only put an earlier label on a later build's bytes.
func (s *series) relabelling(v Version, published []glance.Image) error {
	var labelled, sameBytes *glance.Image
	for _, image := range slices.Backward(published) {
		switch {
		case labelOf(image) == v.Label && s.holds(image, v):
			return nil
		case labelOf(image) == v.Label:
			labelled = &image
		case labelOf(image) != "" && s.compareContent(v, image) == same:
			sameBytes = &image
		}
	}
	if !v.Labelled() || v.copy != nil || sameBytes == nil {
		return nil
	}
	if labelled != nil {
		return fmt.Errorf("version %s is %s, but its source now gives the bytes of %s. To roll back, give the version `checksum: %s`; "+
			"otherwise choose a label that is not in use", v.Label, describe(*labelled), describeVersion(*sameBytes), knownDigest(*labelled))
	}
	// The label of a followed build is a date, and only another date can be compared with it.
	comparable := sameBytes.Properties[keyVersion] != "" || DayIn(v.Label) != ""
	sameSource := v.Checksum == "" && v.ChecksumsURL != "" && sameBytes.Properties[keySource] == v.sourceFingerprint()
	if comparable && sameSource && CompareLabels(v.Label, labelOf(*sameBytes)) < 0 {
		return fmt.Errorf("there is no image of version %s, and its source gives the bytes of the later %s. "+
			"To roll back, give the url and checksum of that build; to keep these bytes under that label, give `checksum: %s`",
			v.Label, describeVersion(*sameBytes), v.Digest())
	}
	return nil
}

// movedSource refuses a label that has a new source and no checksum: its image would claim bytes that it never saw.
func movedSource(v Version, image glance.Image) error {
	recorded, shown := image.Properties[keySource], fetch.Redact(image.Properties[KeyImageSource])
	switch {
	case !v.Labelled() || !v.Digest().IsZero():
		return nil
	case recorded == v.sourceFingerprint(), recorded == "" && !fetch.IsURL(shown):
		return nil
	case fetch.IsURL(shown) && shown == v.ImageSource(nil): // only the query is new, as when a URL is signed again
		return nil
	}
	cause := cmp.Or(v.Resolved.Problem, "it has no checksum")
	return fmt.Errorf("version %s has a new source, and nothing shows that it gives the bytes of %s: %s. "+
		"Give a new build a new label; if the file has only moved, give `checksum: %s`", v.Label, describe(image), cause, knownDigest(image))
}

// knownDigest is the checksum with which a version asks for this very image.
func knownDigest(image glance.Image) string {
	return cmp.Or(checksumOf(image).String(), image.HashAlgo+":"+image.HashValue)
}

var dayPattern = regexp.MustCompile(`(?:^|[^0-9a-f])(20\d\d)-?(\d\d)-?(\d\d)`)

// DayIn returns the last date in a label or a file's name, as YYYY-MM-DD, or "".
func DayIn(name string) string {
	for _, parts := range slices.Backward(dayPattern.FindAllStringSubmatch(name, -1)) {
		day := strings.Join(parts[1:], "-")
		if _, valid := parseDay(day); valid {
			return day
		}
	}
	return ""
}

// sourceDay dates a build that the inputs do not, or returns "". The time of a mirror's file may be that of a copy, so
// what the publisher says comes first. previous is the date of the build that this one replaces, if any.
func (v Version) sourceDay(modified time.Time, previous string) string {
	named := ""
	if origin, err := url.Parse(v.Origin); err == nil && v.Origin != "" {
		named = cmp.Or(v.Resolved.Day, DayIn(origin.Path))
	}
	if v.File != "" {
		named = cmp.Or(named, DayIn(filepath.Base(v.File)))
	}
	if named != "" || modified.IsZero() {
		return named
	}
	day := modified.UTC().Format(time.DateOnly)
	// A buildDate that is no later than the previous build was written for that one.
	if v.File != "" && v.BuildDate > previous {
		return min(day, v.BuildDate)
	}
	return day
}

// unusedLabel keeps the second build of a day from taking the label of the first, which may be rejected and gone.
func (p plan) unusedLabel(label string) string {
	unused, images := label, p.own
	for n := 2; p.rejections[unused] != "" || slices.ContainsFunc(images, func(image glance.Image) bool { return labelOf(image) == unused }); n++ {
		unused = fmt.Sprintf("%s-%d", label, n)
	}
	return unused
}
