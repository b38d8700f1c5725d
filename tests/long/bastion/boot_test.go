package bastion

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/faultproxy"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// These tests put words on a fake server's console. Those of tests/long/guests have real guests say them.

const noSSHD = "openstackx-bastion: failed: sshd does not answer on port 22\r\n"

func ready(outputs object) string {
	_, key, _ := strings.Cut(outputs.String("knownHosts"), " ")
	return "openstackx-bastion: ready: " + key
}

func TestASilentServerFailsUntilItIsAccepted(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	g.console("+ mysql -p hunter2\n")
	output := g.set(object{"readyTimeout": "1s", "userData": object{"fn::secret": "#!/bin/sh -x\nmysql -p hunter2\n"}}).UpUnmet().Output
	assert.Contains(t, output, "it has not reported on its console within readyTimeout")
	assert.Contains(t, output, "The console is not quoted")
	assert.NotContains(t, output+g.State(), "hunter2")

	g.console("openstackx-bastion: ready: " + newKey(t) + "\n")
	assert.Contains(t, g.UpUnmet().Output, "sshd serves another host key")

	assert.Empty(t, g.set(object{"waitForReady": false}).Up().Ops(":Instance"))
	g.console(noSSHD)
	g.set(object{"waitForReady": nil}).Up() // a server that exists is not waited for
	assert.Empty(t, g.proxy.Requests(faultproxy.Match{Method: "POST", Path: "/action$"}))
}

func TestAReplacementTakesTheAddressOnlyWhenItIsReady(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	leaver, stayer := object{"name": "leaver", "sshPublicKeys": list{newKey(t)}}, object{"name": "stayer", "sshPublicKeys": list{newKey(t)}}
	g.options["protect"] = true
	t.Cleanup(func() { g.Must("state", "unprotect", "--all", "--yes") })
	assert.Contains(t, g.set(object{"createBeforeDelete": true, "users": list{leaver, stayer}}).Up().Output, "is unconfirmed")
	first := g.Outputs()
	oldOneServes := func(servers int) {
		t.Helper()
		assert.Equal(t, first["serverId"], g.serving()["id"])
		assert.Len(t, g.servers(), servers)
	}

	g.proxy.Inject(faultproxy.Fault{Match: faultproxy.ServerCreations, Status: 403})
	assert.Contains(t, g.set(object{"users": list{stayer}}).Fail("up", "--continue-on-error"), "the old one goes on serving")
	oldOneServes(1)

	g.console("Starting things\n" + noSSHD)
	output := g.UpUnmet().Output
	assert.Contains(t, output, "The old server goes on serving")
	assert.Contains(t, output, "  | Starting things")
	oldOneServes(2)
	assert.Equal(t, first, g.Outputs())
	assert.Contains(t, g.ExpectDrift(), "sshd does not answer on port 22")

	// Taking the change back only deletes the server that failed.
	assert.Equal(t, []string{"delete"}, g.set(object{"users": list{leaver, stayer}}).Up().Ops(":Instance"))
	oldOneServes(1)

	g.console(ready(first))
	preview := g.set(object{"users": list{stayer}}).Preview("--save-plan", "plan.json").Output
	assert.Contains(t, preview, "Removes leaver.")
	assert.Contains(t, preview, "boots beside the old one")
	g.Up("--plan", "plan.json")
	second := g.Outputs()
	require.Equal(t, []string{second.String("serverId")}, g.servers())
	assert.NotContains(t, g.userData(), "leaver")
	assert.Equal(t, first["knownHosts"], second["knownHosts"])
	assert.NotEqual(t, first["privateIp"], second["privateIp"])
	var writes []string
	for _, request := range g.proxy.Requests(faultproxy.Match{Writes: true, Path: "/servers|/floatingips/"}) {
		writes = append(writes, request.Method+" "+request.Service)
	}
	assert.Equal(t, []string{"POST compute", "PUT compute", "POST compute", "PUT network", "DELETE compute"}, writes, "create, mark, console, move, delete")
	g.ExpectNoChanges()

	// Without the input, the server stays in its slot, and is replaced there.
	g.set(object{"createBeforeDelete": nil, "generation": 1}).Up()
	assert.Equal(t, second["portId"], g.Outputs()["portId"])
	assert.Len(t, lab.List(t, g.cloud.Network, "ports?device_owner=compute:nova", "ports"), 1)
}
