package series

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/usage"
)

// mayDelete is the last check before a deletion: no successor and no other series has claimed the image.
func (s *series) mayDelete(image glance.Image) bool {
	return HasRecords(image) && image.Owner == s.cloud.projectID && image.Properties[keySeries] == s.Name &&
		image.Properties[keyMark] == s.Mark && image.Properties[keyGeneration] == s.generation
}

// spareOtherCatalogsImages keeps the stack's other series of this name from deleting their images. A new frozen series
// calls it: its entry may have come from a catalog whose series the engine deletes next. A series that stays
// renews its generation.
func (s *series) spareOtherCatalogsImages(ctx context.Context, preview bool) error {
	images, err := s.cachedImages(ctx)
	if err != nil {
		return err
	}
	for _, image := range images {
		inThisStack := HasRecords(image) && image.Properties[keyStack] == s.Stack && image.Properties[keyGeneration] != ""
		if !inThisStack || s.owns(image) || stateOf(image) == staging {
			continue
		}
		infof(ctx, "%s belongs to another catalog, and stays if its entry leaves that catalog now", describeVersion(image))
		if !preview {
			want := image.Clone()
			delete(want.Properties, keyGeneration)
			if _, err := s.cloud.glance.Update(ctx, image, want); err != nil {
				return err
			}
		}
	}
	return nil
}

// spared tells whether the image is the series' own, and a frozen series has removed its generation.
func (s *series) spared(image glance.Image) bool {
	return HasRecords(image) && image.Properties[keySeries] == s.Name && image.Properties[keyMark] == s.Mark &&
		image.Properties[keyGeneration] == "" && image.Properties[keyStack] != ""
}

// delete ends the series. It deletes the images that are still its own, and releases those that must stay.
func (s *series) delete(ctx context.Context) error {
	images, err := s.cloud.listOwn(ctx, url.Values{keySeries: {s.Name}})
	if err == nil {
		images, err = s.complete(ctx, images, s.knownIDs)
	}
	if err != nil {
		return err
	}
	images = slices.DeleteFunc(images, func(image glance.Image) bool { return !s.mayDelete(image) && !s.spared(image) })
	slices.SortFunc(images, newerFirst)
	// The plain name goes last, so a deletion that fails leaves the series usable.
	for _, image := range slices.Backward(images) {
		if err := s.deleteOrRelease(ctx, image); err != nil {
			return err
		}
	}
	return nil
}

func (s *series) deleteOrRelease(ctx context.Context, image glance.Image) error {
	if stateOf(image) == staging {
		return s.cloud.discard(ctx, image.ID)
	}
	want := release(image)
	if s.spared(image) {
		warnf(ctx, "keeping %s: another catalog of the stack has a disabled entry of that name", describeVersion(image))
	} else if !s.retains() && !s.Frozen {
		reason, err := s.remove(ctx, image)
		if reason == "" {
			return err
		}
		if !image.Protected {
			want, err = s.withdrawn(ctx, want)
			if err != nil {
				return err
			}
		}
		warnf(ctx, "keeping %s: %s. Delete it by hand later, or manage it again with `adopt: true`", describeVersion(want), reason)
	}
	_, err := s.cloud.glance.Update(ctx, image, want)
	return err
}

// withdrawn returns an image that stays only for those who use it: hidden and under a dated name, so that nobody else starts to.
func (s *series) withdrawn(ctx context.Context, image glance.Image) (glance.Image, error) {
	others, err := s.cloud.projectImages(ctx)
	taken := map[string]bool{}
	for _, other := range others {
		taken[other.Name] = true
	}
	image = s.retire(image.Clone(), taken)
	image.Hidden = true
	return image, err
}

// reasonToKeep says why an image must not be deleted, or is empty.
func (c *cloud) reasonToKeep(ctx context.Context, image glance.Image) (string, error) {
	if image.Protected {
		return "it is protected", nil
	}
	if exposed(image) {
		image.Visibility = glance.Community // as it is for the servers that started from it
	}
	use, err := usage.For(c.session).OfImage(ctx, image)
	if errors.As(err, &usage.UndeterminedError{}) {
		return err.Error(), nil
	}
	return use, err
}

// remove deletes a published image, or says why it stays.
func (s *series) remove(ctx context.Context, image glance.Image) (reason string, err error) {
	s.cloud.endTests(ctx, image)
	reason, err = s.cloud.reasonToKeep(ctx, image)
	if reason != "" || err != nil {
		return reason, err
	}
	image, found, err := s.cloud.glance.Get(ctx, image.ID)
	if !found || !s.mayDelete(image) {
		return "", err
	}
	if image.Protected {
		return "it is protected", nil
	}
	switch err := s.cloud.glance.Delete(ctx, image.ID); {
	case openstack.IsConflict(err):
		return "its store reports disks or snapshots that were cloned from it", nil
	case err != nil:
		return "", err
	}
	infof(ctx, "deleted %s", describeVersion(image))
	return "", nil
}

// discard deletes a staging image. It looks first: a publication whose response was lost may have taken effect.
func (c *cloud) discard(ctx context.Context, id string) error {
	image, found, err := c.glance.Get(ctx, id)
	if !found || stateOf(image) != staging || !HasRecords(image) {
		return err
	}
	c.endTests(ctx, image)
	return c.glance.Delete(ctx, id)
}

// abandon discards the staging image of a failed upload, if that can be done quickly; else the next update does.
func (s *series) abandon(ctx context.Context, id string) {
	if slices.ContainsFunc(s.Versions, func(v Version) bool { return v.ID == id }) {
		return // Glance would never free its fixed ID
	}
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(3*time.Second, cancel) })() // Ctrl-C waits no longer
	if err := s.cloud.discard(cleanup, id); err != nil {
		warnf(ctx, "the hidden staging image %s stays until the next update: %s", id, err)
	}
}

// discardStaging deletes a catalog's staging images. A series that was killed before it reached the state leaves one,
// and if its entry is then removed, only the deletion of the ImageMark can clean up.
func (c *cloud) discardStaging(ctx context.Context, mark string) error {
	images, err := c.listOwn(ctx, url.Values{keyMark: {mark}, keyState: {staging}})
	for _, image := range images {
		if image.Properties[keyMark] == mark {
			err = errors.Join(err, c.discard(ctx, image.ID))
		}
	}
	return err
}

// previewDelete describes what delete would do, for any generation. It changes nothing.
func (s *series) previewDelete(ctx context.Context) (lines []string, err error) {
	images, err := s.cachedImages(ctx)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(images, newerFirst)
	for _, image := range images {
		if !s.owns(image) || image.Properties[keyGeneration] == "" {
			continue
		}
		reason := "it was deployed with onDelete: retain, or is disabled"
		if !s.retains() {
			reason, err = s.cloud.reasonToKeep(ctx, image)
			if err != nil {
				return nil, err
			}
		}
		// The label is left out, since only the series knows whether it is a secret.
		switch {
		case reason == "":
			lines = append(lines, "delete "+describe(image))
		case s.retains() || image.Protected:
			lines = append(lines, fmt.Sprintf("keep %s: %s", describe(image), reason))
		default:
			lines = append(lines, fmt.Sprintf("keep %s, hidden and under a dated name: %s", describe(image), reason))
		}
	}
	return lines, nil
}
