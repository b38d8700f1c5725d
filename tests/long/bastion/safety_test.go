package bastion

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestAProtectedBastionLosesKeysAndKeepsItsAddress(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	revoked, kept, added, secret := newKey(t), newKey(t), newKey(t), newKey(t)
	var published atomic.Value
	github := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, published.Load()) }))
	defer github.Close()
	published.Store(revoked + "\n" + kept)
	g.options["protect"] = true
	t.Cleanup(func() { g.Must("state", "unprotect", "--all", "--yes") })
	ben := object{"name": "ben", "githubUser": "ben", "sudo": true}
	g.set(object{"githubUrl": github.URL, "createKeyPair": true, "users": list{ben, object{"name": "cy", "sshPublicKeys": list{object{"fn::secret": secret}}}}}).Up()
	first := g.Outputs()

	published.Store(kept + "\n" + added)
	drift := g.ExpectDrift()
	for _, want := range []string{"Removes a key of ben", "ends everybody's sessions", "change `hostKeyGeneration`", "do not log in yet"} {
		assert.Contains(t, drift, want)
	}
	g.Up()
	assert.Contains(t, g.userData(), kept)
	assert.NotContains(t, g.userData(), revoked)
	assert.NotContains(t, g.userData(), added)
	published.Store("<html>an outage</html>")
	assert.Contains(t, g.ExpectNoChanges().Output, "the keys fetched earlier stay in use")

	// A secret key stays one while a targeted run leaves it on the server.
	published.Store(kept)
	targeted := g.set(object{"users": list{ben}}).Up("--target", "**::gate-server", "--target", "**::gate", "--diff")
	assert.Contains(t, targeted.Output, "the server keeps its accounts and keys")
	assert.Contains(t, targeted.Output, "it lacks the change that removes cy")
	assert.NotContains(t, targeted.Output+g.State(), strings.Fields(secret)[1])

	// The last GitHub user and the key pair's key go too.
	g.set(object{"users": nil, "sshPublicKeys": list{newKey(t)}}).Up()
	assert.NotContains(t, g.userData(), kept)
	assert.Equal(t, first["knownHosts"], g.Outputs()["knownHosts"])

	running := g.servers()
	assert.Contains(t, g.Fail("destroy"), "protect")
	assert.Contains(t, g.set(object{"hostKeyGeneration": 1}).Fail("up"), "marked for protection")
	assert.Equal(t, running, g.servers())
}

func TestChangesByHandFailTheDriftCheck(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	open := create(t, g.cloud, "security_group", object{"name": "open"})
	g.set(nil).Up()
	outputs := g.Outputs()
	server := "servers/" + outputs.String("serverId")
	lab.Do(t, g.cloud.Compute, "POST", server+"/action", object{"os-stop": nil})
	require.Eventually(t, func() bool { return g.serving()["status"] == "SHUTOFF" }, time.Minute, time.Second)
	port := lab.Do(t, g.cloud.Network, "POST", "ports", object{"port": object{"network_id": outputs["networkId"], "security_groups": list{open}}}).Object("port").String("id")
	t.Cleanup(func() { lab.Do(t, g.cloud.Network, "DELETE", "ports/"+port, nil) })

	assert.Contains(t, g.As(g.cloud.NewUser(t, "reader")).ExpectDrift(), "its server is SHUTOFF")
	lab.Do(t, g.cloud.Compute, "POST", server+"/os-interface", object{"interfaceAttachment": object{"port_id": port}})
	output := g.UpUnmet("--refresh").Output
	assert.Equal(t, list{outputs["serverId"], "ACTIVE"}, list{g.serving()["id"], g.serving()["status"]})
	assert.NotContains(t, output, "SHUTOFF")
	assert.Contains(t, output, "openstack server remove port "+outputs.String("serverId")+" "+port)
	assert.Contains(t, g.ExpectDrift(), "allowedCidrs does not guard")

	lab.Do(t, g.cloud.Network, "PUT", "ports/"+port, object{"port": object{"security_groups": list{outputs["securityGroupId"]}}})
	g.ExpectNoChanges()
	lab.Do(t, g.cloud.Compute, "DELETE", server+"/os-interface/"+port, nil)
	require.Eventually(t, func() bool {
		return lab.Do(t, g.cloud.Network, "GET", "ports/"+port, nil).Object("port").String("device_id") == ""
	}, time.Minute, time.Second)
}

func TestABastionStaysOutOfAnotherProject(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	g.set(nil).Up()
	other := projectWithImage(t)
	here, there, state := g.cloud.Contents(t), other.Contents(t), g.Must("stack", "export").Stdout
	const refusal = "was created in the project with ID"
	g.set(object{"generation": 1})
	for _, command := range []string{"up", "destroy", "refresh"} {
		assert.Contains(t, g.As(other).Fail(command), refusal, command)
	}
	assert.Contains(t, g.Fail("up"), "the stack's state has lost them")
	assert.ElementsMatch(t, here, g.cloud.Contents(t))
	assert.ElementsMatch(t, there, other.Contents(t))
	g.Must("stack", "import", "--file", g.WriteFile("state.json", state))
}
