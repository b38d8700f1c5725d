// Package guests uses bastions that have really booted, as their users would.
package guests

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/cli"
	"github.com/openstackx/pulumi-openstackx/tests/support/guests"
	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// The image is a catalog's own copy of the lab's, and the flavor has no disk, so the bastion boots from a volume.
const program = `
resources:
  flavors:
    type: openstackx:FlavorCatalog
    properties:
      flavors: [{name: %[1]s, vcpus: 1, ram: 1024, disk: 0}]
  images:
    type: openstackx:ImageCatalog
    properties:
      images: [{name: debian, file: %[2]q, loginUser: debian, properties: {lab_bootable: "true"}}]
  bastion:
    type: openstackx:BastionStack
    properties:
      flavor: ${flavors.ids["%[1]s"]}
      image: ${images.names["debian"]}
      allowedCidrs: [198.51.100.7]
      sshPublicKeys: [%[3]q]
      users: [{name: jumper, sshPublicKeys: [%[4]q]}]
      sshPort: %[5]d
outputs:
  serverId: ${bastion.serverId}
  publicIp: ${bastion.publicIp}
  privateIp: ${bastion.privateIp}
  sshAlias: ${bastion.sshAlias}
  sshConfig: ${bastion.sshConfig}
  knownHosts: ${bastion.knownHosts}
`

type team struct{ administrator, jumper, stranger guests.Key }

func TestABootedBastionKeepsItsPromises(t *testing.T) {
	guests.Prepare(t)
	cloud, flavor := lab.NewProject(t, "admin"), lab.Unique("diskless")
	people := team{guests.NewKey(t), guests.NewKey(t), guests.NewKey(t)}
	stack := cli.YAML(t, cloud, "")

	var earlier lab.Object
	for _, c := range []struct {
		port   int
		reboot string
	}{{22, "SOFT"}, {2222, "HARD"}} {
		stack.Program(fmt.Sprintf(program, flavor, guests.Disk(), people.administrator.Public, people.jumper.Public, c.port))
		stack.Up()
		outputs := stack.Outputs()
		server := outputs.String("serverId")
		require.Len(t, lab.List(t, cloud.Volume, "volumes", "volumes"), 1)
		if earlier != nil {
			assert.False(t, guests.Running(t, earlier.String("serverId")), "the replaced server's guest")
			assert.Equal(t, earlier["publicIp"], outputs["publicIp"])
		}

		var firstBoot string
		t.Run(fmt.Sprintf("port %d", c.port), func(t *testing.T) {
			firstBoot = people.check(t, outputs, c.port)
		})
		t.Run(fmt.Sprintf("port %d after a %s reboot", c.port, c.reboot), func(t *testing.T) {
			guests.Act(t, cloud, server, "reboot", lab.Object{"type": c.reboot})
			guests.AwaitBoot(t, cloud, server, 2)
			assert.NotEqual(t, firstBoot, people.check(t, outputs, c.port))
		})
		stack.ExpectNoChanges()
		earlier = outputs
	}

	server := earlier.String("serverId")
	guests.Act(t, cloud, server, "os-stop", nil)
	assert.Eventually(t, func() bool { return !guests.Running(t, server) }, 3*time.Minute, time.Second)
	assert.Contains(t, guests.Console(t, cloud, server), "reboot: Power down")
	stack.Destroy()
	assert.Empty(t, cloud.Contents(t))
}

// check returns the kernel's ID of this boot.
func (people team) check(t *testing.T, outputs lab.Object, port int) (bootID string) {
	alias := outputs.String("sshAlias")
	clientOf := func(key guests.Key) guests.Client {
		return guests.NewClient(t, outputs.String("sshConfig"), outputs.String("knownHosts"), key)
	}
	administrator, jumper := clientOf(people.administrator), clientOf(people.jumper)

	assert.Equal(t, "debian\nroot\n", administrator.Must(alias, "id -un && sudo -n id -un"))
	assert.Equal(t, "status: done\n", administrator.Must(alias, "systemctl --failed --plain --no-legend | grep -v openstackx-update; cloud-init status --wait | tail -n1"))
	listening := strings.Fields(administrator.Must(alias, `sudo ss -Hltnp | awk '/sshd/ { print $4 }'`))
	assert.ElementsMatch(t, []string{fmt.Sprint("0.0.0.0:", port), fmt.Sprint("[::]:", port)}, listening)

	unknownHost := guests.NewClient(t, outputs.String("sshConfig"), "", people.administrator)
	assert.Contains(t, unknownHost.Fail(alias, "true"), "you have requested strict checking")
	const onlyKeys = "Permission denied (publickey)."
	assert.Contains(t, clientOf(people.stranger).Fail(alias, "true"), onlyKeys)
	assert.Contains(t, administrator.Fail("root@"+alias, "true"), onlyKeys)
	assert.Contains(t, jumper.Fail(alias, "true"), onlyKeys)

	// The server behind the bastion is the guest's own loopback, where the administrator's key logs in.
	assert.Contains(t, jumper.Fail("jumper@"+alias, "true"), "open failed")
	behind := jumper.Must("-J", "jumper@"+alias, "-i", people.administrator.PrivateFile, "-o", "HostKeyAlias="+alias,
		"-p", fmt.Sprint(port), "debian@127.0.0.1", "echo $SSH_CLIENT")
	assert.Regexp(t, `^127\.0\.0\.1 `, behind)

	// The rules are only listed. Nothing is sent to the metadata address.
	rules := administrator.Must(alias, "ip -4 rule; ip -6 rule; sudo iptables -S; sudo ip6tables -S")
	for _, rule := range []string{
		"to 169.254.169.254 uidrange 1-4294967294 prohibit",
		"to fe80::a9fe:a9fe uidrange 1-4294967294 prohibit",
		"-A OUTPUT -d 169.254.169.254/32 -m owner ! --uid-owner 0 -j REJECT",
		"-A OUTPUT -d fe80::a9fe:a9fe/128 -m owner ! --uid-owner 0 -j REJECT",
	} {
		assert.Contains(t, rules, rule)
	}

	// lab-connect finds the guest by its fixed address too. A hard reboot loses what is not on the disk yet.
	return administrator.Must("-o", "HostName="+outputs.String("privateIp"), alias, "sync; cat /proc/sys/kernel/random/boot_id")
}
