package usage

import (
	"context"
	"encoding/json"
	"net/url"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/cinder"
)

// A Server is a server with what it was made from.
type Server struct {
	ID, Name, Status string
	ProjectID        string `json:"tenant_id"`
	// Image is empty for a server on a volume.
	Image, Flavor Reference
}

// A Reference is the ID in an object, in whose place Nova has an empty string if there is none.
type Reference string

// UnmarshalJSON reads both forms.
func (r *Reference) UnmarshalJSON(data []byte) error {
	var object struct{ ID string }
	if string(data) == `""` {
		return nil
	}
	err := json.Unmarshal(data, &object)
	*r = Reference(object.ID)
	return err
}

// An Inventory is all that may use an image or a flavor.
type Inventory struct {
	Servers []Server
	Volumes []cinder.Volume
	// AllProjects is false if either list has only the credentials' own project.
	AllProjects bool
}

// Inventory lists the servers and the volumes, once each.
func (f *Finder) Inventory(ctx context.Context) (Inventory, error) {
	found := Inventory{AllProjects: true}
	compute, err := f.optionalService(f.session.Compute, "compute")
	if compute != nil {
		// Later microversions leave out the flavor's ID.
		found.Servers, err = openstack.ListAll[Server](ctx, compute, "servers/detail", "servers", url.Values{"all_tenants": {"true"}})
		if openstack.IsForbidden(err) {
			found.AllProjects = false
			found.Servers, err = openstack.ListAll[Server](ctx, compute, "servers/detail", "servers", nil)
		}
	}
	if err != nil {
		return found, openstack.Wrapf(err, "listing servers")
	}
	storage, err := f.optionalService(f.session.Volume, "volumev3", "block-storage", "volume")
	if storage != nil {
		admin := f.session.HasRole("admin")
		found.AllProjects = found.AllProjects && admin
		found.Volumes, err = cinder.Volumes(ctx, storage, admin)
	}
	return found, err
}
