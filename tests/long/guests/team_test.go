package guests

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/guests"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

type (
	object = lab.Object
	list   = []any
)

const stopsSSHD = "#!/bin/sh\necho stopping sshd now >/dev/console\nsystemctl stop ssh\n"

// A gate is a bastion on a real guest, whose program a test edits.
type gate struct {
	stack           *cli.Stack
	cloud           *lab.Cloud
	inputs, outputs object
	administrator   guests.Key
}

func newGate(t *testing.T) *gate {
	guests.Prepare(t)
	g := &gate{cloud: lab.NewProject(t), administrator: guests.NewKey(t)}
	g.inputs = object{
		"flavor": g.cloud.NewFlavor(t, 1, 768, 10), "image": guests.Image, "allowedCidrs": list{"198.51.100.7"},
		"sshPublicKeys": list{g.administrator.Public},
	}
	g.stack = cli.YAML(t, g.cloud, "")
	return g
}

func (g *gate) set(t *testing.T, changes object) *cli.Stack {
	maps.Copy(g.inputs, changes)
	inputs, err := json.Marshal(g.inputs)
	require.NoError(t, err)
	program := fmt.Sprintf("resources:\n  gate: {type: 'openstackx:BastionStack', properties: %s}\noutputs:\n", inputs)
	for _, name := range strings.Fields("serverId networkId sshAlias sshConfig knownHosts targetUserData ansibleSshArgs") {
		program += fmt.Sprintf("  %s: ${gate.%[1]s}\n", name)
	}
	g.stack.Program(program)
	return g.stack
}

func (g *gate) client(t *testing.T, key guests.Key) guests.Client {
	return guests.NewClient(t, g.outputs.String("sshConfig"), g.outputs.String("knownHosts"), key)
}

func (g *gate) at(user string) string { return user + "@" + g.outputs.String("sshAlias") }

func (g *gate) asRoot(t *testing.T, script string) string {
	t.Helper()
	return g.client(t, g.administrator).Must(g.at("bastion"), "sudo sh -e <<'END'\n"+script+"\nEND")
}

func TestUpEndsWhenPeopleCanLogIn(t *testing.T) {
	g := newGate(t)
	runningID := func() string {
		g.outputs = g.stack.Outputs()
		return strings.TrimSpace(g.asRoot(t, "cat /var/lib/cloud/data/instance-id"))
	}
	output := g.set(t, object{"userData": stopsSSHD}).UpUnmet().Output
	assert.Contains(t, output, "is not ready: sshd does not answer on port 22")
	assert.Contains(t, output, "stopping sshd now")
	assert.Contains(t, g.stack.ExpectDrift(), "sshd does not answer")
	assert.Contains(t, g.stack.UpUnmet().Output, "sshd does not answer")

	assert.NotContains(t, g.set(t, object{"userData": "#!/bin/sh\ntrue\n"}).Up().Output, "unconfirmed")
	first := runningID()
	assert.Equal(t, g.outputs["serverId"], first)

	// A command that YAML reads as a map makes cloud-init drop all of runcmd.
	output = g.set(t, object{"createBeforeDelete": true, "userData": "#cloud-config\nruncmd:\n  - echo a: b\n"}).UpUnmet().Output
	assert.Contains(t, output, "cloud-init ended with an error. The old server goes on serving")
	assert.Equal(t, first, runningID())

	g.set(t, object{"userData": ""}).Up()
	assert.NotEqual(t, first, runningID())
	assert.False(t, guests.Running(t, first))
	assert.Len(t, lab.List(t, g.cloud.Compute, "servers", "servers"), 1)
	g.stack.ExpectNoChanges()
}

