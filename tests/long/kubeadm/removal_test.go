package kubeadm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestADrainIsNeverSkippedAndRespectsBudgets(t *testing.T) {
	c := kubeadmrig.NewCluster(t)
	c.Inputs["drain"], c.Inputs["drainTimeout"] = false, "10s"
	kubectl, isWhole := running(t, c)
	c.Stack.ExpectNoChanges()
	c.Stack.Must("refresh", "--expect-no-changes")
	servers := kubeadmrig.ServerIDs(t, c.Project)

	c.Inputs["drain"], c.Pool["count"], c.Pool["generation"] = true, 1, 1
	assert.Contains(t, c.Saved().Fail("up"), "drain: drain is turned on in the same update that removes main-1, main-2, so no drain")
	c.Pool["count"], c.Pool["generation"] = 2, 0
	assert.Empty(t, turns(c.MustUp(c.Saved())))

	c.RunPods(kubectl, "k-main-2", "database", "cache", "daemon")
	c.Pool["count"] = 1
	refusal := c.Saved().Fail("up")
	assert.Contains(t, refusal, "cannot remove the node k-main-2: it was not drained in 10s")
	assert.Contains(t, refusal, "default/database: Cannot evict pod as it would violate the pod's disruption budget")
	assert.Equal(t, []string{"daemon", "database"}, kubeadmrig.Pods(kubectl))
	assert.Equal(t, servers, kubeadmrig.ServerIDs(t, c.Project))
	assert.Equal(t, "true", kubectl("get", "node", "k-main-2", "-o=jsonpath={.spec.unschedulable}"))

	kubectl("delete", "poddisruptionbudget", "database")
	c.Inputs["drain"], c.Inputs["readyTimeout"] = false, "10s"
	c.MustUp(c.Saved())
	assert.Equal(t, []string{"daemon"}, kubeadmrig.Pods(kubectl))
	isWhole()

	// Undrained, the old Node stays, and is Ready. No guest boots in this run.
	assert.Contains(t, c.Stack.Fail("up", "--replace", c.ServerURN("main-1")), "the Node with its name belongs to an earlier server")
	// A refresh does not make it count as joined, and it still takes new inputs.
	c.Inputs["drain"] = true
	c.Stack.Must("refresh")
	assert.Contains(t, c.Stack.Fail("up"), "the Node with its name belongs to an earlier server")
	c.Saved().Fail("up")
	assert.Equal(t, "true", kubeadmrig.Servers(t, c.Project)["k-main-1"].Object("metadata")["openstackx_drain"])
	kubectl("delete", "node", "k-main-1")
	c.Inputs["readyTimeout"] = "5m"
	c.MustUp(c.Saved())
	isWhole()
}

func TestAFailedGrowthIsNotUndoneAtEtcdsCostAndTheFirstNodeIsReplaced(t *testing.T) {
	c := kubeadmrig.NewCluster(t)
	c.Pool["count"] = 0
	_, isWhole := running(t, c)
	first := controlPlane[0]
	founders := kubeadmrig.StoredUserData(t, kubeadmrig.ServerIDs(t, c.Project)[first])

	// The tunnel is closed, so the update never sees the second node, which joins all the same.
	c.ControlPlane["count"], c.Inputs["apiUrl"], c.Inputs["readyTimeout"] = 3, c.ClosedURL(), "2s"
	assert.Contains(t, c.Saved().Fail("up"), "the node k-control-plane-2 did not come up in 2s: the API is not ready")
	c.Follow()
	require.NoError(t, c.Guest(controlPlane[1]).Booted())
	require.Len(t, c.Guest(first).EtcdMembers(), 2)
	c.ControlPlane["count"], c.Inputs["apiUrl"], c.Inputs["readyTimeout"] = 1, c.APIURL, "5m"
	assert.Contains(t, c.Saved().Fail("up"), "controlPlane: the update that created control-plane-2 did not finish")
	c.ControlPlane["count"] = 3
	c.MustUp(c.Saved())
	isWhole()

	want := []string{"delete " + first + "-node", "delete " + first, "create " + first, "create " + first + "-node"}
	assert.Equal(t, want, turns(c.MustUp(c.Stack, "--replace", c.ServerURN("control-plane-1"))))
	isWhole()
	assert.NotContains(t, c.Guest(first).Read("etc/calls.log"), "kubeadm init")

	// `openstack server rebuild` would run the founder's own user data again.
	rebuilt := c.Boot("rebuilt", "", founders, nil)
	require.Error(t, rebuilt.Booted())
	assert.Contains(t, rebuilt.Console(), "openstackx: FAILED: the API's address is in use, so this server would start a second cluster")
	assert.NotContains(t, rebuilt.Read("etc/calls.log"), "kubeadm init")
}

