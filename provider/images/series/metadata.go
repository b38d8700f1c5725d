package series

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

const (
	compactDay    = "20060102"
	stagingSuffix = " (staging)"
	// The values of keyPurpose before and after retirement.
	generic, oldGeneric = "generic", "oldgeneric"
)

// draft is a version's image before its upload: hidden and private, under a name that nobody boots.
// It has its properties from the start, since Glance checks some of them, such as a signature, during the upload.
func (s *series) draft(v Version, id string) glance.Image {
	image := s.withOwner(glance.Image{
		ID: id, Name: suffixed(s.Name, stagingSuffix), Visibility: glance.Private, Hidden: true, Created: time.Now(),
	})
	image.Properties[keyState] = staging
	recordBuild(image, v)
	maps.Copy(image.Properties, s.properties(v, image))
	return image
}

// withRecordsOf gives a draft what it will have once published, as far as that keeps it invisible. Glance checks its
// whole schema once for a creation, but once for each field of a patch.
func withRecordsOf(draft, planned glance.Image) glance.Image {
	draft.MinDisk, draft.MinRAM = planned.MinDisk, planned.MinRAM
	for _, key := range []string{keyManaged, keySequence, keyReplaced, keyExposed} {
		if value, set := planned.Properties[key]; set {
			draft.Properties[key] = value
		}
	}
	return draft
}

// properties are those that the series sets on a version's image.
func (s *series) properties(v Version, image glance.Image) map[string]string {
	built := buildDate(v, image)
	day, _ := parseDay(built)
	properties := map[string]string{keyBuildDate: built, keyInternalVersion: v.Label}
	if !v.Labelled() {
		properties[keyInternalVersion] = cmp.Or(image.Properties[keyInternalVersion], day.Format(compactDay))
	}
	if digest := v.Digest(); v.follows() && !digest.IsZero() {
		properties[keyUpstreamChecksum] = digest.Hex
	}
	maps.Copy(properties, s.Properties)
	maps.Copy(properties, v.Properties)
	properties[KeyImageSource] = v.ImageSource(properties)
	if s.EndOfLife != "" {
		properties[KeyProvidedUntil] = s.EndOfLife
	}
	return properties
}

// buildDate is decided at the upload, unless the inputs give it. The date in the inputs of a version that
// follows upstream is only a fallback: it was written for an earlier build.
func buildDate(v Version, image glance.Image) string {
	if v.BuildDate != "" && !v.follows() {
		return v.BuildDate
	}
	if _, valid := parseDay(image.Properties[keyBuildDate]); valid {
		return image.Properties[keyBuildDate]
	}
	created := image.Created.UTC().Format(time.DateOnly)
	// SCS-0102 forbids a build date later than the upload.
	return min(cmp.Or(DayIn(v.Label), v.modified, v.BuildDate, created), created)
}

// asListed returns the image as the inputs want a listed version. Its name and place in the series are left as they are.
func (s *series) asListed(image glance.Image, v Version) glance.Image {
	before, want := managedOn(image), image.Clone()
	recordBuild(want, v)
	delete(want.Properties, keyFetched)
	delete(want.Properties, keyRejected)
	if want.Properties[keyPurpose] == oldGeneric && stateOf(image) != current {
		want.Properties[keyPurpose] = generic // until it is retired again
	}

	properties := s.properties(v, image)
	maps.DeleteFunc(want.Properties, func(key, _ string) bool {
		return slices.Contains(before.Properties, key) && !strings.HasPrefix(key, RecordPrefix)
	})
	maps.Copy(want.Properties, properties)

	tags := AllTags(s.Tags, s.ManagedTag)
	want.Tags = append(slices.DeleteFunc(want.Tags, func(tag string) bool {
		return slices.Contains(before.Tags, tag) || slices.Contains(tags, tag)
	}), tags...)

	const gibibyte = 1 << 30
	if s.MinDisk != nil {
		needed := (max(image.Size, image.VirtualSize) + gibibyte - 1) / gibibyte
		want.MinDisk = max(*s.MinDisk, int(needed))
	} else if before.MinDisk {
		want.MinDisk = 0
	}
	if s.MinRAM != nil {
		want.MinRAM = *s.MinRAM
	} else if before.MinRAM {
		want.MinRAM = 0
	}
	want.Protected = s.Protected || image.Protected && !before.Protected
	want.Visibility = cmp.Or(v.Visibility, s.visibility())
	want.Hidden = v.Hidden
	want.Status = glance.Active
	if s.Deactivated {
		want.Status = glance.Deactivated
	}
	want.Properties[keyManaged] = managed{
		Properties: slices.Sorted(maps.Keys(properties)), Tags: tags, MinDisk: s.MinDisk != nil, MinRAM: s.MinRAM != nil,
		Protected: s.Protected, Projects: len(s.projectIDs) > 0 && want.Visibility == glance.Shared,
	}.String()
	return want
}

