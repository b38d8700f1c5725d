package nova

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// A BareServer has a config drive, and no key or user data. It boots from VolumeID, or else from ImageID.
type BareServer struct {
	Name, FlavorID, ImageID, VolumeID string
	// PortID is empty for a server with no network.
	PortID string
}

// EnsureServer creates a server unless one has the name, as after an attempt whose response was lost.
func (c *Client) EnsureServer(ctx context.Context, s BareServer) (id string, err error) {
	options := servers.CreateOpts{
		Name: s.Name, FlavorRef: s.FlavorID, ImageRef: s.ImageID, ConfigDrive: new(true), Networks: "none",
	}
	if s.PortID != "" {
		options.Networks = []servers.Network{{Port: s.PortID}}
	}
	if s.VolumeID != "" {
		options.ImageRef = ""
		options.BlockDevice = []servers.BlockDevice{{
			SourceType: servers.SourceVolume, DestinationType: servers.DestinationVolume, UUID: s.VolumeID, DeleteOnTermination: true,
		}}
	}
	err = retry.Default.Do(ctx, func() error {
		existing, err := c.ServersWithPrefix(ctx, s.Name)
		if len(existing) > 0 {
			id = existing[0].ID
		}
		if id != "" || err != nil {
			return err
		}
		server, err := servers.Create(ctx, c.at(hasFlavorSizes), options, nil).Extract()
		if err == nil {
			id = server.ID
		}
		return openstack.Wrapf(err, "creating the server")
	})
	return id, err
}

// ServersWithPrefix lists the project's servers whose names start with prefix, which must mean itself as a regular expression.
func (c *Client) ServersWithPrefix(ctx context.Context, prefix string) ([]Server, error) {
	all, err := c.Servers(ctx, url.Values{"name": {prefix}})
	return slices.DeleteFunc(all, func(server Server) bool { return !strings.HasPrefix(server.Name, prefix) }), err
}
