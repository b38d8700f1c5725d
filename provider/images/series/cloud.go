package series

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/recent"
)

// A cloud is one project in one region. All series of a deployment share it, and with it their listings.
type cloud struct {
	session   *openstack.Session
	glance    *glance.Client
	projectID string

	images, publicImages recent.Value[[]glance.Image]
	rules                recent.Value[glance.Rules]
	projects             sync.Map // a name or ID → *recent.Value[string]
	gates                sync.Map // a catalog's token → chan struct{}
}

type cloudKey struct {
	token  *openstack.Token
	region string
}

var clouds sync.Map // cloudKey → *cloud

// connect returns the process's cloud for a region. owner is the project that the state expects, if any.
func connect(ctx context.Context, region, owner string) (*cloud, error) {
	session, err := openstack.Connect(ctx, region)
	if err != nil {
		return nil, err
	}
	if err := session.CheckProject(owner); err != nil {
		return nil, err
	}
	if session.Token.Project.ID == "" {
		return nil, errors.New("images belong to a project, but these credentials are not scoped to one; " +
			"set tenantName or use another cloud entry")
	}
	client, err := glance.New(session)
	if err != nil {
		return nil, err
	}
	fresh := &cloud{session: session, glance: client, projectID: session.Token.Project.ID}
	shared, _ := clouds.LoadOrStore(cloudKey{session.Token, session.Region}, fresh)
	return shared.(*cloud), nil
}

// projectImages lists the project's images once for all series. The list may be a minute old, so an image is read again
// before a write.
func (c *cloud) projectImages(ctx context.Context) ([]glance.Image, error) {
	return c.images.Get(ctx, func() ([]glance.Image, error) { return c.listOwn(ctx, nil) })
}

func (c *cloud) glanceRules(ctx context.Context) glance.Rules {
	rules, _ := c.rules.Get(ctx, func() (glance.Rules, error) { return c.glance.Rules(ctx), nil })
	return rules
}

// listOwn lists the project's images. Those of another project are never ours, whatever records they have.
func (c *cloud) listOwn(ctx context.Context, filter url.Values) ([]glance.Image, error) {
	return c.glance.ListOwnedBy(ctx, c.projectID, filter)
}

// cachedImages finds the series' images in the shared listing.
func (s *series) cachedImages(ctx context.Context) ([]glance.Image, error) {
	all, err := s.cloud.projectImages(ctx)
	if err != nil {
		return nil, err
	}
	var images []glance.Image
	s.otherNames = nil
	for _, image := range all {
		if s.concerns(image) {
			images = append(images, image)
		} else if strings.HasPrefix(image.Name, s.Name) {
			s.otherNames = append(s.otherNames, image.Name)
		}
	}
	return s.complete(ctx, images, s.knownIDs)
}

// freshImages finds the series' images as they are now.
func (s *series) freshImages(ctx context.Context) ([]glance.Image, error) {
	cached, err := s.cachedImages(ctx)
	if len(cached) == 0 {
		return nil, err // only this series writes its records, so none is newer than the shared listing
	}
	images, err := s.cloud.listOwn(ctx, url.Values{keySeries: {s.Name}})
	if err != nil {
		return nil, err
	}
	return s.complete(ctx, images, idsOf(cached))
}

func idsOf(images []glance.Image) (ids []string) {
	for _, image := range images {
		ids = append(ids, image.ID)
	}
	return ids
}

// complete asks for each expected image that a listing lacks: only a 404 for its ID means that it is gone.
func (s *series) complete(ctx context.Context, images []glance.Image, expected []string) ([]glance.Image, error) {
	for _, id := range glance.SortedSet(expected) {
		if slices.ContainsFunc(images, func(image glance.Image) bool { return image.ID == id }) {
			continue
		}
		image, found, err := s.cloud.glance.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if found && image.Owner == s.cloud.projectID {
			images = append(images, image)
		}
	}
	return images, nil
}

const defaultParallelism = 12

// awaitTurn blocks until fewer than Parallelism series of the catalog are transferring.
func (s *series) awaitTurn(ctx context.Context) (done func(), err error) {
	stored, _ := s.cloud.gates.LoadOrStore(s.Mark, make(chan struct{}, cmp.Or(s.Parallelism, defaultParallelism)))
	gate := stored.(chan struct{})
	if len(gate) == cap(gate) {
		status(ctx, "waiting for other transfers")
	}
	select {
	case gate <- struct{}{}:
		return func() { <-gate }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
