package kubeadm

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestAClusterOnVolumesWithinItsQuota(t *testing.T) {
	t.Parallel()
	c := kubeadmrig.NewUnbooted(t)
	c.ControlPlane["flavor"], c.Pool["count"], c.Pool["bootVolumeSize"] = c.Project.NewFlavor(t, 2, 2048, 0), 1, 12
	setQuota := func(quota lab.Object) {
		lab.Do(t, lab.Admin(t).Volume, "PUT", "os-quota-sets/"+c.Project.ProjectID, lab.Object{"quota_set": quota})
	}
	setQuota(lab.Object{"volumes": 1, "gigabytes": 41})
	refusal := c.Saved().Fail("preview")
	assert.Contains(t, refusal, "quota: not enough volumes: 2 more needed, but only 1 of 1 are free")
	assert.Contains(t, refusal, "quota: not enough gigabytes: 42 GiB more needed, but only 41 of 41 are free")

	setQuota(lab.Object{"volumes": 2, "gigabytes": 42})
	c.Stack.Up()
	c.Stack.ExpectNoChanges()
	volumes := func() []lab.Object { return lab.List(t, c.Project.Volume, "volumes/detail", "volumes") }
	servers, sizes := kubeadmrig.ServerIDs(t, c.Project), map[string]int{}
	for _, volume := range volumes() {
		sizes[volume.Objects("attachments")[0].String("server_id")] = volume.Int("size")
	}
	assert.Equal(t, map[string]int{servers[controlPlane[0]]: 30, servers["k-main-1"]: 12}, sizes)

	c.Pool["count"] = 2
	assert.Contains(t, c.Saved().Fail("preview"), "quota: not enough gigabytes: 12 GiB more needed, but only 0 of 42 are free")

	// The lab's Nova has no console log for a server that boots no guest.
	c.Pool["count"], c.Inputs["waitForReady"], c.Inputs["readyTimeout"], c.Inputs["apiUrl"] = 1, true, "1s", c.ClosedURL()
	assert.Contains(t, c.Saved().Fail("up"), "Nova has no console log for the server "+servers[controlPlane[0]]+", so read /var/log/")

	c.Stack.Destroy()
	require.Eventually(t, func() bool { return len(volumes()) == 0 }, time.Minute, 200*time.Millisecond)
}

func TestARouterMayGetItsGatewayInTheSameRun(t *testing.T) {
	t.Parallel()
	c := kubeadmrig.NewUnbooted(t)
	router := lab.Do(t, c.Project.Network, "POST", "routers", lab.Object{"router": lab.Object{"name": "edge"}}).Object("router")
	t.Cleanup(func() { lab.Do(t, c.Project.Network, "DELETE", "routers/"+router.String("id"), nil) })
	delete(c.Inputs, "externalNetwork")
	c.Inputs["router"] = "edge"
	const refusal = "router: the router has no external gateway"
	assert.Contains(t, c.Saved().Fail("preview"), refusal)

	// A provider stands for the resource that gives the router its gateway, and whose output names it.
	c.Beside["gateway"] = lab.Object{"type": "pulumi:providers:openstackx", "properties": lab.Object{"region": "edge"}}
	c.Inputs["router"] = "${gateway.region}"
	assert.Equal(t, []string{"create"}, c.Saved().Preview().Ops(":Instance"))
	assert.Contains(t, c.Stack.Fail("up"), refusal, "the update checks again, and nothing has added a gateway")
}

func TestRangesAndNamesThatTheCloudAlreadyHasAreRefused(t *testing.T) {
	t.Parallel()
	c := kubeadmrig.NewUnbooted(t)
	c.Inputs["kubeletArgs"] = lab.Object{"cloud-provider": "external"}
	const unreachable = "load balancers on the nodes' subnet cannot reach NodePorts"
	assert.Contains(t, c.Saved().Up().Output, unreachable)
	c.Inputs["nodePortCidrs"] = []string{kubeadmrig.Cidr}
	assert.NotContains(t, c.Saved().Preview().Output, unreachable)

	router := lab.List(t, c.Project.Network, "routers", "routers")[0]
	outside := netip.MustParseAddr(router.Object("external_gateway_info").Objects("external_fixed_ips")[0].String("ip_address"))
	c.Inputs["router"], c.Inputs["podCidr"] = router["id"], netip.PrefixFrom(outside, 16).Masked().String()
	c.Saved()
	refusal := c.Stack.Sibling(lab.Unique("second")).Fail("preview")
	assert.Contains(t, refusal, `cidr: 10.77.0.0/24 overlaps the subnet "k-subnet"`)
	assert.Regexp(t, `podCidr: \S+ overlaps the (external network's range|router's external address)`, refusal)
	assert.Contains(t, refusal, `namePrefix: another cluster of the project is named "k"`)
}

func TestASavedPlanWithAnEndpointOnASubnetOfTheSameRun(t *testing.T) {
	t.Parallel()
	c := kubeadmrig.NewUnbooted(t)
	c.Beside["bastion"] = lab.Object{"type": "openstackx:index:BastionStack", "properties": lab.Object{
		"flavor": c.Pool["flavor"], "image": "first", "cidr": kubeadmrig.Cidr, "externalNetwork": "PUBLICNET",
		"allowedCidrs": []string{"198.51.100.7"}, "sshPublicKeys": []string{alice},
	}}
	delete(c.Inputs, "cidr")
	c.Inputs["subnet"], c.Inputs["endpoint"], c.Inputs["assignFloatingIp"] = "${bastion.subnetId}", "10.77.0.200", false
	c.Stack.Env = append(c.Stack.Env, "PULUMI_EXPERIMENTAL=true")
	c.Saved().Preview("--save-plan", "plan.json")
	c.Stack.Up("--plan", "plan.json")
	assert.Equal(t, "10.77.0.200", lab.List(t, c.Project.Network, "ports?name=k-api", "ports")[0].Objects("fixed_ips")[0]["ip_address"])
}
