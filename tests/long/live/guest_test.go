package live

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"maps"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/openstackx/pulumi-openstackx/tests/support/guests"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// ownUserData needs an account of the list, and starts the servers that people jump to: two ports that echo.
const ownUserData = `#!/bin/sh -e
id -un ann >/root/seen
cd /etc/systemd/system
printf '[Socket]\nListenStream=127.0.0.1:7000\nListenStream=127.0.0.1:7001\nAccept=yes\n[Install]\nWantedBy=sockets.target\n' >echo.socket
printf '[Service]\nExecStart=-/bin/cat\nStandardInput=socket\n' >echo@.service
systemctl enable --now echo.socket
`

const (
	denied     = "Permission denied (publickey)."
	prohibited = "administratively prohibited"
)

// up requires that the server stays, and logs how long the update took.
func (m *team) up(t *testing.T, flags ...string) {
	t.Helper()
	stack, started := m.save(t), time.Now()
	result := stack.Up(flags...)
	t.Logf("up took %s", time.Since(started).Round(time.Second))
	require.Empty(t, result.Ops(":Instance"))
}

// Each step goes on from the one before, on one guest.
func TestATeamChangesWhileItsBastionRuns(t *testing.T) {
	guests.Prepare(t)
	metadataAddress := guests.MetadataAddress(t)
	m := newTeam(t, lab.NewProject(t), guests.Image)
	// The steps share keys and sessions, so these belong to the whole test.
	whole, spare, authority := t, guests.NewKey(t), guests.NewKey(t)
	for _, name := range []string{"ann", "ben", "cy", "dee", "eve"} {
		m.add(name, guests.NewKey(t))
	}
	m.inputs["userData"] = ownUserData
	m.users["cy"]["sshPublicKeys"] = []string{m.keys["cy"].Public, spare.Public}
	m.save(t).Preview("--save-plan", "plan.json")
	m.stack.Up("--plan", "plan.json")
	m.outputs = m.stack.Outputs()
	step := func(name string, run func(t *testing.T)) { require.True(t, t.Run(name, run)) }

	open := map[string]guests.Session{"chief": m.ssh(t, m.keys["chief"]).Open(m.at("chief"), "cat")}
	for name := range m.users {
		open[name] = m.tunnel(t, name, "7000")
	}
	onlyClosed := func(t *testing.T, names ...string) {
		t.Helper()
		for _, name := range names {
			assert.False(t, open[name].IsOpen(), "the session of %s", name)
			delete(open, name)
		}
		for name, session := range open {
			assert.True(t, session.IsOpen(), "the session of %s", name)
		}
	}

	step("the first list", func(t *testing.T) {
		assert.Equal(t, "ann\n", m.asRoot(t, "cat /root/seen"))
		assert.Equal(t, "ann\nben\nchief\ncy\ndee\neve\nopenstackx-keys\n", m.asRoot(t, "ls /home"))
		assert.Contains(t, m.ssh(t, m.keys["ann"]).Fail(m.at("ann"), "true"), "open failed")
		assert.Contains(t, m.refusal(t, "chief", m.keys["ann"], "7000"), denied)
		// The rules are only listed.
		rules := m.asRoot(t, "ip rule")
		assert.Contains(t, rules, "to 169.254.169.254 uidrange 1-4294967294 prohibit")
		assert.Contains(t, rules, "to "+metadataAddress+" uidrange 1-4294967294 ipproto tcp dport 80 prohibit")
		m.stack.With(t).ExpectNoChanges()
	})
	step("a newcomer", func(t *testing.T) {
		m.add("fay", guests.NewKey(whole))
		assert.Contains(t, m.refusal(t, "fay", m.keys["fay"], "7000"), denied)
		assert.Regexp(t, `(?s): Adds fay\.\n.*all sessions stay open`, m.save(t).Preview().Output)
		m.up(t)
		assert.Contains(t, m.stack.With(t).Outputs()["authorizedKeys"], m.keys["fay"].Public)
		open["fay"] = m.tunnel(whole, "fay", "7000")
		onlyClosed(t)
	})
	withBen := m.list(t, m.server())
	step("a leaver and a lost key", func(t *testing.T) {
		delete(m.users, "ben")
		m.users["cy"]["sshPublicKeys"] = []string{spare.Public}
		preview := m.save(t).Preview("--save-plan", "plan.json").Output
		assert.Contains(t, preview, "Removes a key of cy and removes ben.")
		assert.Contains(t, preview, "the sessions of ben and cy end, and all others stay open")
		m.up(t, "--plan", "plan.json")
		assert.NotContains(t, m.stack.With(t).Outputs()["authorizedKeys"], m.keys["ben"].Public)
		onlyClosed(t, "ben", "cy")
		assert.Contains(t, m.refusal(t, "ben", m.keys["ben"], "7000"), denied)
		assert.Contains(t, m.refusal(t, "cy", m.keys["cy"], "7000"), denied)
		m.keys["cy"] = spare
		open["cy"] = m.tunnel(whole, "cy", "7000")
		assert.NotContains(t, m.asRoot(t, "cat /etc/passwd; ls /home"), "ben")
	})
	step("limits, options and sudo", func(t *testing.T) {
		m.users["cy"]["permitOpen"], m.users["cy"]["expires"] = []string{"127.0.0.1:7001"}, "2990-01-01"
		m.users["dee"]["sshPublicKeys"] = []string{`from="192.0.2.0/24" ` + m.keys["dee"].Public}
		m.users["eve"]["expires"] = "2020-01-01"
		m.users["fay"]["sudo"] = true
		m.up(t)
		onlyClosed(t, "cy", "dee", "eve")
		assert.Contains(t, m.refusal(t, "cy", m.keys["cy"], "7000"), prohibited)
		open["cy"] = m.tunnel(whole, "cy", "7001")
		assert.Contains(t, m.asRoot(t, "chage --iso8601 --list cy"), "2990-01-02")
		assert.Contains(t, m.refusal(t, "dee", m.keys["dee"], "7000"), denied)
		assert.Contains(t, m.refusal(t, "eve", m.keys["eve"], "7000"), denied)
		assert.Equal(t, "root\n", m.ssh(t, m.keys["fay"]).Must(m.at("fay"), "sudo -n id -un"))
	})
	step("wider limits and certificates", func(t *testing.T) {
		m.users["cy"]["permitOpen"] = []string{"127.0.0.1:7000", "127.0.0.1:7001"}
		delete(m.users["eve"], "expires")
		m.inputs["trustedUserCaKeys"] = []string{authority.Public}
		m.up(t)
		onlyClosed(t)
		m.tunnel(t, "cy", "7000")
		m.tunnel(t, "eve", "7000")
		certified := guests.NewKey(t)
		lab.Run(t, lab.Command(t, "ssh-keygen", "-s", authority.PrivateFile, "-I", "cy", "-n", "cy", certified.PrivateFile+".pub"))
		m.ssh(t, certified).Open("-W", "127.0.0.1:7000", m.at("cy"))
		assert.Contains(t, m.refusal(t, "cy", certified, "22"), prohibited)
		assert.Contains(t, m.refusal(t, "chief", certified, "7000"), denied)
	})

	step("lists that are not the stack's latest", func(t *testing.T) {
		// Another bastion has ben. Its server has no console, so its update fails once it has published its list.
		other := newTeam(t, m.cloud, plainImage(t, m.cloud))
		other.add("ben", m.keys["ben"])
		other.save(t).Fail("up")
		var foreign lab.Object
		for _, server := range lab.List(t, m.cloud.Compute, "servers", "servers") {
			if server.String("id") != m.server() {
				foreign = m.list(t, server.String("id"))
			}
		}
		forged, head := maps.Clone(withBen), strings.Fields(withBen.String("openstackx_access"))
		forged["openstackx_access"] = strings.Join([]string{head[0], "9" + head[1], head[2], head[3]}, " ")
		halfWritten := maps.Clone(forged)
		delete(halfWritten, "openstackx_access_1")

		path := "servers/" + m.server() + "/metadata"
		rest := lab.Do(t, m.cloud.Compute, "GET", path, nil).Object("metadata")
		maps.DeleteFunc(rest, func(name string, _ any) bool { return strings.HasPrefix(name, "openstackx_access") })
		for _, c := range []struct {
			items  lab.Object
			reason string
		}{
			{forged, "it is not signed for this server"}, {withBen, "it is older than the list in use"},
			{foreign, "it is not signed for this server"}, {halfWritten, "it is incomplete"},
		} {
			said := func() int {
				return strings.Count(guests.Console(t, m.cloud, m.server()), "ignored a list, because "+c.reason)
			}
			before, metadata := said(), maps.Clone(rest)
			maps.Copy(metadata, c.items)
			lab.Do(t, m.cloud.Compute, "PUT", path, lab.Object{"metadata": metadata})
			require.Eventually(t, func() bool { return said() > before }, 3*time.Minute, time.Second, c.reason)
			assert.Contains(t, m.refusal(t, "ben", m.keys["ben"], "7000"), denied)
			m.tunnel(t, "ann", "7000")
		}
		onlyClosed(t)
		assert.Contains(t, m.stack.With(t).ExpectDrift(), "is not the one that the stack sent last")
		m.up(t)
	})
	step("a locked server", func(t *testing.T) {
		guests.Act(t, m.cloud, m.server(), "lock", nil)
		delete(m.users, "cy")
		output := m.save(t).UpUnmet().Output
		guests.Act(t, m.cloud, m.server(), "unlock", nil)
		for _, text := range []string{"somebody has locked it", "the program has taken away: cy.", "change `generation` to replace the server"} {
			assert.Contains(t, output, text)
		}
		onlyClosed(t)
		assert.Contains(t, m.stack.With(t).ExpectDrift(), "the program has taken away: cy.")
	})
	step("an outage and a reboot", func(t *testing.T) {
		endOutage := guests.StartMetadataOutage(t, m.server())
		delete(m.users, "eve")
		output := m.save(t).UpUnmet().Output
		assert.Contains(t, output, "HTTP Error 503")
		assert.Contains(t, output, "the program has taken away: cy, eve.")
		onlyClosed(t)

		m.asRoot(t, "sync") // for the user data's own files
		guests.Act(t, m.cloud, m.server(), "reboot", lab.Object{"type": "HARD"})
		guests.AwaitBoot(t, m.cloud, m.server(), 2)
		open = map[string]guests.Session{"ann": m.tunnel(whole, "ann", "7000"), "cy": m.tunnel(whole, "cy", "7000")}
		assert.Contains(t, m.refusal(t, "ben", m.keys["ben"], "7000"), denied)
		assert.Contains(t, m.refusal(t, "cy", m.keys["cy"], "22"), prohibited)

		endOutage()
		m.up(t)
		onlyClosed(t, "cy")
		assert.Contains(t, m.refusal(t, "eve", m.keys["eve"], "7000"), denied)
	})
	step("a hundred people with RSA keys", func(t *testing.T) {
		for i := range 100 {
			m.add(fmt.Sprintf("person%02d", i), guests.Key{Public: unusableRSAKey(t)})
		}
		for _, name := range []string{"person00", "person99"} {
			m.add(name, guests.NewKeyOfType(t, "rsa"))
		}
		m.up(t)
		t.Logf("the list has %d items", len(m.list(t, m.server())))
		m.tunnel(t, "person00", "7000")
		last := m.tunnel(t, "person99", "7000")
		assert.Contains(t, m.refusal(t, "person50", m.keys["person99"], "7000"), denied)
		delete(m.users, "person99")
		m.up(t)
		assert.False(t, last.IsOpen())
		onlyClosed(t)
	})
	step("losing sudo", func(t *testing.T) {
		maps.DeleteFunc(m.users, func(name string, _ lab.Object) bool { return strings.HasPrefix(name, "person") })
		m.users["fay"]["sudo"] = false
		preview := m.save(t).Preview()
		assert.Contains(t, preview.Output, "cannot keep the server, because sudo or a key with sudo is taken from fay")
		assert.Contains(t, m.stack.With(t).Up().Ops(":Instance"), "replace")
		assert.False(t, guests.Running(t, m.server()))
		assert.Contains(t, m.ssh(t, m.keys["fay"]).Fail(m.at("fay"), "true"), "open failed")
		m.tunnel(t, "fay", "7000")
		assert.NotContains(t, m.stack.With(t).ExpectNoChanges().Output, "cannot keep the server")
	})
	step("a replacement that boots beside the old server", func(t *testing.T) {
		m.inputs["createBeforeDelete"], m.inputs["hostKeyGeneration"] = true, 1
		m.save(t).Up()
		m.outputs = m.stack.With(t).Outputs()
		m.tunnel(t, "ann", "7000")
		m.add("gus", guests.NewKey(t))
		m.up(t)
		m.tunnel(t, "gus", "7000")
		m.stack.With(t).ExpectNoChanges()
	})
}

// unusableRSAKey has the size of a real key, and takes no time to make.
func unusableRSAKey(t *testing.T) string {
	modulus, err := rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 4096))
	require.NoError(t, err)
	public, err := ssh.NewPublicKey(&rsa.PublicKey{N: modulus.SetBit(modulus, 0, 1), E: 65537})
	require.NoError(t, err)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
}
