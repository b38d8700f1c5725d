package kubeadmrig

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// A Cluster is a stack with one KubeadmCluster named k, whose servers a fleet boots.
type Cluster struct {
	*Fleet
	Project *lab.Cloud
	Stack   *cli.Stack
	// Inputs may be changed between runs. ControlPlane and Pool, which is named main, are parts of them.
	Inputs, ControlPlane, Pool lab.Object
	// Beside are other resources of the program.
	Beside lab.Object
}

// NewCluster prepares a cluster of one control-plane node and two workers, in a project of its own.
func NewCluster(t *testing.T) *Cluster {
	project := lab.NewProject(t)
	flavor := project.NewFlavor(t, 2, 2048, 20)
	Image(t, project, "first", "ubuntu")
	Image(t, project, "second", "debian")
	c := &Cluster{
		Fleet: New(t, project), Project: project, Stack: cli.YAML(t, project, ""), Beside: lab.Object{},
		ControlPlane: lab.Object{"count": 1, "flavor": flavor}, Pool: lab.Object{"name": "main", "count": 2, "flavor": flavor},
	}
	c.Inputs = lab.Object{
		"kubernetesVersion": Version, "image": "first", "controlPlane": c.ControlPlane, "workers": []lab.Object{c.Pool},
		"namePrefix": "k", "cidr": Cidr, "externalNetwork": "PUBLICNET", "allowedCidrs": []string{"198.51.100.0/24"},
		"cni": "flannel", "podCidr": "10.32.0.0/16",
		"apiUrl": c.APIURL, "cniManifest": c.Downloads + "/cni.yaml", "packageRepository": c.Downloads, "readyTimeout": "5m",
	}
	return c
}

// NewUnbooted is [NewCluster] with no workers, for tests that boot nothing. So waiting and draining are off.
func NewUnbooted(t *testing.T) *Cluster {
	c := NewCluster(t)
	c.Inputs["waitForReady"], c.Inputs["drain"], c.Pool["count"] = false, false, 0
	return c
}

// Saved writes the program, and returns the stack.
func (c *Cluster) Saved() *cli.Stack {
	resources := lab.Object{"k": lab.Object{"type": "openstackx:index:KubeadmCluster", "properties": c.Inputs}}
	for name, resource := range c.Beside {
		resources[name] = resource
	}
	text, err := json.Marshal(resources)
	require.NoError(c.t, err)
	c.Stack.Program("resources: " + string(text) + `
outputs:
  kubeconfig: ${k.kubeconfig}
  url: ${k.url}
  publicIp: ${k.publicIp}
  privateIp: ${k.privateIp}
  serverIds: ${k.serverIds}
`)
	return c.Stack
}

// ServerURN returns that of a node's server, such as main-1's.
func (c *Cluster) ServerURN(key string) string {
	return "urn:pulumi:" + c.Stack.Name + "::test::openstackx:index:KubeadmCluster$openstack:compute/instance:Instance::k-" + key
}

// RunPods puts pods on a node, of which a budget protects the first, and one named daemon is a DaemonSet's.
// They end the moment that they are deleted.
func (c *Cluster) RunPods(kubectl func(...string) string, node string, names ...string) {
	items := []lab.Object{{
		"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": lab.Object{"name": names[0]},
		"spec": lab.Object{"minAvailable": 1, "selector": lab.Object{"matchLabels": lab.Object{"app": names[0]}}},
	}}
	for _, name := range names {
		metadata := lab.Object{"name": name, "labels": lab.Object{"app": name}}
		if name == "daemon" {
			metadata["ownerReferences"] = []lab.Object{{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": name, "uid": name, "controller": true}}
		}
		items = append(items, lab.Object{"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": lab.Object{
			"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": []lab.Object{{"name": name, "image": name}},
		}})
	}
	list, err := json.Marshal(lab.Object{"apiVersion": "v1", "kind": "List", "items": items})
	require.NoError(c.t, err)
	kubectl("create", "--validate=false", "-f", c.Stack.WriteFile("pods.json", string(list)))
	kubectl("patch", "pod", names[0], "--subresource=status", "-p", `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`)
}

// Pods returns the names of the pods that kubectl lists.
func Pods(kubectl func(...string) string) []string {
	return strings.Fields(kubectl("get", "pods", "-o=jsonpath={.items[*].metadata.name}"))
}

// Nodes returns the names of the nodes that kubectl lists.
func Nodes(kubectl func(...string) string) []string {
	return strings.Fields(kubectl("get", "nodes", "-o=jsonpath={.items[*].metadata.name}"))
}
