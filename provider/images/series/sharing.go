package series

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/recent"
)

// sharing is how an image's members must change. They are left alone unless the inputs list projects, or did.
type sharing struct {
	add, accept, remove []string
}

// sharingOf asks Glance only about an image that is shared now: no other shows its members.
func (s *series) sharingOf(ctx context.Context, slot slot) (sharing, error) {
	if slot.version == nil && s.openToAll() {
		return sharing{}, nil // opening a series takes no earlier image from its members
	}
	var change sharing
	var members map[string]string
	hasProjects := managedOn(slot.want).Projects
	if slot.image.Visibility == glance.Shared && (hasProjects || managedOn(slot.image).Projects) {
		var err error
		members, err = s.cloud.glance.Members(ctx, slot.image.ID)
		if err != nil {
			return sharing{}, err
		}
	}
	for _, project := range slices.Sorted(maps.Keys(members)) {
		if !hasProjects || !slices.Contains(s.projectIDs, project) {
			change.remove = append(change.remove, project)
		}
	}
	if hasProjects && slot.version != nil {
		for _, project := range s.projectIDs {
			switch members[project] {
			case "":
				change.add = append(change.add, project)
			case "pending":
				change.accept = append(change.accept, project)
			}
		}
	}
	return change, nil
}

// share brings an image's members in line, or only removes those that are no longer listed.
func (s *series) share(ctx context.Context, slot slot, onlyRemove bool) error {
	change, err := s.sharingOf(ctx, slot)
	if err != nil {
		return err
	}
	client, id := s.cloud.glance, slot.image.ID
	for _, project := range change.remove {
		if err := client.RemoveMember(ctx, id, project); err != nil {
			return err
		}
	}
	if onlyRemove {
		return nil
	}
	for _, project := range change.add {
		if err := client.AddMember(ctx, id, project); err != nil {
			return err
		}
	}
	for _, project := range slices.Concat(change.add, change.accept) {
		err := client.AcceptMember(ctx, id, project)
		if err != nil && !openstack.IsForbidden(err) {
			return err
		}
		if err != nil && slices.Contains(change.add, project) {
			warnf(ctx, "project %s can use %s by its ID, but lists it only after `openstack image set --accept %s`",
				project, describe(slot.image), id)
		}
	}
	return nil
}

// exposed tells whether other projects could ever see an image, as far as its records show. Their servers go on
// running on it after they have lost access.
func exposed(image glance.Image) bool {
	return image.Properties[keyExposed] != "" || managedOn(image).Projects || isNarrower(glance.Shared, image.Visibility)
}

// withExposure records exposure in the patch that changes who can see an image.
func withExposure(image, want glance.Image) glance.Image {
	changes := image.Visibility != want.Visibility || managedOn(image).Projects != managedOn(want).Projects
	if changes && (exposed(image) || exposed(want)) {
		want.Properties[keyExposed] = "true"
	}
	return want
}

// update patches an image. Members that were added by hand no longer show once it is private, so it asks for them first.
func (c *cloud) update(ctx context.Context, image, want glance.Image) (glance.Image, error) {
	if image.Visibility == glance.Shared && want.Visibility == glance.Private && !exposed(want) {
		members, err := c.glance.Members(ctx, image.ID)
		if err != nil {
			return image, err
		}
		if len(members) > 0 {
			want.Properties[keyExposed] = "true"
		}
	}
	return c.glance.Update(ctx, image, want)
}

// findProjects returns the IDs in order. Each project is looked up once for all series.
func (c *cloud) findProjects(ctx context.Context, references []string) ([]string, error) {
	var ids []string
	for i, reference := range references {
		cached, _ := c.projects.LoadOrStore(reference, &recent.Value[string]{})
		id, err := cached.(*recent.Value[string]).Get(ctx, func() (string, error) { return c.session.FindProject(ctx, reference) })
		if err != nil {
			return nil, fmt.Errorf("projects[%d]: %w", i, err)
		}
		ids = append(ids, id)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids))), nil
}

// refreshProjects looks the projects up again, since a name may be another project's by now. Whoever refreshes may
// not be allowed to see them by name, so a project counts as gone only if its ID is.
func (s *series) refreshProjects(ctx context.Context) (drift []string, err error) {
	if s.Frozen {
		return nil, nil
	}
	if ids, err := s.cloud.findProjects(ctx, s.Projects); err == nil {
		s.projectIDs = ids
		return nil, nil
	}
	_, err = s.cloud.findProjects(ctx, s.projectIDs)
	if errors.Is(err, openstack.ErrNotFound) {
		return []string{"stop sharing with a project that has been deleted"}, nil
	}
	return nil, err
}
