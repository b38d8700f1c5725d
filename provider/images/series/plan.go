package series

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// A slot is an image of the series, as it is and as it should be.
type slot struct {
	// version is nil for an image that the inputs no longer list.
	version *Version
	// missing says that the version must be uploaded; image is then only a draft.
	missing     bool
	image, want glance.Image
	expiry      string
}

// publishes tells whether the image gets the name for the first time, or its rejection is taken back.
func (s slot) publishes() bool {
	isNew := stateOf(s.image) == verified || sequenceOf(s.image) == 0
	return isNew && stateOf(s.want) == current && stateOf(s.image) != current || isRejected(s.image) && !isRejected(s.want)
}

// A plan is what turns the project's images into the series that the inputs describe.
type plan struct {
	ownership
	// leftovers are staging images that an interrupted run left.
	leftovers []glance.Image
	// listed are the versions of the inputs and past the other images, both newest first.
	listed, past []slot
	// incumbent has the plain name now, or had it last.
	incumbent *glance.Image
	// conflict says why the plain name cannot be taken.
	conflict error
	// regression says why the current build stays although the checksums file names another.
	regression error
	// unmet says why the name is not on the build that it should be on: the pinned one is gone, or no good one is left.
	unmet      error
	rejections rejections
}

// plan is pure: images are those of the project that concern the series.
func (s *series) plan(images []glance.Image) plan {
	p := plan{ownership: s.ownershipOf(images)}
	var published []glance.Image
	for _, image := range p.own {
		if stateOf(image) != staging {
			published = append(published, image)
		} else if !slices.ContainsFunc(s.Versions, func(v Version) bool { return v.ID == image.ID }) {
			p.leftovers = append(p.leftovers, image) // one with a fixed ID is used again: Glance never frees the ID of a deleted image
		}
	}
	slices.SortFunc(published, newerFirst)
	for _, image := range published {
		// The OSISM image manager may have moved the name on since we last looked.
		if stateOf(image) == current && (p.incumbent == nil || s.hasPlainName(image) && !s.hasPlainName(*p.incumbent)) {
			p.incumbent = &image
		}
	}
	if s.Frozen {
		for _, image := range published {
			p.past = append(p.past, slot{image: image, want: image})
		}
		return s.withLeftoversSettled(p)
	}
	p.rejections = rejectionsOf(s.rejectedReferences(), slices.Concat(s.discarded, p.own))
	if len(p.duplicates) > 0 && p.incumbent == nil && !s.hasEnded(s.now) {
		p.conflict = s.nameTakenError(p.duplicates[0])
	}

	taken, sequence := map[string]bool{}, 0
	for _, name := range slices.Concat(s.ReservedNames, s.otherNames) {
		taken[name] = true
	}
	for _, image := range images {
		taken[image.Name] = true
	}
	for _, image := range published {
		if stateOf(image) != verified { // the number of one that is not published yet is only a forecast
			sequence = max(sequence, sequenceOf(image))
		}
	}
	if s.hasEnded(s.now) {
		s.withdraw(&p, published, taken)
		return s.withLeftoversSettled(p)
	}
	var good, rejected []glance.Image
	for _, image := range published {
		if s.rejects(p, image) {
			rejected = append(rejected, image)
		} else {
			good = append(good, image)
		}
	}
	var versions []Version
	versions, p.unmet = s.choose(p, good, rejected)
	rest := s.fillListed(&p, s.offered(versions), good)
	for i := range p.listed {
		slot := &p.listed[i]
		slot.want = withExposure(slot.image, s.asListed(slot.image, *slot.version))
		if i > 0 {
			slot.want = s.retire(slot.want, taken)
			continue
		}
		slot.want.Name, slot.want.Properties[keyState] = s.Name, current
		setRecord(slot.want, keyRejections, p.rejections.record())
		if slot.missing && slot.version.follows() && len(published) > 0 && s.PinVersion == "" {
			slot.want.Properties[keyReplaced] = replacedBuilds(published)
		}
		if p.incumbent == nil || p.incumbent.ID != slot.image.ID || sequenceOf(slot.image) < sequence {
			slot.want.Properties[keySequence] = strconv.Itoa(sequence + 1)
		}
	}
	// Rejected images come last, so that they take no place from a build that the name could go back to.
	for i, image := range slices.Concat(rest, rejected) {
		past := slot{image: image, want: s.retire(withExposure(image, s.asPast(image)), taken), expiry: s.expiry(image, len(p.listed)+i)}
		if i >= len(rest) {
			past.want = asRejected(past.want)
		}
		// Only its image shows that a version with no digest is the rejected build.
		isEvidence := i >= len(rest) && slices.ContainsFunc(s.Versions, func(v Version) bool {
			return !v.Labelled() && v.Digest().IsZero() && s.holds(image, v)
		})
		if p.unmet != nil || isEvidence {
			past.expiry = ""
		}
		p.past = append(p.past, past)
	}
	return s.withLeftoversSettled(p)
}

