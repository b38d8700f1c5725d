package live

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/guests"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

func TestAPreviewRefusesWhatCannotReachTheServer(t *testing.T) {
	t.Parallel()
	cloud := lab.NewProject(t)
	network := lab.Do(t, cloud.Network, "POST", "networks", lab.Object{"network": lab.Object{}}).Object("network").String("id")
	t.Cleanup(func() { lab.Do(t, cloud.Network, "DELETE", "networks/"+network, nil) })
	fields := lab.Object{"network_id": network, "cidr": "192.168.7.0/24", "ip_version": 4}
	m, key := newTeam(t, cloud, plainImage(t, cloud)), guests.NewKey(t)
	m.inputs["subnet"] = lab.Do(t, cloud.Network, "POST", "subnets", lab.Object{"subnet": fields}).Object("subnet")["id"]
	m.inputs["assignFloatingIp"] = false
	m.add("openstackx-keys", key)
	m.add("ann", guests.Key{Public: `permitopen="db:1" ` + key.Public})["permitOpen"] = []string{"db:2"}
	for i := range 7 {
		var keys string
		for range 100 {
			keys += unusableRSAKey(t) + "\n"
		}
		m.add(fmt.Sprint("many", i), guests.Key{Public: keys})
	}
	output := m.save(t).Fail("preview")
	for _, text := range []string{
		"`subnet` shows no sign of one", `the account names that start with "openstackx-"`,
		"a key of ann has a permitopen option too", "metadata items with these accounts, and Nova allows 128",
	} {
		assert.Contains(t, output, text)
	}

	clear(m.users)
	m.inputs["configDrive"] = false
	m.save(t).Preview()
}

func TestTurningItOnReplacesTheServerAndNeedsAConsole(t *testing.T) {
	t.Parallel()
	cloud := lab.NewProject(t)
	m, hidden := newTeam(t, cloud, plainImage(t, cloud)), guests.NewKey(t)
	m.add("ann", hidden)["sshPublicKeys"] = []any{lab.Object{"fn::secret": hidden.Public}}
	m.inputs["liveAccess"] = false
	m.save(t).Up()

	m.inputs["liveAccess"] = true
	preview := m.save(t).Preview()
	assert.Contains(t, preview.Output, "Turning liveAccess on replaces the server once")
	assert.Contains(t, preview.Ops(":Instance"), "replace")
	assert.NotRegexp(t, ": (Adds|Removes) ", preview.Output)
	assert.Contains(t, m.stack.UpUnmet().Output, "liveAccess needs the server's console log")
	assert.NotContains(t, m.stack.Must("preview").Output, "Turning liveAccess on")
	m.stack.Must("refresh")
	state := m.stack.State()
	assert.NotContains(t, state, hidden.Public)
	assert.NotContains(t, state, "openstackx_access")
	assert.NotRegexp(t, `"signingKey": ?"`, state)

	// Only a key with sudo decides whether the server stays.
	later := lab.Object{"fn::join": []any{"", []any{guests.NewKey(t).Public, " ", "${later.serverId}"}}}
	plain := maps.Clone(m.inputs)
	delete(plain, "users")
	m.neighbours = lab.Object{"later": lab.Object{"type": "openstackx:BastionStack", "properties": plain}}
	m.users["ann"]["sshPublicKeys"] = []any{later}
	assert.Equal(t, []string{"create"}, m.save(t).Preview().Ops(":Instance"), "only the neighbour's")
	m.users["ann"]["sudo"] = true
	assert.Contains(t, m.save(t).Preview().Output, "The keys that have sudo are not known yet")

	clear(m.users)
	m.inputs["liveAccess"], m.neighbours = false, nil
	require.Contains(t, m.save(t).Up().Ops(":Instance"), "replace")
	assert.Empty(t, m.list(t, m.stack.Outputs().String("serverId")))
	m.stack.ExpectNoChanges()
}
