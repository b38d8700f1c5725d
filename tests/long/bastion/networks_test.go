package bastion

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestABastionInASubnetWithoutARouter(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	network := create(t, g.cloud, "network", object{"name": "isolated"})
	subnet := create(t, g.cloud, "subnet", object{"network_id": network, "cidr": "10.9.0.0/24", "ip_version": 4})
	create(t, g.cloud, "subnet", object{"network_id": network, "cidr": "2001:db8:9::/64", "ip_version": 6, "ipv6_address_mode": "slaac"})
	create(t, g.cloud, "port", object{"network_id": network, "fixed_ips": list{object{"subnet_id": subnet, "ip_address": "10.9.0.50"}}})
	t.Cleanup(func() { g.Destroy() })
	server := func() object {
		return lab.Do(t, g.cloud.Compute, "GET", "servers/"+g.servers()[0], nil).Object("server")
	}

	g.set(object{"subnet": subnet, "assignFloatingIp": false, "targetPorts": list{5432, 22}})
	assert.Contains(t, g.set(object{"privateIp": "10.9.0.50"}).Fail("preview"), "privateIp: 10.9.0.50 is in use by the port")
	assert.Contains(t, g.set(object{"privateIp": "10.9.0.1"}).Fail("preview"), "is not an address for a server in 10.9.0.0/24")
	g.set(object{"privateIp": nil}).Up()
	first := g.Outputs()
	assert.Equal(t, "True", server()["config_drive"])
	assert.Regexp(t, `^10\.9\.0\.\d+ 2001:db8:9:`, fmt.Sprint(first["privateIp"], " ", first["ipv6Address"]))
	var admitted []int
	for _, rule := range lab.List(t, g.cloud.Network, "security-group-rules?direction=ingress&ethertype=IPv4&security_group_id="+
		first.String("targetSecurityGroupId"), "security_group_rules") {
		assert.Equal(t, first["securityGroupId"], rule["remote_group_id"])
		admitted = append(admitted, rule.Int("port_range_min"))
	}
	assert.ElementsMatch(t, []int{22, 5432}, admitted)

	g.set(object{"privateIp": first["privateIp"]}).ExpectNoChanges()
	g.set(object{"privateIp": "10.9.0.60", "configDrive": false}).Up()
	assert.Equal(t, "10.9.0.60", g.Outputs()["privateIp"])
	assert.Len(t, g.servers(), 1)
	assert.Empty(t, server()["config_drive"])
	g.set(object{"privateIp": nil}).ExpectNoChanges()
}

func TestTheFloatingIPComesFromItsSubnet(t *testing.T) {
	g, admin := newGate(t), lab.Admin(t)
	// Only this project sees the network, so the lab keeps its one external network for others.
	network := create(t, admin, "network", object{"name": "uplink"})
	for name, cidr := range map[string]string{"low": "192.0.2.0/25", "high": "192.0.2.128/25"} {
		create(t, admin, "subnet", object{"name": name, "network_id": network, "cidr": cidr, "ip_version": 4, "enable_dhcp": false})
	}
	lab.Do(t, admin.Network, "POST", "rbac-policies", object{"rbac_policy": object{
		"object_type": "network", "object_id": network, "action": "access_as_external", "target_tenant": g.cloud.ProjectID,
	}})
	t.Cleanup(func() { g.Destroy() })
	subnetOf := func(address string) (in, out string) {
		if address[len("192.0.2."):] >= "128" && len(address) == len("192.0.2.128") {
			return "high", "low"
		}
		return "low", "high"
	}

	assert.Contains(t, g.set(object{"externalNetwork": "uplink", "floatingIpSubnet": "hihg"}).Fail("preview"), `did you mean "high"?`)
	g.set(object{"floatingIpSubnet": nil}).Up()
	assert.Empty(t, g.serving()["config_drive"])
	in, out := subnetOf(g.Outputs().String("publicIp"))
	g.set(object{"floatingIpSubnet": in}).ExpectNoChanges()
	assert.Empty(t, g.set(object{"floatingIpSubnet": out}).Up().Ops(":Instance"))
	now, _ := subnetOf(g.Outputs().String("publicIp"))
	assert.Equal(t, out, now)
	g.ExpectNoChanges()
}

func TestANewImageAndHostKeyFollowASavedPlan(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	g.set(object{"createKeyPair": true}).upByPlan()
	first, image := g.Outputs(), newImage(t, g.cloud, "other")
	g.set(object{"image": "other", "hostKeyGeneration": 1}).upByPlan()
	assert.Equal(t, image, g.serving().Object("image")["id"])
	second := g.Outputs()
	assert.Equal(t, first["publicIp"], second["publicIp"])
	assert.NotEqual(t, first["knownHosts"], second["knownHosts"])
	assert.Contains(t, g.userData(), ready(second)[len("openstackx-bastion: ready: "):])
	g.Destroy()
}
