// Package boottest holds the checks of an ImageCatalog's bootTest: on real guests, and on the lab's other servers with
// a console that the proxy supplies.
package boottest

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
	"github.com/openstackx/pulumi-openstackx/tests/support/seriesrig"
)

const (
	// address is the one that the emulated link gives a guest.
	address  = "198.18.0.15"
	booted   = "ci-info: | eth0 | True | " + address + " |\r\nCloud-init v. 24.1 finished at Mon. Datasource DataSourceConfigDrive\r\n"
	panicked = "VFS: Cannot open root device\r\n[    1.2] Kernel panic - not syncing: VFS: Unable to mount root fs\r\n"

	result = "openstackx_boot_test"
)

var serverCreations = faultproxy.Match{Service: "compute", Method: http.MethodPost, Path: "/servers$"}

// newNetwork makes a network whose one free address is the guest's, and returns its name.
func newNetwork(t *testing.T, cloud *lab.Cloud) string {
	name := lab.Unique("network")
	id := lab.Do(t, cloud.Network, "POST", "networks", lab.Object{"network": lab.Object{"name": name}}).Object("network").String("id")
	t.Cleanup(func() { lab.Do(t, cloud.Network, "DELETE", "networks/"+id, nil) })
	lab.Do(t, cloud.Network, "POST", "subnets", lab.Object{"subnet": lab.Object{
		"network_id": id, "ip_version": 4, "cidr": "198.18.0.0/24", "allocation_pools": []lab.Object{{"start": address, "end": address}},
	}})
	return name
}

// remains names the project's servers, volumes, ports and security groups.
func remains(t *testing.T, cloud *lab.Cloud) []string {
	return slices.DeleteFunc(cloud.Contents(t), func(thing string) bool {
		kind, _, _ := strings.Cut(thing, ":")
		return !slices.Contains([]string{"servers", "volumes", "ports", "security_groups"}, kind)
	})
}

func program(t *testing.T, settings lab.Object, images ...lab.Object) string {
	catalog := lab.Object{"type": "openstackx:ImageCatalog", "properties": seriesrig.With(settings, "images", images)}
	return seriesrig.Program(t, lab.Object{"catalog": catalog})
}

func withConsole(proxy *faultproxy.Proxy, log string) {
	proxy.Reset()
	proxy.Inject(faultproxy.Console(log))
}
