package series

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/images/boottest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// This file decides which build gets the plain name: the pinned one, or else the newest that is not rejected.

// An identity is what pinVersion and rejectVersions can call a build.
type identity struct {
	label string
	// dated says that the series made the label from a date, so that a version has it only once it is uploaded.
	dated bool
	// digests has the source's first.
	digests []transfer.Digest
}

func identityOf(image glance.Image) identity {
	source, _ := transfer.ParseDigest(knownDigest(image))
	stored := storedDigest(image, transfer.Algorithm(image.HashAlgo))
	return identity{labelOf(image), image.Properties[keyVersion] == "", []transfer.Digest{source, stored}}
}

func (v Version) identity() identity {
	if v.Labelled() {
		return identity{label: v.Label, digests: []transfer.Digest{v.Digest()}}
	}
	return identity{dated: true, digests: []transfer.Digest{v.Digest()}}
}

func (b identity) is(reference string) bool {
	return reference != "" && reference == b.label || b.hasDigest(reference)
}

// hasDigest also takes the start of a digest, as a preview shows it.
func (b identity) hasDigest(reference string) bool {
	algorithm, hex, named := strings.Cut(strings.ToLower(reference), ":")
	if !named {
		hex = algorithm
	}
	return len(hex) >= shortDigest && slices.ContainsFunc(b.digests, func(digest transfer.Digest) bool {
		return strings.HasPrefix(digest.Hex, hex) && (!named || algorithm == string(digest.Algorithm))
	})
}

// rejections maps each reference to a rejected build to that build's digest, or to "" while no image has shown it.
// The current image keeps them, since upstream may offer a build for longer than its image exists.
type rejections map[string]string

func rejectionsOn(image glance.Image) rejections {
	recorded := rejections{}
	_ = json.Unmarshal([]byte(image.Properties[keyRejections]), &recorded) // a record that was edited says nothing
	return recorded
}

// rejectionsOf finds the digests of the references in the images and in their records.
func rejectionsOf(references []string, images []glance.Image) rejections {
	all := rejections{}
	for _, reference := range references {
		all[reference] = ""
	}
	for _, image := range images {
		build, recorded := identityOf(image), rejectionsOn(image)
		for reference := range all {
			if build.is(reference) {
				all[reference] = build.digests[0].String()
			}
			all[reference] = cmp.Or(all[reference], recorded[reference])
		}
	}
	return all
}

// cover goes by the digest of a rejected label only if the build has no label of its own: two may have the same bytes.
func (r rejections) cover(build identity) bool {
	for reference, digest := range r {
		isLabel := !strings.Contains(reference, ":") && len(reference) < 32
		if build.is(reference) || (build.dated || !isLabel) && build.hasDigest(digest) {
			return true
		}
	}
	return false
}

// record is the value of keyRejections.
func (r rejections) record() string {
	known := maps.Clone(r)
	maps.DeleteFunc(known, func(_, digest string) bool { return digest == "" })
	if len(known) == 0 {
		return ""
	}
	text, _ := json.Marshal(known) // strings always encode
	return string(text)
}

// rejectedReferences are those of the inputs, and the digests that the source of a copy has rejected.
func (a Args) rejectedReferences() []string {
	if a.Copy == nil {
		return a.RejectVersions
	}
	return slices.Concat(a.RejectVersions, a.Copy.Rejected)
}

func isRejected(image glance.Image) bool { return image.Properties[keyRejected] != "" }

// rejects tells whether an image must not have the name. While a copy's source is not read, its last word holds.
func (s *series) rejects(p plan, image glance.Image) bool {
	return p.rejections.cover(identityOf(image)) || isRejected(image) && s.Copy != nil && (s.Copy.Problem != "" || s.hasEnded(s.now))
}

