package neutron

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// FloatingIPsWith lists the floating IPs whose field, such as "port_id", has one of the values.
func FloatingIPsWith(ctx context.Context, session *openstack.Session, field string, values ...string) ([]FloatingIP, error) {
	if len(values) == 0 {
		return nil, nil
	}
	found, err := list[FloatingIP](ctx, session, "floatingips", url.Values{field: values})
	return found, openstack.Wrapf(err, "listing floating IPs")
}

// InterfacesOn lists the ports by which routers are attached to a subnet.
func InterfacesOn(ctx context.Context, session *openstack.Session, subnetID string) ([]Port, error) {
	found, err := Footprint{SubnetID: subnetID}.portsOnSubnet(ctx, session)
	return slices.DeleteFunc(found, func(port Port) bool {
		return !strings.Contains(port.DeviceOwner, "router") || slices.Contains(servicePorts, port.DeviceOwner)
	}), openstack.Wrapf(err, "listing the ports of subnet %s", subnetID)
}