// securityRepository offers a newer version of an installed package, from a folder that is labelled as Debian's own.
const securityRepository = `
mkdir -p /srv/security /tmp/probe/DEBIAN; cd /srv/security
for version in 1 2; do
  printf 'Package: probe\nVersion: %s\nArchitecture: all\nMaintainer: none\nDescription: none\n' $version >/tmp/probe/DEBIAN/control
  dpkg-deb --build /tmp/probe probe$version.deb >&2
done
dpkg --install probe1.deb >&2
sum() { sha256sum $1 | cut -d' ' -f1; }
{ cat /tmp/probe/DEBIAN/control; printf 'Filename: ./probe2.deb\nSize: %s\nSHA256: %s\n' $(stat -c%s probe2.deb) $(sum probe2.deb); } >Packages
printf 'Origin: Debian\nLabel: Debian-Security\nCodename: bookworm-security\nDate: %s\nSHA256:\n %s %s Packages\n' \
  "$(date -Ru -d yesterday)" $(sum Packages) $(stat -c%s Packages) >Release
rm -f /etc/apt/sources.list.d/*; echo 'deb [trusted=yes] file:/srv/security ./' >/etc/apt/sources.list`

func TestATeamsBastionKeepsPeopleWithinTheirLimits(t *testing.T) {
	g := newGate(t)
	ann, ben, cy, authority := guests.NewKey(t), guests.NewKey(t), guests.NewKey(t), guests.NewKey(t)
	lab.Run(t, lab.Command(t, "ssh-keygen", "-q", "-s", authority.PrivateFile, "-I", "cy", "-n", "cy,sync", cy.PrivateFile+".pub"))
	lastDay := time.Now().UTC().AddDate(0, 0, 3).Format(time.DateOnly)
	stack := g.set(t, object{"trustedUserCaKeys": list{authority.Public}, "rebootTime": "03:30", "users": list{
		object{"name": "ann", "sshPublicKeys": list{ann.Public}, "permitOpen": list{"127.0.0.1:22"}},
		object{"name": "ben", "sshPublicKeys": list{ben.Public}, "expires": lastDay},
		object{"name": "cy", "expires": lastDay, "permitOpen": list{"localhost:*"}},
	}})
	assert.Contains(t, stack.Preview().Output, "Adds the administrator (sudo), adds ann, adds ben, adds cy and ")
	up := stack.Up()
	assert.Contains(t, up.Output, "the last day of access for ben is "+lastDay)
	g.outputs = g.stack.Outputs()
	// The server behind the bastion is the guest's own loopback.
	const greeting, prohibited, denied = "SSH-2.0-", "administratively prohibited", "Permission denied (publickey)"

	t.Run("permitOpen", func(t *testing.T) {
		assert.Contains(t, g.client(t, ann).Must("-W", "127.0.0.1:22", g.at("ann")), greeting)
		assert.Contains(t, g.client(t, ann).Fail("-W", "127.0.0.2:22", g.at("ann")), prohibited)
		assert.Contains(t, g.client(t, ben).Must("-W", "127.0.0.2:22", g.at("ben")), greeting)
	})
	t.Run("a certificate is for its own account", func(t *testing.T) {
		assert.Contains(t, g.client(t, cy).Must("-W", "localhost:22", g.at("cy")), greeting)
		assert.Contains(t, g.client(t, cy).Fail("-W", "127.0.0.1:22", g.at("cy")), prohibited)
		for _, other := range []string{"bastion", "sync"} {
			assert.Contains(t, g.client(t, cy).Fail("-W", "localhost:22", g.at(other)), denied)
		}
	})
	t.Run("the log says who jumped where", func(t *testing.T) {
		jumps := g.asRoot(t, "openstackx-jumps")
		for _, jump := range []string{" ann 127.0.0.1:22\n", " ben 127.0.0.2:22\n", " cy localhost:22\n"} {
			assert.Contains(t, jumps, jump)
		}
	})
	t.Run("ansibleSshArgs make ssh jump", func(t *testing.T) {
		ssh := guests.NewClient(t, "", g.outputs.String("knownHosts"), g.administrator)
		arguments := append(strings.Fields(g.outputs.String("ansibleSshArgs")),
			"-o", "HostKeyAlias="+g.outputs.String("sshAlias"), "bastion@127.0.0.1", "echo $SSH_CLIENT")
		assert.Regexp(t, `^127\.0\.0\.1 `, ssh.Must(arguments...))
	})
	t.Run("the console has the host key on a line of its own", func(t *testing.T) {
		assert.Regexp(t, `ssh-ed25519 \S+\s+-----END SSH HOST KEY KEYS`, guests.Console(t, g.cloud, g.outputs.String("serverId")))
	})
	t.Run("security updates", func(t *testing.T) {
		assert.Equal(t, "active\n2", g.asRoot(t, securityRepository+`
systemctl is-active openstackx-update.timer
systemctl start openstackx-update.service || journalctl -u openstackx-update
dpkg-query --show --showformat '${Version}' probe`))
	})
	t.Run("access ends after the last day", func(t *testing.T) {
		g.asRoot(t, "date -u -s '"+lastDay+" 23:00'")
		tunnel, ended := g.client(t, ben), make(chan string, 1)
		go func() { ended <- tunnel.Fail("-N", g.at("ben")) }()
		g.asRoot(t, `timeout 300 sh -c 'until pgrep -U ben; do sleep 1; done'; date -u -s '`+lastDay+` 23:59:55'`)
		select {
		case output := <-ended:
			assert.Contains(t, output, "closed by remote host")
		case <-time.After(5 * time.Minute):
			require.Fail(t, "the tunnel is still open")
		}
		assert.Contains(t, g.client(t, ben).Fail("-W", "127.0.0.1:22", g.at("ben")), "account has expired")
		assert.Contains(t, g.client(t, cy).Fail("-W", "localhost:22", g.at("cy")), "account has expired")
		assert.Contains(t, g.client(t, ann).Must("-W", "127.0.0.1:22", g.at("ann")), greeting)
	})
	t.Run("it reboots at rebootTime if that is needed", func(t *testing.T) {
		g.asRoot(t, "systemctl start openstackx-reboot.service")
		g.asRoot(t, "touch /run/reboot-required; date -u -s 03:29:45")
		guests.AwaitBoot(t, g.cloud, g.outputs.String("serverId"), 2)
	})
	t.Run("targetUserData gives a server the accounts", func(t *testing.T) {
		server := lab.Do(t, g.cloud.Compute, "POST", "servers", object{"server": object{
			"name": "behind", "flavorRef": g.inputs["flavor"], "networks": list{object{"uuid": g.outputs["networkId"]}},
			"imageRef":  lab.List(t, g.cloud.Image, "images?name="+guests.Image, "images")[0]["id"],
			"user_data": base64.StdEncoding.EncodeToString([]byte(g.outputs.String("targetUserData"))),
		}}).Object("server").String("id")
		ports := func() []object { return lab.List(t, g.cloud.Network, "ports?device_id="+server, "ports") }
		t.Cleanup(func() {
			lab.Do(t, g.cloud.Compute, "DELETE", "servers/"+server, nil)
			require.Eventually(t, func() bool { return len(ports()) == 0 }, 5*time.Minute, time.Second)
		})
		active := func() bool {
			return len(lab.List(t, g.cloud.Compute, "servers?status=ACTIVE&name=behind", "servers")) == 1
		}
		require.Eventually(t, active, 5*time.Minute, time.Second)
		guests.AwaitBoot(t, g.cloud, server, 1)
		// The lab has no link between guests, so this does not go through the bastion.
		config := "Host behind\n  StrictHostKeyChecking accept-new\n  HostName " + ports()[0].Objects("fixed_ips")[0].String("ip_address") + "\n"
		assert.Equal(t, "root\n", guests.NewClient(t, config, "", g.administrator).Must("bastion@behind", "sudo -n id -un"))
		assert.Equal(t, "ann\n", guests.NewClient(t, config, "", ann).Must("ann@behind", "sudo -n true 2>/dev/null || id -un"))
		assert.Equal(t, "cy\n", guests.NewClient(t, config, "", cy).Must("cy@behind", "id -un"))
		assert.Contains(t, guests.NewClient(t, config, "", cy).Fail("ann@behind", "true"), denied)
	})
}
