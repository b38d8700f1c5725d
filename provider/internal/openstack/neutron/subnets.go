package neutron

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// HasMetadata tells whether a subnet is known to have the metadata service. With ML2/OVS a router serves it, and with OVN
// a port of its own. A guest needs DHCP to get that far.
func HasMetadata(ctx context.Context, session *openstack.Session, subnet Subnet) (bool, error) {
	if !subnet.EnableDHCP || subnet.IPVersion != 4 {
		return false, nil
	}
	ports, err := list[Port](ctx, session, "ports", url.Values{"fixed_ips": {"subnet_id=" + subnet.ID}})
	return slices.ContainsFunc(ports, func(port Port) bool {
		isRouter := strings.HasPrefix(port.DeviceOwner, "network:") && strings.Contains(port.DeviceOwner, "_interface")
		return isRouter || strings.HasPrefix(port.DeviceID, "ovnmeta-")
	}), openstack.Wrapf(err, "listing the subnet's ports")
}

// FindSubnetOf returns a look-up among a network's IPv4 subnets. Some clouds hide those of an external network from
// members, who then give an ID and get nothing else.
func FindSubnetOf(network Network) func(*openstack.Session, context.Context, string) (*Subnet, error) {
	return func(session *openstack.Session, ctx context.Context, reference string) (*Subnet, error) {
		all, err := list[Subnet](ctx, session, "subnets", url.Values{"network_id": {network.ID}})
		if err != nil {
			return nil, err
		}
		if len(all) == 0 {
			for _, id := range network.Subnets {
				all = append(all, Subnet{ID: id, Name: id})
			}
		}
		all = slices.DeleteFunc(all, func(s Subnet) bool { return s.IPVersion == 6 })
		return openstack.Pick("subnet of the external network", reference, all, func(s Subnet) (string, string) { return s.ID, s.Name })
	}
}
