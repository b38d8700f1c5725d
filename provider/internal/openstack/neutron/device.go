package neutron

import (
	"context"
	"net/url"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// DeviceOf returns the ID of the server that a port is attached to, or "".
func DeviceOf(ctx context.Context, session *openstack.Session, portID string) (string, error) {
	found, err := list[Port](ctx, session, "ports", url.Values{"id": {portID}})
	if len(found) == 0 {
		return "", openstack.Wrapf(err, "reading port %s", portID)
	}
	return found[0].DeviceID, nil
}

// PortsOf lists the ports of a server or a router.
func PortsOf(ctx context.Context, session *openstack.Session, deviceID string) ([]Port, error) {
	return list[Port](ctx, session, "ports", url.Values{"device_id": {deviceID}})
}

// A SecuredPort is a port with what filters its traffic.
type SecuredPort struct {
	ID, Name, Description string
	DeviceID              string `json:"device_id"`
	PortSecurity
}

// ProjectPorts lists the project's ports. If names are given, it lists only the ports that have one of them.
func ProjectPorts(ctx context.Context, session *openstack.Session, names ...string) ([]SecuredPort, error) {
	found, err := list[SecuredPort](ctx, session, "ports", url.Values{
		"project_id": {session.Token.Project.ID}, "name": names,
		"fields": {"id", "name", "description", "device_id", "security_groups", "port_security_enabled"},
	})
	return found, openstack.Wrapf(err, "listing ports")
}
