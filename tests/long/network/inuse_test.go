package network

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func (s *site) id(collection, key, name string) string {
	return lab.List(s.t, s.project.Network, collection+"?name="+name, key)[0].String("id")
}

func TestNothingIsReplacedOrDeletedWhileOthersUseIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, "BastionStack")
	s.saved().Up()
	neutron := s.project.Network
	add := func(kind string, fields lab.Object) string {
		return lab.Do(t, neutron, "POST", kind+"s", lab.Object{kind: fields}).Object(kind).String("id")
	}
	router, external := s.id("routers", "routers", "x-router"), s.id("networks", "networks", "PUBLICNET")
	elsewhere := s.create("network", lab.Object{"name": "elsewhere"})
	otherSubnet := s.create("subnet", lab.Object{"network_id": elsewhere, "cidr": "10.9.0.0/24", "ip_version": 4})
	otherRouter := s.create("router", lab.Object{"external_gateway_info": lab.Object{"network_id": external}})
	onSubnet := add("port", lab.Object{"name": "database", "network_id": s.id("networks", "networks", "x-network")})
	address := add("floatingip", lab.Object{"floating_network_id": external, "port_id": onSubnet})
	inGroup := add("port", lab.Object{"network_id": elsewhere, "security_groups": []string{s.id("security-groups", "security_groups", "x-target")}})
	onRouter := lab.Do(t, neutron, "PUT", "routers/"+router+"/add_router_interface", lab.Object{"subnet_id": otherSubnet}).String("port_id")
	contents, resources := s.project.Contents(t), s.stack.ResourceNames()

	for _, c := range []struct{ input, value, user string }{
		{"cidr", "10.8.0.0/24", `its subnet: the port "database" (` + onSubnet + "). Delete"},
		{"subnet", otherSubnet, onRouter + " of the router " + router},
		{"router", otherRouter, "of the port " + onSubnet},
		{"router", router, "naming it here would delete it"},
	} {
		s.inputs[c.input] = c.value
		assert.Regexp(t, c.input+": .*"+regexp.QuoteMeta(c.user), s.saved().Fail("up"))
		delete(s.inputs, c.input)
	}
	subnet := "urn:pulumi:" + s.stack.Name + "::test::openstackx:index:BastionStack$openstack:networking/subnet:Subnet::x-subnet"
	assert.Contains(t, s.saved().Fail("preview", "--replace", subnet), "x-subnet cannot be replaced: others depend on its subnet")
	refusal := s.stack.Fail("destroy", "--continue-on-error")
	for _, user := range []string{onSubnet, inGroup, onRouter} {
		assert.Contains(t, refusal, user)
	}
	assert.ElementsMatch(t, contents, s.project.Contents(t))
	assert.ElementsMatch(t, resources, s.stack.ResourceNames())

	lab.Do(t, neutron, "DELETE", "floatingips/"+address, nil)
	lab.Do(t, neutron, "DELETE", "ports/"+onSubnet, nil)
	s.inputs["cidr"] = "10.8.0.0/24"
	s.saved().Up()
	lab.Do(t, neutron, "DELETE", "ports/"+inGroup, nil)
	lab.Do(t, neutron, "PUT", "routers/"+router+"/remove_router_interface", lab.Object{"subnet_id": otherSubnet})
	s.stack.Destroy()
}
