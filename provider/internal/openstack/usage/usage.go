// Package usage finds the servers and volumes that use an image or a flavor.
// Glance asks neither Nova nor Cinder before it deletes an image.
package usage

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/cinder"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/recent"
)

// An UndeterminedError says that these credentials cannot tell whether an image is in use. Trying again will not help.
type UndeterminedError struct{ Reason string }

func (e UndeterminedError) Error() string { return e.Reason }

// A Finder searches one region with one set of credentials.
type Finder struct {
	session *openstack.Session
	volumes recent.Value[[]cinder.Volume]
}

type finderKey struct {
	token  *openstack.Token
	region string
}

var finders sync.Map // finderKey → *Finder

// For returns the process's Finder for a session, so that volumes are listed once for all images.
func For(session *openstack.Session) *Finder {
	finder, _ := finders.LoadOrStore(finderKey{session.Token, session.Region}, &Finder{session: session})
	return finder.(*Finder)
}

// OfImage names one user of the image in a clause, such as `server "web" (ID) uses it`. It returns "" if there is none.
func (f *Finder) OfImage(ctx context.Context, image glance.Image) (string, error) {
	server, sawAllServers, err := f.serverOn(ctx, image.ID)
	if server != "" || err != nil {
		return server, explain(image, err)
	}
	volume, sawAllVolumes, err := f.volumeFrom(ctx, image.ID)
	if volume != "" || err != nil {
		return volume, explain(image, err)
	}
	if sawAllServers && sawAllVolumes {
		return "", nil
	}
	visible, err := f.visibleToOthers(ctx, image)
	if visible {
		return "", UndeterminedError{"other projects can or could see it, and only an administrator can tell whether they use it"}
	}
	return "", err
}

func explain(image glance.Image, err error) error {
	switch {
	case errors.As(err, &UndeterminedError{}):
		return err
	case openstack.IsForbidden(err):
		return UndeterminedError{"your roles are not allowed to list servers or volumes, so it may be in use"}
	}
	return openstack.Wrapf(err, "checking whether image %q (%s) is in use", image.Name, image.ID)
}

// optionalService returns no client and no error if the region lacks the service, which then uses no image.
// A service that the region has, but not on our interface, may use one.
func (f *Finder) optionalService(
	connect func() (*gophercloud.ServiceClient, error), kinds ...string,
) (*gophercloud.ServiceClient, error) {
	client, err := connect()
	if err == nil {
		return client, nil
	}
	for _, endpointType := range []string{"public", "internal", "admin"} {
		if _, missing := f.session.Endpoint(endpointType, kinds...); missing == nil {
			return nil, UndeterminedError{"it may be in use, which cannot be checked: " + err.Error()}
		}
	}
	return nil, nil
}

func (f *Finder) serverOn(ctx context.Context, imageID string) (use string, sawAllProjects bool, err error) {
	compute, err := f.optionalService(f.session.Compute, "compute")
	if compute == nil {
		return "", true, err
	}
	var page struct {
		Servers []struct{ ID, Name string }
	}
	query := url.Values{"image": {imageID}, "limit": {"1"}, "all_tenants": {"true"}}
	_, err = compute.Get(ctx, compute.ServiceURL("servers")+"?"+query.Encode(), &page, nil)
	sawAllProjects = err == nil
	if openstack.IsForbidden(err) {
		query.Del("all_tenants")
		_, err = compute.Get(ctx, compute.ServiceURL("servers")+"?"+query.Encode(), &page, nil)
	}
	switch {
	case err != nil:
		return "", false, err
	case page.Servers == nil:
		return "", false, errors.New("the response has no list of servers")
	case len(page.Servers) == 0:
		return "", sawAllProjects, nil
	}
	return fmt.Sprintf("server %q (%s) uses it", page.Servers[0].Name, page.Servers[0].ID), sawAllProjects, nil
}

// volumeFrom lists all volumes, because Cinder's filter by image is off by default.
func (f *Finder) volumeFrom(ctx context.Context, imageID string) (use string, sawAllProjects bool, err error) {
	client, err := f.optionalService(f.session.Volume, "volumev3", "block-storage", "volume")
	if client == nil {
		return "", true, err
	}
	admin := f.session.HasRole("admin")
	volumes, err := f.volumes.Get(ctx, func() ([]cinder.Volume, error) { return cinder.Volumes(ctx, client, admin) })
	i := slices.IndexFunc(volumes, func(volume cinder.Volume) bool { return volume.Image.ID == imageID })
	if i < 0 {
		return "", admin, err
	}
	return fmt.Sprintf("volume %q (%s) was created from it", volumes[i].Name, volumes[i].ID), admin, nil
}

func (f *Finder) visibleToOthers(ctx context.Context, image glance.Image) (bool, error) {
	if image.Visibility != glance.Shared {
		return image.Visibility == glance.Public || image.Visibility == glance.Community, nil
	}
	client, err := glance.New(f.session)
	if err != nil {
		return false, err
	}
	members, err := client.Members(ctx, image.ID)
	return len(members) > 0, err
}
