package guests

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/e2e/cli"
	"github.com/openstackx/pulumi-openstackx/tests/e2e/lab"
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
	flavor := Flavor(t, project, 2, 2048, 20)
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

// Nodes returns the names of the nodes that kubectl lists.
func Nodes(kubectl func(...string) string) []string {
	return strings.Fields(kubectl("get", "nodes", "-o=jsonpath={.items[*].metadata.name}"))
}
