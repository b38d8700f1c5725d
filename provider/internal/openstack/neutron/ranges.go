package neutron

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// A Range is addresses that are in use in the cloud.
type Range struct {
	netip.Prefix
	SubnetID string
	// Owner says whose they are.
	Owner string
}

// RangesBeyond returns the ranges of an external network and of a router's subnets, as far as the user may see them.
// Either may be absent.
func RangesBeyond(ctx context.Context, session *openstack.Session, externalID string, router Router) (ranges []Range, err error) {
	subnets, err := list[Subnet](ctx, session, "subnets", nil)
	var interfaces []Port
	if err == nil && router.ID != "" {
		interfaces, err = PortsOf(ctx, session, router.ID)
	}
	var attached []string
	for _, port := range interfaces {
		for _, ip := range port.FixedIPs {
			attached = append(attached, ip.SubnetID)
		}
	}
	for _, subnet := range subnets {
		prefix, _ := netip.ParsePrefix(subnet.CIDR)
		if externalID != "" && subnet.NetworkID == externalID {
			ranges = append(ranges, Range{prefix, subnet.ID, fmt.Sprintf("the external network's range %s", prefix)})
		} else if slices.Contains(attached, subnet.ID) {
			ranges = append(ranges, Range{prefix, subnet.ID, fmt.Sprintf("the subnet %q (%s) on the same router", subnet.Name, subnet.ID)})
		}
	}
	// Many clouds hide an external network's subnets.
	for _, ip := range router.GatewayInfo.ExternalFixedIPs {
		if address, err := netip.ParseAddr(ip.IPAddress); err == nil {
			ranges = append(ranges, Range{netip.PrefixFrom(address, address.BitLen()), ip.SubnetID, "the router's external address " + ip.IPAddress})
		}
	}
	return ranges, openstack.Wrapf(err, "listing the subnets nearby")
}
