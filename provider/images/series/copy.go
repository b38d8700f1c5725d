package series

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// Copy is what the catalog has found in the series of the same name in another region or project.
type Copy struct {
	// Region and Project, an ID, are the source's.
	Region  string `pulumi:"region,optional"`
	Project string `pulumi:"project,optional"`
	KeepID  bool   `pulumi:"keepId,optional"`
	// Build is nil if there is none to take. Problem or Waiting then says why.
	Build *CopiedBuild `pulumi:"build,optional"`
	// Rejected are the digests of the builds that the source has rejected.
	Rejected []string `pulumi:"rejected,optional"`
	Problem  string   `pulumi:"problem,optional"`
	// Permanent says that the problem is not an outage.
	Permanent bool `pulumi:"mistake,optional"`
	// Waiting says that no build is old enough, which is no error.
	Waiting string `pulumi:"waiting,optional"`
}

// CopiedBuild is an image of the source.
type CopiedBuild struct {
	ID    string `pulumi:"id,optional"`
	Label string `pulumi:"version,optional"`
	// Checksum is the publisher's digest, by which a build is known everywhere. Hash is that of the image's bytes.
	Checksum string `pulumi:"checksum,optional"`
	Hash     string `pulumi:"hash,optional"`
	Format   string `pulumi:"diskFormat,optional"`
	Built    string `pulumi:"built,optional"`
	Origin   string `pulumi:"origin,optional"`
	Signer   string `pulumi:"signer,optional"`
}

// Wanted says which of a source's builds an entry takes.
type Wanted struct {
	Name, Pin  string
	Rejected   []string
	MinAgeDays int
	// Here returns the [Members] of the entry's own series.
	Here func() []glance.Image
}

// Place names the source in a message.
func (c Copy) Place() string {
	if c.Region == "" {
		return "project " + c.Project
	}
	return fmt.Sprintf("project %s in %s", c.Project, c.Region)
}

// Members returns the published images of a series among those of a project, the last one to have the name first.
// A snapshot is none of them, and neither is what a catalog that no longer has the name has left.
func Members(images []glance.Image, name string) []glance.Image {
	var members []glance.Image
	for _, image := range images {
		if HasRecords(image) && image.Properties[keySeries] == name && stateOf(image) != staging {
			members = append(members, image)
		}
	}
	slices.SortFunc(members, newerFirst)
	if len(members) == 0 || stateOf(members[0]) != current {
		return members
	}
	mark := members[0].Properties[keyMark]
	return slices.DeleteFunc(members, func(image glance.Image) bool {
		return image.Properties[keyMark] != mark && stateOf(image) != current
	})
}

// Choose completes c from the [Members] of the source's series.
func (c Copy) Choose(members []glance.Image, wanted Wanted, now time.Time) Copy {
	c.Rejected = rejectedAmong(members)
	if err := checkSource(members); err != nil {
		c.Problem, c.Permanent = fmt.Sprintf("in %s, %q %s", c.Place(), wanted.Name, err), true
		return c
	}
	rejections := rejectionsOf(wanted.Rejected, members)
	for _, image := range members {
		build := identityOf(image)
		// A pin at the source holds back the versions that are listed after it.
		heldBack := sequenceOf(image) == 0 && CompareLabels(build.label, labelOf(members[0])) > 0
		switch {
		case isRejected(image) || rejections.cover(build) || image.Status != glance.Active:
		case wanted.Pin != "" && !build.is(wanted.Pin):
		case wanted.Pin == "" && (heldBack || wanted.MinAgeDays > 0 && publishedAt(image).AddDate(0, 0, wanted.MinAgeDays).After(now)):
		case wanted.Pin == "" && image.ID != members[0].ID && c.hasNewer(wanted, image, members):
		case hashOfBytes(image).IsZero():
			c.Problem = fmt.Sprintf("in %s, Glance has no hash of %s, so a copy could not be verified", c.Place(), describe(image))
			return c
		default:
			c.Build = &CopiedBuild{
				ID: image.ID, Label: build.label, Checksum: cmp.Or(checksumOf(image), hashOfBytes(image)).String(),
				Hash: hashOfBytes(image).String(), Format: image.DiskFormat, Built: image.Properties[keyBuildDate],
				Origin: image.Properties[KeyImageSource], Signer: image.Properties[keySigned],
			}
			return c
		}
	}
	c.Waiting = fmt.Sprintf("%s has no build that is not rejected", c.Place())
	if wanted.MinAgeDays > 0 {
		c.Waiting += fmt.Sprintf(" and as old as minAgeDays (%d); wait, lower it, or name a build in pinVersion", wanted.MinAgeDays)
	}
	return c
}

