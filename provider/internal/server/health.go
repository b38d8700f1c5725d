package server

import (
	"fmt"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// wakeUps are the verbs of `openstack server` that end a status in which the guest does not run.
var wakeUps = map[string]string{
	"SHUTOFF": "start", "PAUSED": "unpause", "SUSPENDED": "resume", "SHELVED": "unshelve", "SHELVED_OFFLOADED": "unshelve",
	"RESCUE": "unrescue", "ERROR": "reboot --hard", "SOFT_DELETED": "restore",
}

// NotRunning says that a server does not run and how to start it, or returns "".
func NotRunning(s nova.Server) string {
	verb, stopped := wakeUps[s.Status]
	if !stopped {
		return ""
	}
	return fmt.Sprintf("its server is %s; run `openstack server %s %s`", s.Status, verb, s.ID)
}

// OpenPort says how a port that was attached to a server by hand gets round the allowed security groups, or returns "".
func OpenPort(port neutron.SecuredPort, allowedGroupIDs []string) string {
	fault := "security groups that the program does not list"
	if port.Enabled != nil && !*port.Enabled {
		fault = "no port security"
	} else if !slices.ContainsFunc(port.Groups, func(id string) bool { return !slices.Contains(allowedGroupIDs, id) }) {
		return ""
	}
	return fmt.Sprintf("the port %s was attached outside Pulumi, and has %s; run `openstack server remove port %s %[1]s`, "+
		"or give it only groups that are in securityGroups", port.ID, fault, port.DeviceID)
}