// Nothing boots here, so waiting and draining are off.
func TestChangesThatARunningClusterRefuses(t *testing.T) {
	t.Parallel()
	c := kubeadmrig.NewCluster(t)
	c.Inputs["waitForReady"], c.Inputs["drain"] = false, false
	c.Saved().Up()
	servers := kubeadmrig.ServerIDs(t, c.Project)

	// The quota is spent, and yet covers a run that adds nothing.
	lab.Do(t, lab.Admin(t).Compute, "PUT", "os-quota-sets/"+c.Project.ProjectID, lab.Object{"quota_set": lab.Object{"instances": 3}})
	c.Stack.ExpectNoChanges()

	c.Inputs["kubernetesVersion"] = "1.35.0"
	assert.Contains(t, c.Saved().Fail("up"), "kubernetesVersion: the cluster runs 1.34.3, and changing this input does not upgrade it")

	port := lab.List(t, c.Project.Network, "ports?name="+controlPlane[0], "ports")[0]
	c.Inputs["kubernetesVersion"], c.Inputs["generation"], c.Inputs["podCidr"], c.Pool["count"] = kubeadmrig.Version, 1, "10.33.0.0/16", 4
	c.Inputs["subnet"], c.Inputs["endpoint"] = port.Objects("fixed_ips")[0]["subnet_id"], port.Objects("fixed_ips")[0]["ip_address"]
	delete(c.Inputs, "cidr")
	refusal := c.Saved().Fail("up")
	assert.Contains(t, refusal, "belongs to the server "+servers[controlPlane[0]]+", and the endpoint must outlive every node")
	assert.Contains(t, refusal, "generation: nodes are replaced one at a time")
	assert.Contains(t, refusal, "quota: not enough instances: 2 more needed, but only 0 of 3 are free")
	assert.Contains(t, refusal, "podCidr: it was 10.32.0.0/16 when the cluster was created")
	assert.Equal(t, servers, kubeadmrig.ServerIDs(t, c.Project))
}

const localVolume = `apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  local: {path: /data}
  claimRef: {namespace: shop, name: database}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [k-main-1]}]}]}}
`

func TestLocalDataKeepsItsNodeAndTheLastWorkerLeavesASchedulableControlPlane(t *testing.T) {
	c := kubeadmrig.NewCluster(t)
	c.Pool["count"], c.Inputs["cni"], c.Inputs["cniManifest"] = 1, "calico", c.Downloads+"/calico.yaml"
	kubectl, isWhole := running(t, c)
	assert.Equal(t, "kubernetes-internal-ip autodetect", kubectl("get", "podtemplate", "cni", "-o=jsonpath={..env[*].value}"))
	first := func() string {
		return kubectl("get", "node", controlPlane[0], "-o=jsonpath={.spec.taints}{.metadata.labels}")
	}
	const taint, label = `"key":"node-role.kubernetes.io/control-plane"`, "exclude-from-external-load-balancers"
	assert.Contains(t, first(), taint)

	kubectl("create", "--validate=false", "-f", c.Stack.WriteFile("volume.yaml", localVolume))
	const refusal = "its disk holds the data of the claim shop/database (volume disk)"
	assert.Contains(t, c.Stack.Fail("up", "--replace", c.ServerURN("main-1")), "nothing was changed: "+refusal)
	c.Pool["generation"] = 1
	assert.Contains(t, c.Saved().Fail("preview"), "main-1 would be deleted, and "+refusal)
	c.Pool["count"] = 0
	assert.Contains(t, c.Saved().Fail("up"), "main-1 would be deleted, and "+refusal)
	assert.Empty(t, kubectl("get", "node", "k-main-1", "-o=jsonpath={.spec.unschedulable}"))

	c.Inputs["deleteLocalData"] = true
	assert.Equal(t, []string{"delete k-main-1-node", "delete k-main-1"}, turns(c.MustUp(c.Saved())))
	isWhole()
	assert.NotContains(t, first(), taint)
	assert.NotContains(t, first(), label)
	c.ControlPlane["schedulable"] = false
	c.MustUp(c.Saved())
	assert.Contains(t, first(), taint)
	assert.Contains(t, first(), label)
}

func TestServersOfAnInterruptedGrowthLeaveProperlyAndNewAPIServersGetTodaysFlags(t *testing.T) {
	c := kubeadmrig.NewCluster(t)
	c.Pool["count"] = 0
	kubectl, isWhole := running(t, c)
	assert.NotContains(t, kubectl("get", "node", controlPlane[0], "-o=jsonpath={.spec.taints}"), "control-plane")

	// The tunnel is closed, so the update never sees the new nodes, which join all the same.
	c.ControlPlane["count"], c.ControlPlane["schedulable"], c.Pool["count"] = 3, true, 1
	c.Inputs["apiUrl"], c.Inputs["readyTimeout"] = c.ClosedURL(), "2s"
	c.Saved().Fail("up", "--continue-on-error")
	c.Follow()
	require.NoError(t, c.Guest("k-main-1").Booted())
	require.NoError(t, c.Guest(controlPlane[1]).Booted())
	c.RunPods(kubectl, "k-main-1", "daemon", "web")
	c.Inputs["apiUrl"], c.Inputs["readyTimeout"] = c.APIURL, "5m"
	assert.Contains(t, c.Saved().Fail("preview", "--replace", c.ServerURN("control-plane-2")), "would be deleted without leaving the cluster")
	c.Pool["count"] = 0
	assert.Contains(t, c.Saved().Fail("up"), "workers: the update that created main-1 did not finish, so it would be deleted without a drain")

	// A kill would have left them out of the state.
	stray := kubeadmrig.ServerIDs(t, c.Project)[controlPlane[1]]
	forget(c, "k-main-1")
	forget(c, controlPlane[1])
	c.Inputs["apiServerArgs"] = lab.Object{"oidc-issuer-url": c.ClosedURL(), "oidc-client-id": "kubernetes"}
	result := c.Up(c.Saved())
	require.EqualError(t, result.Err, "exit status 10", result.Output)
	assert.Contains(t, result.Output, "the API server on control-plane-1 keeps its earlier apiServerArgs")
	require.NoError(t, c.Guest(controlPlane[1]).Booted())
	isWhole()
	assert.NotEqual(t, stray, kubeadmrig.ServerIDs(t, c.Project)[controlPlane[1]])
	assert.Equal(t, []string{"daemon"}, kubeadmrig.Pods(kubectl))
	assert.Contains(t, c.Guest(controlPlane[1]).Read("etc/kubernetes/manifests/kube-apiserver.yaml"), "--oidc-client-id=kubernetes")
}
