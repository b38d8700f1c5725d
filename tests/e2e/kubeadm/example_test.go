package kubeadm

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/openstackx/pulumi-openstackx/tests/e2e/cli"
	"github.com/openstackx/pulumi-openstackx/tests/e2e/kubeadm/guests"
	"github.com/openstackx/pulumi-openstackx/tests/e2e/lab"
)

// Nothing boots here, so waiting is off, and no node is removed but with the whole cluster.
func TestTheExampleBehindABastion(t *testing.T) {
	t.Parallel()
	project := lab.NewProject(t)
	guests.Image(t, project, "Ubuntu 24.04", "ubuntu")
	key, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public())
	require.NoError(t, err)
	line := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
	stack := cli.Copy(t, project, "examples/kubeadm")
	stack.Must("config", "set-all", "--plaintext", "flavor="+guests.Flavor(t, project, 2, 4096, 20),
		"--plaintext", "myAddress=198.51.100.7", "--plaintext", "sshPublicKey="+line, "--plaintext", "waitForReady=false")
	assert.Len(t, stack.Preview().Ops(":Instance"), 6)
	stack.Up()

	outputs, servers, prefix := stack.Outputs(), guests.ServerIDs(t, project), stack.Name+"-cluster-"
	assert.Contains(t, outputs["kubeconfig"], "server: https://api.cluster.example.org:6443\n")
	assert.Len(t, lab.List(t, project.Network, "routers", "routers"), 1)
	founder := guests.StoredUserData(t, servers[prefix+"control-plane-1"])
	checkUserData(t, founder)
	assert.Contains(t, founder.Text, line)
	assert.Contains(t, founder.File("kubeadm.yaml"), "- api.cluster.example.org\n")
	assert.Contains(t, guests.StoredUserData(t, servers[prefix+"control-plane-2"]).File("kubeadm.yaml"), "kind: JoinConfiguration")
	worker := lab.List(t, project.Network, "ports?name="+prefix+"general-2", "ports")[0]
	assert.Equal(t, outputs.Object("nodeIps")["general-2"], worker.Objects("fixed_ips")[0]["ip_address"])
	assert.Len(t, worker["security_groups"], 2, "the nodes' and the bastion's")

	stack.ExpectUpgradeFrom("testdata/released-state.json")

	// The quota is spent, and yet covers a run that adds nothing.
	lab.Do(t, lab.Admin(t).Compute, "PUT", "os-quota-sets/"+project.ProjectID, lab.Object{"quota_set": lab.Object{"instances": 6}})
	stack.ExpectNoChanges()

	program, err := os.ReadFile(filepath.Join(stack.Dir, "Pulumi.yaml"))
	require.NoError(t, err)
	stack.WriteFile("Pulumi.yaml", strings.NewReplacer(
		"count: 2", "count: 4",
		"endpoint: api.cluster.example.org", "generation: 1\n      podCidr: 10.32.0.0/16\n      endpoint: "+outputs.Object("nodeIps").String("control-plane-1"),
	).Replace(string(program)))
	refusal := stack.Fail("up")
	assert.Contains(t, refusal, "belongs to the server "+servers[prefix+"control-plane-1"]+", and the endpoint must outlive every node")
	assert.Contains(t, refusal, "generation: nodes are replaced one at a time")
	assert.Contains(t, refusal, "quota: this adds 2 to the project's instances, but only 0 of 6 are free")
	assert.Contains(t, refusal, "podCidr: it was 10.244.0.0/16 when the cluster was made")

	stack.WriteFile("Pulumi.yaml", strings.Replace(string(program), "kubernetesVersion: 1.34.3", "drain: false\n      kubernetesVersion: 1.35.0", 1))
	assert.Contains(t, stack.Fail("up"), "kubernetesVersion: the cluster has 1.34.3, and changing this input upgrades nothing")
	assert.Equal(t, servers, guests.ServerIDs(t, project))

	stack.Destroy()
	assert.Equal(t, []string{"images: Ubuntu 24.04"}, project.Contents(t))
}
