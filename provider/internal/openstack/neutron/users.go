package neutron

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// A Footprint is what one component has in Neutron. An ID is empty if the component has created no such resource.
type Footprint struct {
	NetworkID string `pulumi:"networkId,optional"`
	SubnetID  string `pulumi:"subnetId,optional"`
	// RouterID is the router that the subnet is attached to, which may be somebody else's.
	RouterID   string   `pulumi:"routerId,optional"`
	OwnsRouter bool     `pulumi:"ownsRouter,optional"`
	GroupIDs   []string `pulumi:"groupIds,optional"`
	// A port is the component's if it has the Mark in its description, or is among PortIDs.
	Mark    string   `pulumi:"mark,optional"`
	PortIDs []string `pulumi:"portIds,optional"`
}

// A Part of a [Footprint] is something that others may depend on.
type Part string

// The parts, by the words for them in a message.
const (
	ItsNetwork   Part = "network"
	ItsSubnet    Part = "subnet"
	ItsRouter    Part = "router"
	ItsInterface Part = "router interface"
	ItsGateway   Part = "router's gateway"
	ItsGroups    Part = "security groups"
)

// Users describes what belongs to others and keeps a part from being deleted.
func (f Footprint) Users(ctx context.Context, session *openstack.Session, part Part) (users []string, err error) {
	var found []Port
	switch {
	case part == ItsNetwork && f.NetworkID != "":
		found, err = list[Port](ctx, session, "ports", url.Values{"network_id": {f.NetworkID}})
	case part == ItsSubnet && f.SubnetID != "":
		found, err = f.portsOnSubnet(ctx, session)
	case part == ItsRouter && f.OwnsRouter:
		found, err = PortsOf(ctx, session, f.RouterID)
	case part == ItsGroups && len(f.GroupIDs) > 0:
		found, err = list[Port](ctx, session, "ports", url.Values{"security_groups": f.GroupIDs})
		// An old Neutron ignores that filter.
		found = slices.DeleteFunc(found, func(port Port) bool {
			return !slices.ContainsFunc(port.SecurityGroups, func(id string) bool { return slices.Contains(f.GroupIDs, id) })
		})
	case part == ItsInterface && f.RouterID != "", part == ItsGateway && f.OwnsRouter:
		users, err = f.floatingIPs(ctx, session, part == ItsInterface)
	}
	for _, port := range found {
		if !f.owns(port) {
			users = append(users, DescribePort(port))
		}
	}
	return users, openstack.Wrapf(err, "finding out what uses the %s", part)
}

// servicePorts are the owners of the ports that Neutron creates and deletes by itself.
var servicePorts = []string{
	"network:dhcp", "network:distributed", "network:router_gateway", "network:router_ha_interface", "network:router_centralized_snat",
}

func (f Footprint) owns(port Port) bool {
	isInterface := f.RouterID != "" && port.DeviceID == f.RouterID &&
		slices.ContainsFunc(port.FixedIPs, func(ip ports.IP) bool { return ip.SubnetID == f.SubnetID })
	return isInterface || slices.Contains(servicePorts, port.DeviceOwner) || slices.Contains(f.PortIDs, port.ID) ||
		f.Mark != "" && strings.Contains(port.Description, f.Mark)
}

func (f Footprint) portsOnSubnet(ctx context.Context, session *openstack.Session) ([]Port, error) {
	return list[Port](ctx, session, "ports", url.Values{"fixed_ips": {"subnet_id=" + f.SubnetID}})
}

// floatingIPs describes those of others that go through the router.
func (f Footprint) floatingIPs(ctx context.Context, session *openstack.Session, onlyToSubnet bool) (users []string, err error) {
	addresses, err := list[FloatingIP](ctx, session, "floatingips", url.Values{"router_id": {f.RouterID}})
	if len(addresses) == 0 {
		return nil, err
	}
	onSubnet, err := f.portsOnSubnet(ctx, session)
	for _, address := range addresses {
		i := slices.IndexFunc(onSubnet, func(port Port) bool { return port.ID == address.PortID })
		if i >= 0 && !f.owns(onSubnet[i]) || i < 0 && !onlyToSubnet {
			users = append(users, fmt.Sprintf("the floating IP %s of the port %s", address.FloatingIP, address.PortID))
		}
	}
	return users, err
}

// DescribePort names a port and what it belongs to, and leaves out its address, which may be secret.
func DescribePort(port Port) string {
	text := "the port " + port.ID
	if port.Name != "" {
		text = fmt.Sprintf("the port %q (%s)", port.Name, port.ID)
	}
	switch {
	case strings.HasPrefix(port.DeviceOwner, "compute:"):
		return text + " of the server " + port.DeviceID
	case strings.Contains(port.DeviceOwner, "router"):
		return text + " of the router " + port.DeviceID
	case port.DeviceOwner != "":
		return text + " of " + port.DeviceOwner
	}
	return text
}