// choose returns the versions to offer, and first the one that gets the name. If none can, it says why.
// good are the published images that are not rejected, the last one to have the name first.
func (s *series) choose(p plan, good, rejected []glance.Image) ([]Version, error) {
	all := newestFirst(s.Versions)
	if len(all) == 0 {
		return nil, nil
	}
	good = slices.DeleteFunc(slices.Clone(good), func(image glance.Image) bool {
		failed := image.Properties[keyBootTest] == boottest.Failed && stateOf(image) != current
		return !image.HasData() || failed || s.withoutUploads && s.isUntested(image)
	})
	held := func(images []glance.Image, v Version) bool {
		return slices.ContainsFunc(images, func(image glance.Image) bool { return s.holds(image, v) })
	}
	versions := slices.DeleteFunc(slices.Clone(all), func(v Version) bool {
		isRejected := p.rejections.cover(v.identity()) || held(rejected, v) && !held(good, v)
		return isRejected || v.copy != nil && v.copy.Build == nil || s.withoutUploads && !held(good, v)
	})

	// leading puts a version or an image first. A version without a label is only ever offered under the plain name.
	leading := func(first Version, except int) []Version {
		chosen := []Version{first}
		for i, v := range versions {
			if i != except && v.Labelled() && v.copy == nil {
				chosen = append(chosen, v)
			}
		}
		return chosen
	}
	imageLeading := func(image glance.Image) []Version {
		if i := slices.IndexFunc(versions, func(v Version) bool { return s.holds(image, v) }); i >= 0 {
			return leading(versions[i], i)
		}
		return leading(standIn(image, all[0]), -1)
	}

	var unmet error
	if pin := s.PinVersion; pin != "" {
		if i := slices.IndexFunc(versions, func(v Version) bool { return v.identity().is(pin) }); i >= 0 {
			return leading(versions[i], i), nil
		}
		if i := slices.IndexFunc(good, func(image glance.Image) bool { return identityOf(image).is(pin) }); i >= 0 {
			return imageLeading(good[i]), nil
		}
		unmet = s.pinError(good, rejected)
	}
	newestIsOffered := len(versions) > 0 && versions[0].Label == all[0].Label
	switch {
	case unmet == nil && newestIsOffered:
		return versions, nil
	case len(good) > 0 && (unmet != nil || len(versions) == 0 || CompareLabels(versions[0].Label, labelOf(good[0])) <= 0):
		return imageLeading(good[0]), unmet
	case unmet != nil:
		return nil, unmet
	case len(versions) > 0:
		return versions, nil
	case s.Copy != nil && s.Copy.Build == nil:
		return nil, fmt.Errorf("no build can have the name %q: %s", s.Name, cmp.Or(s.Copy.Problem, s.Copy.Waiting))
	}
	return nil, fmt.Errorf("no build can have the name %q: all that its source offers and that Glance holds are rejected. "+
		"Give the url and checksum of a good build, wait for a new one, or take a rejection back", s.Name)
}

func (s *series) pinError(good, rejected []glance.Image) error {
	pin := s.PinVersion
	if slices.ContainsFunc(rejected, func(image glance.Image) bool { return identityOf(image).is(pin) }) {
		where := "in rejectVersions"
		if s.Copy != nil {
			where += ", here or at the source"
		}
		return fmt.Errorf("pinVersion: the build %s of %q is rejected %s; pin another one, or take the rejection back", pin, s.Name, where)
	}
	var labels []string
	for _, image := range good {
		labels = append(labels, labelOf(image))
	}
	return fmt.Errorf("pinVersion: %q has no build %s, in Glance or on offer (Glance has: %s); "+
		"pin one of those, or give the url and checksum of that build", s.Name, pin, cmp.Or(problem.Choice(labels), "none"))
}

// standIn is the version of an image that gets the name although the inputs do not list it. It is shown as the newest
// version would be, and keeps what it says about its own build.
func standIn(image glance.Image, newest Version) Version {
	v := Version{Hidden: newest.Hidden, Visibility: newest.Visibility, Properties: map[string]string{}, standsIn: image.ID}
	for _, key := range slices.AppendSeq(slices.Clone(DerivedProperties), maps.Keys(newest.Properties)) {
		if value, set := image.Properties[key]; set && key != keyPurpose {
			v.Properties[key] = value
		} else if key == keyPurpose {
			v.Properties[key] = newest.Properties[key]
		}
	}
	return v
}

// asRejected returns a retired image that nobody is to pick, whatever showRetired says.
func asRejected(want glance.Image) glance.Image {
	want.Hidden, want.Properties[keyRejected] = true, "true"
	return want
}

// unmatchedRejections returns the entries of rejectVersions that name no build that is known.
func (s *series) unmatchedRejections(p plan) []string {
	return slices.DeleteFunc(slices.Clone(s.RejectVersions), func(reference string) bool {
		return p.rejections[reference] != "" || slices.ContainsFunc(s.Versions, func(v Version) bool { return v.identity().is(reference) })
	})
}