// withLeftoversSettled spares the builds that wait for a boot test, and claims none of the images that are to be deleted.
func (s *series) withLeftoversSettled(p plan) plan {
	// Until a copy's source can be read, nothing says which build is wanted, and a deletion may use up its ID.
	undecided := s.Copy != nil && s.Copy.Problem != ""
	p.leftovers = slices.DeleteFunc(p.leftovers, func(image glance.Image) bool { return undecided || s.isWithheld(p, image) })
	p.claims = slices.DeleteFunc(p.claims, func(c claim) bool {
		return slices.ContainsFunc(p.leftovers, func(image glance.Image) bool { return image.ID == c.image.ID })
	})
	return p
}

// fillListed finds the image of each version, and returns the other images.
func (s *series) fillListed(p *plan, versions []Version, images []glance.Image) []glance.Image {
	if len(versions) > 0 {
		p.conflict = cmp.Or(p.conflict, s.relabelling(versions[0], images))
		p.regression = s.regression(*p, versions[0], images)
	}
	if p.regression != nil {
		versions[0].Resolved.Checksum, versions[0].Resolved.Signer = checksumOf(*p.incumbent).String(), ""
	}
	images = slices.Clone(images)
	p.listed = make([]slot, len(versions))
	find := func(i int, test func(glance.Image) bool) {
		if found := slices.IndexFunc(images, test); found >= 0 && p.listed[i].version == nil {
			p.listed[i] = slot{version: &versions[i], image: images[found]}
			images = slices.Delete(images, found, found+1)
		}
	}
	fits := func(image glance.Image, v Version) bool {
		// A source that has gone back no longer has the current build, so that cannot be converted now.
		return s.holds(image, v) && (!s.needsConversion(image) || v.standsIn != "" || s.withoutUploads || v.follows() && p.regression != nil)
	}
	// Labels go first, so that of several versions with the same bytes none takes another's image.
	for i, v := range versions {
		find(i, func(image glance.Image) bool { return v.Labelled() && labelOf(image) == v.Label && fits(image, v) })
	}
	for i, v := range versions {
		find(i, func(image glance.Image) bool { return fits(image, v) })
		if i == 0 && p.listed[0].version == nil && p.incumbent != nil && waitsForUpstream(v) {
			find(0, func(image glance.Image) bool { return image.ID == p.incumbent.ID && image.HasData() })
			if p.listed[0].version != nil {
				versions[0].Origin = p.incumbent.Properties[KeyImageSource]
				versions[0].Resolved.Checksum = checksumOf(*p.incumbent).String()
			}
		}
		if p.listed[i].version == nil {
			// A version without a checksum that is only uploaded again to convert it must give the same bytes.
			if j := slices.IndexFunc(images, func(image glance.Image) bool { return s.holds(image, v) }); j >= 0 && v.Digest().IsZero() {
				versions[i].Resolved.Checksum = knownDigest(images[j])
			}
			p.listed[i] = slot{version: &versions[i], missing: true, image: s.draft(versions[i], v.ID)}
		} else {
			p.conflict = cmp.Or(p.conflict, movedSource(v, p.listed[i].image))
		}
	}
	return images
}

// waitsForUpstream tells whether the current build should stand in for a version whose source cannot be read.
func waitsForUpstream(v Version) bool {
	return !v.Labelled() && v.Resolved.Problem != "" && v.Resolved.canWait()
}

// unverifiable says why a version cannot be uploaded, if its digest is unknown. The last one that was read does
// not count for a signed file: its key may have been revoked since.
func unverifiable(v Version) error {
	if v.Resolved.Problem != "" && (v.Digest().IsZero() || v.Resolved.Signed) {
		return errors.New(v.Resolved.Problem)
	}
	return nil
}

// newerFirst orders images by when they had the plain name, and those that never had it from us by their builds.
func newerFirst(a, b glance.Image) int {
	isCurrent := func(image glance.Image) int {
		if stateOf(image) == current {
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(isCurrent(b), isCurrent(a)),
		cmp.Compare(sequenceOf(b), sequenceOf(a)),
		cmp.Compare(b.Properties[keyBuildDate], a.Properties[keyBuildDate]),
		CompareLabels(labelOf(b), labelOf(a)),
		b.Created.Compare(a.Created),
		cmp.Compare(a.ID, b.ID),
	)
}