// hasNewer tells whether the current build here is newer than a retired one of the source, which has let it expire.
// That is no reason to go back.
func (c Copy) hasNewer(wanted Wanted, retired glance.Image, members []glance.Image) bool {
	here := wanted.Here()
	if len(here) == 0 || stateOf(here[0]) != current {
		return false
	}
	own := here[0]
	expired := !slices.ContainsFunc(members, func(image glance.Image) bool { return knownDigest(image) == knownDigest(own) })
	rejected := rejectionsOf(slices.Concat(wanted.Rejected, c.Rejected), here).cover(identityOf(own))
	order := cmp.Or(cmp.Compare(own.Properties[keyBuildDate], retired.Properties[keyBuildDate]), CompareLabels(labelOf(own), labelOf(retired)))
	return expired && !rejected && order > 0
}

// checkSource says why a series is not one to copy from.
func checkSource(members []glance.Image) error {
	switch {
	case len(members) == 0:
		return errors.New("is not an ImageCatalog image that these credentials can see; deploy it there first, and if it is " +
			"another project's, share it with this one")
	case stateOf(members[0]) != current:
		return errors.New("has no current build; publish one there")
	case isWithdrawn(members[0]):
		return errors.New("has reached its end of life; set endOfLife here too")
	case members[0].Status != glance.Active:
		return fmt.Errorf("is %s; reactivate it there, or reject that build", members[0].Status)
	case slices.ContainsFunc(members, func(image glance.Image) bool { return image.Properties[keyMark] != members[0].Properties[keyMark] }):
		return errors.New("is published by two catalogs; remove it from one")
	}
	return nil
}

// rejectedAmong includes the builds whose images are gone, but not bytes that are also published under a good label.
func rejectedAmong(members []glance.Image) []string {
	var digests []string
	for _, image := range members {
		if isRejected(image) {
			digests = append(digests, knownDigest(image))
		}
		digests = slices.AppendSeq(digests, maps.Values(rejectionsOn(image)))
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(digests, func(digest string) bool {
		return slices.ContainsFunc(members, func(image glance.Image) bool { return !isRejected(image) && knownDigest(image) == digest })
	}))))
}

// hashOfBytes is the strongest hash that Glance has of an image and that can be checked here.
func hashOfBytes(image glance.Image) transfer.Digest {
	if algorithm, known := transfer.ParseAlgorithm(image.HashAlgo); known && image.HashValue != "" {
		return transfer.Digest{Algorithm: algorithm, Hex: image.HashValue}
	}
	return storedDigest(image, transfer.MD5)
}

// applyTo makes the entry's one version, which has no source of its own, the source's build.
func (c *Copy) applyTo(v Version) Version {
	v.copy = c
	if build := c.Build; build != nil {
		v.Label, v.Checksum, v.BuildDate, v.Origin, v.Resolved.Signer = build.Label, build.Checksum, build.Built, build.Origin, build.Signer
		if c.KeepID {
			v.ID = build.ID
		}
	}
	return v
}

// sameCopy sees no change in a source that has nothing to take, or cannot be read.
func sameCopy(was, is *Copy) bool {
	if was == nil || is == nil {
		return was == is
	}
	sameBuild := is.Build == nil || was.Build != nil && *was.Build == *is.Build
	sameRejected := is.Problem != "" && len(is.Rejected) == 0 || slices.Equal(was.Rejected, is.Rejected)
	return sameBuild && sameRejected && was.KeepID == is.KeepID
}

// Planned is a source's series as the same preview expects to leave it. What it does not know yet is empty.
type Planned struct {
	Owner       string `pulumi:"owner"`
	OwnerRegion string `pulumi:"ownerRegion"`
	Images      []struct {
		ID    string `pulumi:"id"`
		State string `pulumi:"state"`
	} `pulumi:"images"`
}

// IsIn tells whether the series may be the one that c copies from.
func (p Planned) IsIn(c Copy) bool {
	return cmp.Or(p.Owner, c.Project) == c.Project && (c.Region == "" || cmp.Or(p.OwnerRegion, c.Region) == c.Region)
}

// Changes compares all that decides which build a copy takes: the first image, and the state of each.
func (p Planned) Changes(members []glance.Image) bool {
	var planned, present []string
	for _, image := range p.Images {
		if image.State != Withheld {
			planned = append(planned, image.ID+image.State)
		}
	}
	for _, image := range members {
		present = append(present, image.ID+summarise(image, "").State)
	}
	return !sameSet(planned, present) || len(planned) > 0 && planned[0] != present[0]
}
