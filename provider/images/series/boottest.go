package series

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/images/boottest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// keyBootTest is the result of the last boot test. It is written once the bytes are verified, so a staging image that
// has it is a whole build, which is withheld.
const keyBootTest = RecordPrefix + "boot_test"

// withheld returns the image that an earlier run verified for a missing version, and did not publish. Without a digest
// the source may have been repaired since, so such a version is downloaded again.
func (s *series) withheld(p plan, slot slot) (glance.Image, bool) {
	if slot.missing && !slot.version.Digest().IsZero() {
		for _, image := range p.own {
			whole := stateOf(image) == staging && image.Properties[keyBootTest] != "" && image.Status == glance.Active
			if whole && s.holds(image, *slot.version) && !s.needsConversion(image) {
				return image, true
			}
		}
	}
	return glance.Image{}, false
}

// isWithheld tells whether a staging image is still wanted.
func (s *series) isWithheld(p plan, image glance.Image) bool {
	return slices.ContainsFunc(p.listed, func(slot slot) bool {
		kept, found := s.withheld(p, slot)
		return found && kept.ID == image.ID
	})
}

// obtain returns the staging image of a missing version, verified and tested, and the digest of its source.
func (r *run) obtain(ctx context.Context, p plan, slot slot) (image glance.Image, digest transfer.Digest, err error) {
	if kept, found := r.withheld(p, slot); found {
		image, digest, err = kept, slot.version.Digest(), unverifiable(*slot.version)
	} else {
		image, digest, err = r.upload(ctx, p, slot)
	}
	if err == nil {
		err = r.refuse(ctx, p, image, digest)
	}
	if err != nil || r.BootTest == nil {
		return image, digest, err
	}
	// It boots as users would get it, since a property such as hw_firmware_type can break a build, or be the fix.
	listed, prepared := r.asListed(image, *slot.version), image.Clone()
	prepared.Properties, prepared.MinDisk, prepared.MinRAM = listed.Properties, listed.MinDisk, listed.MinRAM
	prepared.Status = glance.Active
	delete(prepared.Properties, keySequence) // a forecast, which would say that it has had the name
	if !digest.IsZero() {
		prepared.Properties[keyChecksum] = digest.String()
	}
	image, err = r.test(ctx, p, image, prepared)
	return image, digest, err
}

// needsTest tells whether an image that is published already is to get the plain name for the first time, and has never
// passed. Going back to one that has had the name must work on a full cloud too.
func (s *series) needsTest(p plan) bool {
	return len(p.listed) > 0 && !p.listed[0].missing && s.isUntested(p.listed[0].image)
}

func (s *series) isUntested(image glance.Image) bool {
	hadName := s.hasPlainName(image) || sequenceOf(image) > 0
	return s.BootTest != nil && !hadName && image.Properties[keyBootTest] != boottest.Passed && image.Status == glance.Active
}

// testSuccessor returns the plan that holds after the test, if one is needed.
func (r *run) testSuccessor(ctx context.Context, p plan) (plan, error) {
	if !r.needsTest(p) {
		return p, nil
	}
	image := p.listed[0].image
	_, err := r.test(ctx, p, image, image.Clone())
	return r.plan(r.images), err
}

// test changes the image to prepared, boots it, and records the result on it.
func (r *run) test(ctx context.Context, p plan, image, prepared glance.Image) (glance.Image, error) {
	record := func(want glance.Image, result string) error {
		want.Properties[keyBootTest] = result
		after, err := r.cloud.glance.Update(ctx, image, want)
		image = after
		r.put(image)
		return err
	}
	if err := record(prepared, boottest.Inconclusive); err != nil { // which is what a kill leaves
		return image, err
	}
	result, err := boottest.Test{
		Settings: *r.BootTest, Session: r.cloud.session, Mark: r.Mark, Image: image, Status: func(text string) { status(ctx, text) },
	}.Run(ctx)
	build := fmt.Sprintf("version %s of %q (%s)", cmp.Or(labelOf(image), "?"), r.Name, image.ID)
	switch {
	case err == nil:
		infof(ctx, "%s passed its boot test", build)
	case p.incumbent != nil:
		err = fmt.Errorf("version %s stays current, because %s %w", cmp.Or(labelOf(*p.incumbent), p.incumbent.ID), build, err)
	default:
		err = fmt.Errorf("nothing gets the name, because %s %w", build, err)
	}
	if digest := checksumOf(image); result == boottest.Failed && !digest.IsZero() {
		err = fmt.Errorf("%w\nEach update boots it again, until there is a newer build or rejectVersions has %q", err, digest.Hex[:shortDigest])
	}
	err = errors.Join(err, record(image.Clone(), result))
	return image, err
}

// describeTests says which builds an update boots.
func (s *series) describeTests(p plan) (lines []string) {
	for _, slot := range p.listed {
		if slot.missing && s.BootTest != nil {
			lines = append(lines, fmt.Sprintf("boot a test server from the build for %q, and publish it only if it passes", slot.want.Name))
		}
	}
	if s.needsTest(p) {
		lines = append(lines, fmt.Sprintf("boot a test server from %s, which gets the name only if it passes", describeVersion(p.listed[0].image)))
	}
	return lines
}

// endTests deletes the servers that a killed run has left on an image, which would keep the image from being deleted.
// The catalog's sweeper tries again, and reports a failure.
func (c *cloud) endTests(ctx context.Context, image glance.Image) {
	if image.Properties[keyBootTest] == boottest.Inconclusive {
		_ = boottest.Clear(ctx, c.session, image.Properties[keyMark], image.ID)
	}
}
