package neutron

import (
	"context"
	"net/url"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/extensions/security/groups"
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

// ensure creates a resource unless the project has one of that name, as after an attempt whose response was lost.
func ensure[T any](
	ctx context.Context, session *openstack.Session, collection, name string, create func(*gophercloud.ServiceClient) (*T, error),
) (found *T, err error) {
	client, err := session.Network()
	if err != nil {
		return nil, err
	}
	err = retry.Default.Do(ctx, func() error {
		existing, err := list[T](ctx, session, collection, url.Values{"name": {name}, "project_id": {session.Token.Project.ID}})
		switch {
		case len(existing) > 0:
			found = &existing[0]
		case err == nil:
			found, err = create(client)
		}
		return err
	})
	return found, err
}

// EnsurePort creates a port in one security group, unless one has the name.
func EnsurePort(ctx context.Context, session *openstack.Session, networkID, groupID, name string) (*Port, error) {
	port, err := ensure(ctx, session, "ports", name, func(client *gophercloud.ServiceClient) (*Port, error) {
		return ports.Create(ctx, client, ports.CreateOpts{NetworkID: networkID, Name: name, SecurityGroups: &[]string{groupID}}).Extract()
	})
	return port, openstack.Wrapf(err, "creating the port")
}

// EnsureDHCPOnlyGroup creates a security group that lets nothing in, and only DHCP requests out. Under OVN, a port in no
// group could not send those.
func EnsureDHCPOnlyGroup(ctx context.Context, session *openstack.Session, name string) (id string, err error) {
	group, err := ensure(ctx, session, "security-groups", name, func(client *gophercloud.ServiceClient) (*SecurityGroup, error) {
		return groups.Create(ctx, client, groups.CreateOpts{Name: name}).Extract()
	})
	if err != nil {
		return "", openstack.Wrapf(err, "creating the security group")
	}
	network, err := session.Network()
	if err != nil {
		return "", err
	}
	client := Client{network: network}
	for _, rule := range group.Rules { // the cloud's operator decides what a new group has
		if err := client.DeleteRule(ctx, rule.ID); err != nil {
			return "", err
		}
	}
	request := func(etherType string, port int) Rule {
		return Rule{GroupID: group.ID, Direction: "egress", EtherType: etherType, Protocol: "udp", PortMin: &port, PortMax: &port}
	}
	return group.ID, client.AddRules(ctx, []Rule{request("IPv4", 67), request("IPv6", 547)})
}

// ProjectGroups lists the IDs and names of the project's security groups.
func ProjectGroups(ctx context.Context, session *openstack.Session) ([]SecurityGroup, error) {
	query := url.Values{"project_id": {session.Token.Project.ID}, "fields": {"id", "name"}}
	found, err := list[SecurityGroup](ctx, session, "security-groups", query)
	return found, openstack.Wrapf(err, "listing security groups")
}

// Delete deletes a resource of a collection such as "ports", if it exists.
func Delete(ctx context.Context, session *openstack.Session, collection, id string) error {
	client, err := session.Network()
	if err == nil {
		_, err = client.Delete(ctx, client.ServiceURL(collection, id), nil)
	}
	return openstack.Wrapf(openstack.IgnoreNotFound(err), "deleting %s/%s", collection, id)
}
