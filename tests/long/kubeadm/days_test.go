package kubeadm

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

var controlPlane = []string{"k-control-plane-1", "k-control-plane-2", "k-control-plane-3"}

// running deploys the cluster, and returns kubectl and a check that it is still that cluster, with a node for each server.
func running(t *testing.T, c *kubeadmrig.Cluster) (kubectl func(...string) string, isWhole func()) {
	c.MustUp(c.Saved())
	kubectl = kubeadmrig.Kubectl(t, c.Stack.Outputs().String("kubeconfig"))
	identity := func() string { return kubectl("get", "namespace", "kube-system", "-o=jsonpath={.metadata.uid}") }
	founded := identity()
	return kubectl, func() {
		t.Helper()
		require.Equal(t, founded, identity())
		require.ElementsMatch(t, slices.Collect(maps.Keys(kubeadmrig.ServerIDs(t, c.Project))), kubeadmrig.Nodes(kubectl))
		require.ElementsMatch(t, controlPlane[:c.ControlPlane["count"].(int)], c.Guest(controlPlane[0]).EtcdMembers())
	}
}

// turns returns the steps that delete and make servers and their memberships, in order.
func turns(result cli.Result) (steps []string) {
	for _, change := range result.Changes {
		ofNode := strings.HasSuffix(change.Type, ":Instance") || strings.HasSuffix(change.Type, ":KubeadmNode")
		if verb, _, _ := strings.Cut(change.Op, "-"); ofNode && (verb == "delete" || verb == "create") {
			steps = append(steps, verb+" "+change.Name)
		}
	}
	return steps
}

func TestANewGenerationRollsOneNodeAtATimeUnderOrcBootstrap(t *testing.T) {
	lab.Need(t, "orc-manager", "pulumi-resource-kubernetes")
	c := kubeadmrig.NewCluster(t)
	orc := lab.Object{
		"cluster": lab.Object{
			"type": "pulumi:providers:kubernetes", "properties": lab.Object{"kubeconfig": "${k.kubeconfig}", "clusterIdentifier": "${k.clusterName}"},
		},
		"orc": lab.Object{
			"type": "openstackx:index:OrcBootstrap", "properties": lab.Object{"install": false}, "options": lab.Object{"providers": []string{"${cluster}"}},
		},
	}
	c.ControlPlane["count"], c.Beside = 3, orc
	assert.Equal(t, []string{"create"}, c.Saved().Preview().Ops(":OrcBootstrap"), "before the cluster exists")
	c.Beside = nil
	kubectl, isWhole := running(t, c)
	// No pod runs here, so ORC's controller is a process beside the cluster.
	kubectl("apply", "--server-side", "-f", lab.Path(".lab/tools/orc-manager/install.yaml"))
	kubectl("wait", "--for=condition=Established", "--timeout=5m", "customresourcedefinitions", "--all")
	manager := kubeadmrig.Tool(t, "orc-manager", "--metrics-bind-address=0", "--health-probe-bind-address=0")
	manager.Env = append(manager.Env, "KUBECONFIG="+c.Stack.WriteFile("kubeconfig", c.Stack.Outputs().String("kubeconfig")))
	require.NoError(t, manager.Start())
	t.Cleanup(func() { _, _ = manager.Process.Kill(), manager.Wait() })
	c.Beside = orc
	c.MustUp(c.Saved())
	secrets := func() string {
		return kubectl("get", "secrets", "--namespace=orc-system", "-o=jsonpath={.items[*].metadata.uid}")
	}
	credentials, before := secrets(), kubeadmrig.Servers(t, c.Project)
	require.NotEmpty(t, credentials)

	c.Inputs["image"], c.Inputs["generation"] = "second", 1
	for _, change := range c.Saved().Preview().Changes {
		assert.Regexp(t, ":(Instance|KubeadmNode)$", change.Type, "the preview")
	}
	var want []string
	for _, name := range append(slices.Clone(controlPlane), "k-main-1", "k-main-2") {
		want = append(want, "delete "+name+"-node", "delete "+name, "create "+name, "create "+name+"-node")
	}
	assert.Equal(t, want, turns(c.MustUp(c.Stack)))
	isWhole()
	for name, server := range kubeadmrig.Servers(t, c.Project) {
		assert.NotEqual(t, before[name].Object("image")["id"], server.Object("image")["id"], name)
	}
	assert.Equal(t, credentials, secrets())
	assert.NotContains(t, c.Stack.ExpectNoChanges().Output, "keep their earlier")

	c.Inputs["apiUrl"] = strings.Replace(c.APIURL, "127.0.0.1", "localhost", 1)
	for _, change := range c.Saved().Preview().Changes {
		assert.Equal(t, "update", change.Op, "another tunnel leads to the same cluster: %s", change.Name)
	}
	c.Stack.Destroy()
}

func TestAControlPlaneLosesANodeAndShrinks(t *testing.T) {
	c := kubeadmrig.NewCluster(t)
	c.ControlPlane["count"], c.Pool["count"], c.Inputs["drainTimeout"] = 3, 0, "2m"
	c.MachineUUID = "4c4c4544-0042-3510-8054-b4c04f4e3732"
	_, isWhole := running(t, c)

	lost := kubeadmrig.ServerIDs(t, c.Project)[controlPlane[0]]
	lab.Do(t, c.Project.Compute, "DELETE", "servers/"+lost, nil)
	for kubeadmrig.ServerIDs(t, c.Project)[controlPlane[0]] != "" {
		c.Follow()
	}
	c.Follow()
	result := c.Up(c.Stack, "--replace", c.ServerURN("control-plane-2"))
	require.Error(t, result.Err)
	assert.Contains(t, result.Output, "etcd would have no quorum without it, because these members do not respond: k-control-plane-1")

	c.MustUp(c.Stack, "--refresh")
	isWhole()
	assert.NotContains(t, c.Guest(controlPlane[0]).Read("etc/calls.log"), "kubeadm init")

	c.ControlPlane["count"] = 1
	assert.Equal(t, []string{
		"delete k-control-plane-3-node", "delete k-control-plane-3", "delete k-control-plane-2-node", "delete k-control-plane-2",
	}, turns(c.MustUp(c.Saved())))
	isWhole()

	assert.Contains(t, c.Stack.Fail("up", "--replace", c.ServerURN("control-plane-1")), "it is the only member of etcd")
	c.Inputs["generation"] = 1
	assert.Contains(t, c.Saved().Fail("preview"), "a control plane of fewer than three nodes does not survive that")
	isWhole()
}

