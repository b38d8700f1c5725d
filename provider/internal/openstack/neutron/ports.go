package neutron

import (
	"context"
	"net/url"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// A SecuredNetwork is a network with the setting that its new ports inherit.
type SecuredNetwork struct {
	ID, Name  string
	Subnets   []string
	ProjectID string `json:"project_id"`
	Shared    bool
	PortSecurity
}

// FindNetwork finds a network by name or ID.
func FindNetwork(session *openstack.Session, ctx context.Context, reference string) (*SecuredNetwork, error) {
	all, err := list[SecuredNetwork](ctx, session, "networks", nil)
	if err != nil {
		return nil, err
	}
	return pick("network", reference, all, func(n SecuredNetwork) identity {
		return identity{n.ID, n.Name, n.ProjectID == session.Token.Project.ID, n.Shared}
	})
}

// EnsureClosedPort creates a port in no security group, which passes nothing but address configuration. It takes a
// port that has the name, as after an attempt whose response was lost.
func EnsureClosedPort(ctx context.Context, session *openstack.Session, networkID, name string) (port *Port, err error) {
	client, err := session.Network()
	if err != nil {
		return nil, err
	}
	err = retry.Default.Do(ctx, func() error {
		existing, err := list[Port](ctx, session, "ports", url.Values{"name": {name}, "project_id": {session.Token.Project.ID}})
		switch {
		case len(existing) > 0:
			port = &existing[0]
		case err == nil:
			port, err = ports.Create(ctx, client, ports.CreateOpts{NetworkID: networkID, Name: name, SecurityGroups: &[]string{}}).Extract()
		}
		return err
	})
	return port, openstack.Wrapf(err, "creating the port")
}

// DeletePort deletes a port if it exists.
func DeletePort(ctx context.Context, session *openstack.Session, id string) error {
	client, err := session.Network()
	if err == nil {
		err = openstack.IgnoreNotFound(ports.Delete(ctx, client, id).Err)
	}
	return openstack.Wrapf(err, "deleting port %s", id)
}
