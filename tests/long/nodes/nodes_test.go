package nodes

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestARealControlPlaneComesUpAndARealWorkerJoinsAndLeaves(t *testing.T) {
	cluster := kubeadmrig.NewCluster(t)
	guests := newMachines(t, cluster.Project)
	// The guest's own loopback serves the manifest, and no image.
	const registry = "127.0.0.1:5000"
	delete(cluster.Inputs, "packageRepository")
	delete(cluster.Inputs, "workers")
	for name, value := range (lab.Object{
		"preparedImage": true, "imageRepository": registry, "kubeVipImage": registry + "/kube-vip:1", "podCidr": "10.244.0.0/16",
		"cniManifest": "http://" + registry + "/cni.yaml", "apiUrl": "https://" + guests.api, "readyTimeout": "30m",
	}) {
		cluster.Inputs[name] = value
	}
	started := time.Now()
	guests.up(cluster.Saved())
	t.Logf("the control plane was ready after %s", time.Since(started).Round(time.Second))

	kubectl := kubeadmrig.Kubectl(t, cluster.Stack.Outputs().String("kubeconfig"))
	nodes := func() []string {
		const columns = `{.metadata.name} {.status.conditions[?(@.type=="Ready")].status} {.status.nodeInfo.systemUUID}`
		return strings.Split(strings.TrimSpace(kubectl("get", "nodes", "--output", `jsonpath={range .items[*]}`+columns+`{"\n"}{end}`)), "\n")
	}
	ready := func() (want []string) {
		for name, id := range kubeadmrig.ServerIDs(t, cluster.Project) {
			want = append(want, name+" True "+id)
		}
		return want
	}
	require.Len(t, ready(), 1)
	assert.Equal(t, ready(), nodes())
	assert.Contains(t, kubectl("get", "nodes", "--output", "jsonpath={.items[0].status.nodeInfo.containerRuntimeVersion}"), "containerd://")
	assert.NotContains(t, kubectl("get", "nodes", "--output", "jsonpath={.items[0].spec.taints}"), "control-plane", "there is no worker to run pods")

	started = time.Now()
	cluster.Pool["count"], cluster.Inputs["workers"] = 1, []lab.Object{cluster.Pool}
	assert.Equal(t, []string{"create"}, guests.up(cluster.Saved()).Ops(":Instance"))
	t.Logf("the worker was ready after %s", time.Since(started).Round(time.Second))
	require.Len(t, ready(), 2)
	assert.ElementsMatch(t, ready(), nodes())
	for id := range guests.folders {
		assert.Eventually(t, func() bool { return strings.Contains(guests.console(id), "openstackx: finished") }, 5*time.Minute, time.Second)
		t.Log(reported.FindAllString(guests.console(id), -1))
	}

	kubectl("run", "workload", "--image", registry+"/kube-vip:1", "--overrides", `{"spec": {"nodeName": "k-main-1"}}`,
		"--command", "--", "sh", "-c", "trap exit TERM; sleep 9999 & wait")
	kubectl("wait", "pod/workload", "--for", "condition=Ready", "--timeout", "10m")

	cluster.Pool["count"] = 0
	assert.Equal(t, []string{"delete"}, guests.up(cluster.Saved()).Ops(":Instance"))
	assert.Equal(t, ready(), nodes())
	assert.Empty(t, kubectl("get", "pods", "--output", "name"), "the worker was drained")
}