func TestABadFirstDayAndAnUpgrade(t *testing.T) {
	c := kubeadmrig.NewCluster(t)
	admin, good := lab.Admin(t), c.ControlPlane["flavor"]
	// The lab's API server is 1.34.3 whatever is asked, as if `kubeadm upgrade` had run.
	c.Inputs["kubernetesVersion"], c.Pool["count"] = "1.34.2", 1
	c.ControlPlane["flavor"], c.ControlPlane["spread"] = c.Project.NewFlavor(t, 2, 2048, 20), "strict"
	for _, flavor := range lab.List(t, c.Project.Compute, "flavors", "flavors") {
		if flavor["name"] == c.ControlPlane["flavor"] {
			lab.Do(t, admin.Compute, "POST", "flavors/"+flavor.String("id")+"/os-extra_specs", lab.Object{"extra_specs": lab.Object{"resources:VGPU": "1"}})
		}
	}
	c.Saved().Fail("up")
	assert.Equal(t, "ERROR", kubeadmrig.Servers(t, c.Project)[controlPlane[0]]["status"])

	// No guest boots in this run.
	c.ControlPlane["flavor"], c.Inputs["readyTimeout"] = good, "2s"
	failure := c.Saved().Fail("up")
	servers := kubeadmrig.ServerIDs(t, c.Project)
	assert.Contains(t, failure, "did not start and will be replaced. Nova's reason: No valid host")
	assert.Contains(t, failure, "the node k-control-plane-1 did not come up in 2s: the API is not ready")
	assert.Contains(t, failure, "Nova has no console log for the server "+servers[controlPlane[0]])
	assert.Len(t, servers, 1)

	c.Inputs["readyTimeout"] = "5m"
	_, isWhole := running(t, c)
	isWhole()
	assert.Equal(t, servers[controlPlane[0]], kubeadmrig.ServerIDs(t, c.Project)[controlPlane[0]])
	assert.Equal(t, []any{"anti-affinity"}, lab.List(t, c.Project.Compute, "os-server-groups", "server_groups")[0]["policies"])

	c.Inputs["kubernetesVersion"] = "1.35.0"
	assert.Contains(t, c.Saved().Fail("preview"), "The API reports v1.34.3")
	c.Inputs["kubernetesVersion"] = "1.34.3"
	assert.Empty(t, turns(c.MustUp(c.Saved())))
	c.Inputs["kubernetesVersion"] = "1.34.2"
	assert.Contains(t, c.Saved().Fail("preview"), "the cluster runs 1.34.3")

	c.Inputs["kubernetesVersion"], c.Inputs["image"] = "1.34.3", "vanished"
	assert.Contains(t, c.Saved().ExpectNoChanges().Output, "adding or replacing a node would fail")
	c.Pool["count"] = 2
	assert.Contains(t, c.Saved().Fail("preview"), `image: image "vanished" not found`)
}

func TestAnEndpointThatIsAnAddress(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"floating", "private"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			c := kubeadmrig.NewCluster(t)
			delete(c.Inputs, "apiUrl")
			c.Inputs["waitForReady"], c.Inputs["drain"], c.Inputs["tags"], c.Pool["count"] = false, false, []string{"team"}, 1
			c.Inputs["endpoint"], c.Inputs["assignFloatingIp"] = "10.77.0.200", kind == "floating"
			if kind == "floating" {
				external := lab.List(t, c.Project.Network, "networks?name=PUBLICNET", "networks")[0]["id"]
				held := lab.Do(t, c.Project.Network, "POST", "floatingips", lab.Object{"floatingip": lab.Object{"floating_network_id": external}}).Object("floatingip")
				t.Cleanup(func() { lab.Do(t, c.Project.Network, "DELETE", "floatingips/"+held.String("id"), nil) })
				c.Inputs["endpoint"] = held["floating_ip_address"]
			}
			c.Beside["inside"] = lab.Object{"type": "pulumi:providers:openstackx", "properties": lab.Object{"password": "${k.kubeconfig}"}}
			c.Saved().Up()
			outputs := c.Stack.Outputs()
			assert.Equal(t, c.Inputs["endpoint"], outputs[map[string]string{"floating": "publicIp", "private": "privateIp"}[kind]])
			assert.Contains(t, outputs["kubeconfig"], "server: https://"+c.Inputs["endpoint"].(string)+":6443\n")
			assert.Len(t, lab.List(t, c.Project.Network, "floatingips", "floatingips"), map[string]int{"floating": 1}[kind])
			c.Stack.ExpectNoChanges()

			c.Pool["count"] = 0
			assert.Contains(t, c.Saved().Up().Output, "the cluster still lists k-main-1")
			assert.Equal(t, "inside", c.Stack.Destroy().Changes[0].Name, "what is made with the kubeconfig goes while the cluster is whole")
		})
	}
}
