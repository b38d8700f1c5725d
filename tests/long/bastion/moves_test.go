// Package bastion has the slow changes to a bastion, and those that need a second external network in the lab.
package bastion

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const program = `resources:
  gate:
    type: openstackx:index:BastionStack
    properties:
      image: linux
      allowedCidrs: [198.51.100.7]
      sshPublicKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIH5fj6YLP+KQMhskahoUSgApsknNPRg0TmZ3xcTN2Pyq]
      flavor: %s
      %s
outputs:
  publicIp: ${gate.publicIp}
  serverId: ${gate.serverId}
  routerId: ${gate.routerId}
  networkId: ${gate.networkId}
  knownHosts: ${gate.knownHosts}
`

func newFlavor(t *testing.T, ram int) string {
	nova, fields := lab.Admin(t).Compute, lab.Object{"name": lab.Unique("flavor"), "vcpus": 1, "ram": ram, "disk": 1}
	id := lab.Do(t, nova, "POST", "flavors", lab.Object{"flavor": fields}).Object("flavor").String("id")
	t.Cleanup(func() { lab.Do(t, nova, "DELETE", "flavors/"+id, nil) })
	return id
}

func create(t *testing.T, as *lab.Cloud, kind string, fields lab.Object) string {
	path := strings.ReplaceAll(kind, "_", "-") + "s"
	id := lab.Do(t, as.Network, "POST", path, lab.Object{kind: fields}).Object(kind).String("id")
	t.Cleanup(func() { lab.Do(t, as.Network, "DELETE", path+"/"+id, nil) })
	return id
}

func newImage(t *testing.T, cloud *lab.Cloud, name string) string {
	image := lab.Do(t, cloud.Image, "POST", "images", lab.Object{"name": name, "disk_format": "raw", "container_format": "bare"}).String("id")
	t.Cleanup(func() { lab.Do(t, cloud.Image, "DELETE", "images/"+image, nil) })
	lab.Do(t, cloud.Image, "PUT", "images/"+image+"/file", bytes.NewReader(make([]byte, 4096)))
	return image
}

func projectWithImage(t *testing.T) *lab.Cloud {
	cloud := lab.NewProject(t)
	newImage(t, cloud, "linux")
	return cloud
}

func TestABastionKeepsItsAddressThroughANewRangeAndName(t *testing.T) {
	t.Parallel()
	cloud, flavor := projectWithImage(t), newFlavor(t, 128)
	public := lab.List(t, cloud.Network, "networks?name=PUBLICNET", "networks")[0].String("id")
	router := create(t, cloud, "router", lab.Object{"external_gateway_info": lab.Object{"network_id": public}})
	held := create(t, cloud, "floatingip", lab.Object{"floating_network_id": public})
	address := func() lab.Object {
		return lab.Do(t, cloud.Network, "GET", "floatingips/"+held, nil).Object("floatingip")
	}
	inRange := func(cidr, floatingIP string) string {
		return fmt.Sprintf(program, flavor, fmt.Sprintf("router: %s\n      cidr: %s\n      floatingIp: %s", router, cidr, floatingIP))
	}
	stack := cli.YAML(t, cloud, inRange("10.7.0.0/28", address().String("floating_ip_address")))
	stack.Up()
	first := stack.Outputs()

	// Another range means another subnet, port and server.
	stack.Program(inRange("10.8.0.0/28", held))
	stack.Up()
	stack.ExpectNoChanges()
	moved := stack.Outputs()
	assert.Equal(t, first["knownHosts"], moved["knownHosts"])
	assert.Regexp(t, `^10\.8\.0\.`, address()["fixed_ip_address"])

	alias := "urn:pulumi:" + stack.Name + "::test::openstackx:index:BastionStack::gate"
	rename := strings.NewReplacer("  gate:\n", "  door:\n    options: {aliases: ['"+alias+"']}\n", "${gate.", "${door.")
	stack.Program(rename.Replace(inRange("10.8.0.0/28", held)))
	for _, change := range stack.Up().Changes {
		assert.Equal(t, "update", change.Op, change.Name)
	}
	renamed := stack.Outputs()
	for _, output := range []string{"serverId", "publicIp", "networkId"} {
		assert.Equal(t, moved[output], renamed[output])
	}
	assert.Equal(t, strings.Fields(moved.String("knownHosts"))[1:], strings.Fields(renamed.String("knownHosts"))[1:])
	assert.Equal(t, "test-"+stack.Name+"-door", lab.Do(t, cloud.Compute, "GET", "servers/"+renamed.String("serverId"), nil).Object("server")["name"])
}

// It runs alone, because every project sees its second external network.
func TestABastionKeepsItsServerWhileItsSurroundingsChange(t *testing.T) {
	admin, cloud := lab.Admin(t), projectWithImage(t)
	small, large := newFlavor(t, 128), newFlavor(t, 256)
	// It has the first one's name, by which alone the stock floating IP would choose.
	second := create(t, admin, "network", lab.Object{"name": "PUBLICNET"})
	create(t, admin, "subnet", lab.Object{"network_id": second, "cidr": "192.0.2.0/24", "ip_version": 4, "enable_dhcp": false})
	router := create(t, cloud, "router", lab.Object{"name": "ours"})

	stack := cli.YAML(t, cloud, fmt.Sprintf(program, small, ""))
	stack.Up()
	first := stack.Outputs()
	change := func(flavor, input string) lab.Object {
		t.Helper()
		stack.Program(fmt.Sprintf(program, flavor, input))
		stack.Up()
		stack.ExpectNoChanges()
		outputs := stack.Outputs()
		assert.Equal(t, first["serverId"], outputs["serverId"])
		return outputs
	}

	assert.Equal(t, first, change(large, ""))
	server := lab.Do(t, cloud.Compute, "GET", "servers/"+first.String("serverId"), nil).Object("server")
	assert.Equal(t, 256, server.Object("flavor").Int("ram"))

	lab.Do(t, admin.Network, "PUT", "networks/"+second, lab.Object{"network": lab.Object{"router:external": true}})
	stack.ExpectNoChanges()
	assert.Contains(t, stack.Sibling(lab.Unique("s")).Fail("preview"), "externalNetwork: the cloud has 2 external networks; choose one: PUBLICNET")

	moved := change(large, "externalNetwork: "+second)
	assert.Regexp(t, `^192\.0\.2\.`, moved["publicIp"])

	stack.Program(fmt.Sprintf(program, large, "router: ours"))
	assert.Contains(t, stack.Fail("preview"), "router: the router has no external gateway")
	lab.Do(t, cloud.Network, "PUT", "routers/"+router, lab.Object{"router": lab.Object{"external_gateway_info": lab.Object{"network_id": second}}})
	rerouted := change(large, "router: ours")
	assert.Equal(t, moved["publicIp"], rerouted["publicIp"])
	assert.Equal(t, router, rerouted["routerId"])

	assert.Empty(t, change(large, "router: ours\n      assignFloatingIp: false")["publicIp"])
	assert.Empty(t, lab.List(t, cloud.Network, "floatingips", "floatingips"))
}
