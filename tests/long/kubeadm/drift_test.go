package kubeadm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/openstackx/pulumi-openstackx/tests/support/kubeadmrig"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

const (
	alice = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHm58lAkYUBUUrFfv77WGYTw1DaXUQIyfxkTMnmMU7QE"
	bob   = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIH5fj6YLP+KQMhskahoUSgApsknNPRg0TmZ3xcTN2Pyq"
	carol = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"
)

func hasRootOn(t *testing.T, key, nodes string) string {
	parsed, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key))
	require.NoError(t, err)
	return ssh.FingerprintSHA256(parsed) + " has been removed, revoked or restricted, but still has root on " + nodes + "."
}

// forget takes a child, and what depends on it, out of the state.
func forget(c *kubeadmrig.Cluster, name string) {
	for _, resource := range c.Stack.Resources() {
		if urn := resource.String("urn"); strings.HasSuffix(urn, "::"+name) {
			c.Stack.Must("state", "delete", "--yes", "--target-dependents", urn)
		}
	}
}

func TestARemovedOrRevokedKeyFailsTheRunUntilItsNodesAreReplaced(t *testing.T) {
	t.Parallel()
	var published atomic.Value
	published.Store(alice + "\n" + carol)
	github := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, published.Load()) }))
	defer github.Close()
	c := kubeadmrig.NewUnbooted(t)
	c.Pool["count"] = 1
	c.Inputs["sshPublicKeys"], c.Inputs["githubUsers"], c.Inputs["githubUrl"] = []string{bob}, []string{"alice"}, github.URL
	c.Saved().Up()
	before := kubeadmrig.ServerIDs(t, c.Project)

	published.Store(alice)
	delete(c.Inputs, "sshPublicKeys")
	c.Pool["count"], c.Pool["blockMetadata"] = 2, false
	result := c.Saved().UpUnmet()
	assert.Contains(t, result.Output, hasRootOn(t, bob, "control-plane-1, main-1"))
	assert.Contains(t, result.Output, hasRootOn(t, carol, "control-plane-1, main-1"))
	assert.Equal(t, []string{"create"}, result.Ops(":Instance"))
	servers := kubeadmrig.ServerIDs(t, c.Project)
	assert.Subset(t, servers, before)
	added := kubeadmrig.StoredUserData(t, servers["k-main-2"])
	assert.Contains(t, added.Text, alice)
	assert.NotContains(t, added.Text, bob)
	assert.NotContains(t, added.Text, carol)
	assert.Empty(t, added.Bootcmd, "its pool has blockMetadata: false")
	assert.Contains(t, c.Stack.ExpectDrift(), hasRootOn(t, carol, "control-plane-1, main-1"))

	assert.Contains(t, c.Stack.UpUnmet("--replace", c.ServerURN("main-1")).Output, hasRootOn(t, bob, "control-plane-1"))

	// Release 0.1.0 recorded no keys. The workers have today's, so only the first node is in doubt.
	state := strings.ReplaceAll(c.Stack.Must("stack", "export").Stdout, "keysOf", "forgotten")
	c.Stack.Must("stack", "import", "--file", c.Stack.WriteFile("older.json", state))
	c.Inputs["kubeletArgs"] = lab.Object{"max-pods": "50"}
	assert.Contains(t, c.Saved().UpUnmet().Output, "a removed SSH key may still have root on control-plane-1:")

	c.Inputs["allowStaleKeys"] = true
	c.Saved().Up()
	c.Stack.ExpectNoChanges()
}

func act(t *testing.T, c *kubeadmrig.Cluster, serverID, action string) {
	lab.Do(t, c.Project.Compute, "POST", "servers/"+serverID+"/action", lab.Object{action: nil})
}

func TestAStoppedNodeAndAnOpenPortFailTheRun(t *testing.T) {
	t.Parallel()
	c := kubeadmrig.NewUnbooted(t)
	c.Saved().Up()
	id := kubeadmrig.ServerIDs(t, c.Project)[controlPlane[0]]
	await := func(status string) {
		require.Eventually(t, func() bool { return kubeadmrig.Servers(t, c.Project)[controlPlane[0]]["status"] == status }, time.Minute, time.Second)
	}
	own := lab.List(t, c.Project.Network, "ports?name="+controlPlane[0], "ports")[0]
	port := lab.Do(t, c.Project.Network, "POST", "ports", lab.Object{"port": lab.Object{"network_id": own["network_id"]}}).Object("port").String("id")
	t.Cleanup(func() { lab.Do(t, lab.Admin(t).Network, "DELETE", "ports/"+port, nil) })
	lab.Do(t, c.Project.Compute, "POST", "servers/"+id+"/os-interface", lab.Object{"interfaceAttachment": lab.Object{"port_id": port}})
	act(t, c, id, "os-stop")
	await("SHUTOFF")
	for _, output := range []string{c.Stack.ExpectDrift(), c.Stack.UpUnmet().Output} {
		assert.Contains(t, output, "the node control-plane-1 is down: its server is SHUTOFF; run `openstack server start "+id)
		assert.Contains(t, output, "the port "+port+" was attached outside Pulumi, and has security groups that the program does not list")
	}

	act(t, c, id, "os-start")
	await("ACTIVE")
	lab.Do(t, c.Project.Network, "PUT", "ports/"+port, lab.Object{"port": lab.Object{"security_groups": []string{}}})
	c.Stack.Up("--refresh")
	assert.Equal(t, id, kubeadmrig.ServerIDs(t, c.Project)[controlPlane[0]])
}

func TestTheCAsAndTheServersSurviveAFailedDestroyAndAnotherProject(t *testing.T) {
	t.Parallel()
	c := kubeadmrig.NewUnbooted(t)
	c.Saved().Up()
	servers := kubeadmrig.ServerIDs(t, c.Project)
	identity := func() string {
		return regexp.MustCompile(`certificate-authority-data: \S+`).FindString(c.Stack.Outputs().String("kubeconfig"))
	}
	before := identity()
	require.NotEmpty(t, before)

	act(t, c, servers[controlPlane[0]], "lock")
	c.Stack.Fail("destroy", "--continue-on-error")
	act(t, c, servers[controlPlane[0]], "unlock")
	c.Stack.Up()
	assert.Equal(t, before, identity())

	state, stranger := c.Stack.Must("stack", "export").Stdout, c.Stack.As(lab.NewProject(t))
	resources := c.Stack.ResourceNames()
	assert.Contains(t, stranger.Fail("destroy", "--continue-on-error"), "but the credentials are now for")
	assert.ElementsMatch(t, resources, c.Stack.ResourceNames())
	stranger.Fail("refresh")
	assert.Contains(t, c.Stack.Fail("up"), "the cluster has servers that the stack's state lacks, and this update would create them again: "+controlPlane[0])
	assert.Equal(t, servers, kubeadmrig.ServerIDs(t, c.Project))
	c.Stack.Must("stack", "import", "--file", c.Stack.WriteFile("earlier.json", state))
	c.Stack.ExpectNoChanges()
}
