package kubeadm

import (
	"crypto/ed25519"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// releasedFlavor makes a flavor like the one in the released state, whose name and ID differ in form from
// those of [lab.Cloud.NewFlavor].
func releasedFlavor(t *testing.T, project *lab.Cloud) string {
	nova, name := lab.Admin(t).Compute, lab.Unique("node")
	fields := lab.Object{"name": name, "vcpus": 2, "ram": 4096, "disk": 20, "os-flavor-access:is_public": false}
	id := lab.Do(t, nova, "POST", "flavors", lab.Object{"flavor": fields}).Object("flavor").String("id")
	t.Cleanup(func() { lab.Do(t, nova, "DELETE", "flavors/"+id, nil) })
	lab.Do(t, nova, "POST", "flavors/"+id+"/action", lab.Object{"addTenantAccess": lab.Object{"tenant": project.ProjectID}})
	return name
}

// Nothing boots here, so waiting is off, and no node is removed but with the whole cluster.
func TestTheExampleBehindABastion(t *testing.T) {
	t.Parallel()
	project := lab.NewProject(t)
	kubeadmrig.Image(t, project, "Ubuntu 24.04", "ubuntu")
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public())
	require.NoError(t, err)
	line := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
	stack := cli.Copy(t, project, "examples/kubeadm")
	stack.Adapt("Pulumi.yaml", "SCS-2V-4-20s", releasedFlavor(t, project), "outputs:", "      waitForReady: false\noutputs:")
	stack.Must("config", "set-all", "--plaintext", "myAddress=198.51.100.7", "--plaintext", "sshPublicKey="+line)
	preview := stack.Preview("--diff", "--show-secrets")
	assert.Equal(t, slices.Repeat([]string{"create"}, 6), preview.Ops(":Instance"))
	assert.NotContains(t, preview.Output, "example.org", "no placeholder is a default")
	// The released state has this name.
	stack.Adapt("Pulumi.yaml", "outputs:", "      endpoint: api.cluster.example.org\noutputs:")
	stack.Up()

	outputs, servers, prefix := stack.Outputs(), kubeadmrig.ServerIDs(t, project), stack.Name+"-cluster-"
	assert.Contains(t, outputs["kubeconfig"], "server: https://api.cluster.example.org:6443\n")
	assert.Len(t, lab.List(t, project.Network, "routers", "routers"), 1)
	founder := kubeadmrig.StoredUserData(t, servers[prefix+"control-plane-1"])
	checkUserData(t, founder)
	assert.Contains(t, founder.Text, line)
	assert.Contains(t, founder.File("kubeadm.yaml"), "- api.cluster.example.org\n")
	assert.Contains(t, kubeadmrig.StoredUserData(t, servers[prefix+"control-plane-2"]).File("kubeadm.yaml"), "kind: JoinConfiguration")
	worker := lab.List(t, project.Network, "ports?name="+prefix+"general-2", "ports")[0]
	assert.Equal(t, outputs.Object("nodeIps")["general-2"], worker.Objects("fixed_ips")[0]["ip_address"])
	assert.Len(t, worker["security_groups"], 2, "the nodes' and the bastion's")
	tunnel := lab.List(t, project.Network, "security-group-rules?project_id="+project.ProjectID+"&port_range_min=22&remote_ip_prefix=198.51.100.7/32", "security_group_rules")[0].String("security_group_id")
	assert.Len(t, lab.List(t, project.Network, "security-group-rules?project_id="+project.ProjectID+"&port_range_min=6443&remote_group_id="+tunnel, "security_group_rules"), 1)

	stack.ExpectUpgradeFrom("testdata/released-state.json")
	stack.ExpectSettled()

	stack.Destroy()
	assert.Equal(t, []string{"images: Ubuntu 24.04"}, project.Contents(t))
}