// AllTags returns the declared tags and the managed one, if any.
func AllTags(declared []string, managed string) []string {
	if managed != "" {
		declared = append(slices.Clip(declared), managed)
	}
	return slices.Compact(slices.Sorted(slices.Values(declared)))
}

// asPast returns the image as a version that the inputs no longer list. It keeps the metadata that it had,
// but is never open to more projects than the series is.
func (s *series) asPast(image glance.Image) glance.Image {
	before, want := managedOn(image), image.Clone()
	want.Hidden = !s.ShowRetired
	delete(want.Properties, keyRejected)
	if isNarrower(s.visibility(), image.Visibility) {
		want.Visibility = s.visibility()
	}
	want.Protected = s.Protected || image.Protected && !before.Protected
	after := before
	after.Protected = s.Protected && (before.Protected || !image.Protected)
	after.Projects = (len(s.projectIDs) > 0 || before.Projects && s.openToAll()) && want.Visibility == glance.Shared
	if after.String() != before.String() {
		want.Properties[keyManaged] = after.String()
	}
	return want
}

func isNarrower(visibility, than string) bool {
	return slices.Index(glance.Visibilities, visibility) < slices.Index(glance.Visibilities, than)
}

// retire changes an image as SCS-0102 asks for a replaced one. It adds the new name to taken.
func (s *series) retire(want glance.Image, taken map[string]bool) glance.Image {
	if want.Name == s.Name || stateOf(want) != retired {
		want.Name = s.datedName(want, taken)
	}
	taken[want.Name] = true
	want.Properties[keyState] = retired
	delete(want.Properties, keyRejections)
	if want.Properties[keyPurpose] == generic {
		want.Properties[keyPurpose] = oldGeneric
	}
	return want
}

// datedName is the plain name and the build date. What tells two builds of one day apart joins the date
// without a space, since SCS finds a retired image's successor by dropping the last word.
func (s *series) datedName(image glance.Image, taken map[string]bool) string {
	day, valid := parseDay(image.Properties[keyBuildDate])
	if !valid {
		day = image.Created.UTC()
	}
	date := day.Format(compactDay)
	candidates := []string{date}
	label := strings.Join(strings.Fields(labelOf(image)), "_")
	if label != "" && label != date && len(label) <= 64 {
		candidates = append(candidates, date+"-"+strings.TrimLeft(strings.TrimPrefix(label, date), ".-_"))
	}
	for _, suffix := range candidates {
		if name := suffixed(s.Name, " "+suffix); !taken[name] {
			return name
		}
	}
	return suffixed(s.Name, " "+date+"-"+image.ID[:min(len(image.ID), 8)])
}

// suffixed shortens name, if necessary, so that the suffix fits Glance's limit.
func suffixed(name, suffix string) string {
	letters := []rune(name)
	return string(letters[:min(len(letters), glance.LongestName-len([]rune(suffix)))]) + suffix
}
