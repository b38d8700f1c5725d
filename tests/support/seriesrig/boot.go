package seriesrig

import (
	"testing"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// address is the one that the emulated link gives a guest.
const address = "198.18.0.15"

// Booted is the console log of a server that has come up on a [BootNetwork].
const Booted = "ci-info: | eth0 | True | " + address + " |\r\nCloud-init v. 24.1 finished at Mon. Datasource DataSourceConfigDrive\r\n"

// BootNetwork makes a network whose one free address is the guest's, and returns its name.
func BootNetwork(t testing.TB, cloud *lab.Cloud) string {
	name := lab.Unique("network")
	id := lab.Do(t, cloud.Network, "POST", "networks", lab.Object{"network": lab.Object{"name": name}}).Object("network").String("id")
	t.Cleanup(func() { lab.Do(t, cloud.Network, "DELETE", "networks/"+id, nil) })
	lab.Do(t, cloud.Network, "POST", "subnets", lab.Object{"subnet": lab.Object{
		"network_id": id, "ip_version": 4, "cidr": "198.18.0.0/24", "allocation_pools": []lab.Object{{"start": address, "end": address}},
	}})
	return name
}
