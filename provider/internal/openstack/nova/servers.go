package nova

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/availabilityzones"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servergroups"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

const (
	hasSoftPolicies = "2.15" // Mitaka
	hasFlavorSizes  = "2.47" // Pike; servers have tags too
)

// A Server has its flavor's sizes in place of the flavor's ID.
type Server = servers.Server

// NeverStarted tells whether Nova failed to create the server, which therefore holds no data.
func NeverStarted(server Server) bool { return server.Status == "ERROR" && server.LaunchedAt.IsZero() }

// Servers lists the project's servers. The query may be nil.
func (c *Client) Servers(ctx context.Context, query url.Values) ([]Server, error) {
	all, err := openstack.ListAll[Server](ctx, c.at(hasFlavorSizes), "servers/detail", "servers", query)
	return all, openstack.Wrapf(err, "listing servers")
}

// ServerIDs returns the IDs of the servers with exactly this name. Nova's own filter takes a regular expression,
// whose syntax depends on its database.
func (c *Client) ServerIDs(ctx context.Context, name string) (ids []string, err error) {
	all, err := openstack.ListAll[struct{ ID, Name string }](ctx, c.at(""), "servers", "servers", nil)
	for _, server := range all {
		if server.Name == name {
			ids = append(ids, server.ID)
		}
	}
	return ids, openstack.Wrapf(err, "listing servers")
}

// Server returns a server, or nil if it has been deleted.
func (c *Client) Server(ctx context.Context, id string) (*Server, error) {
	server, err := servers.Get(ctx, c.at(hasFlavorSizes), id).Extract()
	if err != nil {
		return nil, openstack.Wrapf(openstack.IgnoreNotFound(err), "reading server %s", id)
	}
	return server, nil
}

// SetServerMetadata sets one item of a server's metadata.
func (c *Client) SetServerMetadata(ctx context.Context, id, key, value string) error {
	defer lockMetadata(id)()
	err := servers.CreateMetadatum(retry.Repeatable(ctx), c.at(""), id, servers.MetadatumOpts{key: value}).Err
	return openstack.Wrapf(err, "setting the metadata %s of server %s", key, id)
}

// ConsoleLog returns the last lines of a server's console, or all for 0. Nova returns 501 if the compute driver keeps none.
func (c *Client) ConsoleLog(ctx context.Context, id string, lines int) (string, error) {
	options := servers.ShowConsoleOutputOpts{Length: lines}
	log, err := servers.ShowConsoleOutput(retry.Repeatable(ctx), c.at(""), id, options).Extract()
	return log, openstack.Explain(err)
}

// FindZone checks an availability zone's name, which an administrator may follow with ":host".
// It accepts any name if the user may not list zones.
func FindZone(session *openstack.Session, ctx context.Context, reference string) (*string, error) {
	compute, err := session.Compute()
	if err != nil {
		return nil, err
	}
	type zone = availabilityzones.AvailabilityZone
	name, _, _ := strings.Cut(reference, ":")
	all, err := openstack.ListAll[zone](ctx, compute, "os-availability-zone", "availabilityZoneInfo", nil)
	if name == "" || openstack.IsForbidden(err) {
		return &reference, nil
	}
	if err != nil {
		return nil, err
	}
	found, err := openstack.Pick("availability zone", name, all, func(z zone) (string, string) { return z.ZoneName, z.ZoneName })
	if err == nil && !found.ZoneState.Available && name == reference {
		err = fmt.Errorf("the availability zone %q has no enabled host, so Nova refuses new servers there; choose another", name)
	}
	return &reference, err
}

// FindServerGroup returns the ID of the group with this name, or "". Nova's pages of groups have no links.
func (c *Client) FindServerGroup(ctx context.Context, name string) (string, error) {
	for offset := 0; ; {
		query := url.Values{"offset": {strconv.Itoa(offset)}}
		page, err := openstack.ListAll[struct{ ID, Name string }](ctx, c.at(""), "os-server-groups", "server_groups", query)
		if len(page) == 0 {
			return "", openstack.Wrapf(err, "listing server groups")
		}
		for _, group := range page {
			if group.Name == name {
				return group.ID, nil
			}
		}
		offset += len(page)
	}
}

// EnsureServerGroup creates a group unless one has the name, as after an attempt whose response was lost.
func (c *Client) EnsureServerGroup(ctx context.Context, name, policy string) (id string, err error) {
	err = retry.Default.Do(ctx, func() (err error) {
		id, err = c.FindServerGroup(ctx, name)
		if id != "" || err != nil {
			return err
		}
		options := servergroups.CreateOpts{Name: name, Policies: []string{policy}}
		group, err := servergroups.Create(ctx, c.at(hasSoftPolicies), options).Extract()
		if err == nil {
			id = group.ID
		}
		return openstack.Wrapf(err, "creating the server group")
	})
	return id, err
}

// HasServerGroup tells whether a group exists.
func (c *Client) HasServerGroup(ctx context.Context, id string) (bool, error) {
	err := servergroups.Get(ctx, c.at(""), id).Err
	return err == nil, openstack.Wrapf(openstack.IgnoreNotFound(err), "reading the server group")
}

// DeleteServerGroup deletes a group if it exists, and leaves its servers.
func (c *Client) DeleteServerGroup(ctx context.Context, id string) error {
	err := servergroups.Delete(ctx, c.at(""), id).Err
	return openstack.Wrapf(openstack.IgnoreNotFound(err), "deleting the server group")
}
