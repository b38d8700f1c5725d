// Package guests boots real guests on the lab, and logs in to them with the stock ssh. A guest needs the cores to itself.
package guests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openstackx/pulumi-openstackx/tests/support/lab"
)

// Image is the public image that boots.
const Image = "lab-guest"

// bootTimeout is generous, because a boot that takes a minute on an idle machine can take ten on a busy one.
const bootTimeout = 15 * time.Minute

// Prepare waits until no other test has a guest.
func Prepare(t testing.TB) {
	t.Helper()
	lab.Exclusive(t, "guests")
	lab.Need(t, "openssh")
	images := lab.List(t, lab.Admin(t).Image, "images?visibility=public&name="+Image, "images")
	require.NotEmpty(t, images, "the lab cannot boot guests yet: run make lab-guests")
}

// Disk returns the path of the file that [Image] was made from.
func Disk() string { return lab.Path(".lab/tools/guest-image/lab-guest.qcow2") }

// Console returns a server's console log, as Nova serves it.
func Console(t testing.TB, cloud *lab.Cloud, serverID string) string {
	t.Helper()
	return Act(t, cloud, serverID, "os-getConsoleOutput", lab.Object{}).String("output")
}

// Act asks Nova for an action on a server, such as "reboot".
func Act(t testing.TB, cloud *lab.Cloud, serverID, action string, arguments lab.Object) lab.Object {
	t.Helper()
	return lab.Do(t, cloud.Compute, "POST", "servers/"+serverID+"/action", lab.Object{action: arguments})
}

// AwaitBoot waits until cloud-init has finished on the server for the nth time.
func AwaitBoot(t testing.TB, cloud *lab.Cloud, serverID string, nth int) {
	t.Helper()
	started := time.Now()
	for {
		console := Console(t, cloud, serverID)
		if strings.Count(console, " finished at ") >= nth {
			t.Logf("boot %d took %s", nth, time.Since(started).Round(time.Second))
			return
		}
		require.Less(t, time.Since(started), bootTimeout, "the guest did not finish booting:\n%s", console)
		time.Sleep(2 * time.Second)
	}
}

// Running tells whether an emulator process exists for the server. It asks the kernel, not Nova.
func Running(t testing.TB, serverID string) bool {
	t.Helper()
	return len(lab.ProcessesIn(t, filepath.Join(lab.OpenStackDir(t), "run/guests", serverID))) > 0
}

// A Key is an SSH key pair.
type Key struct{ PrivateFile, Public string }

// NewKey makes an Ed25519 key with ssh-keygen.
func NewKey(t testing.TB) Key { return NewKeyOfType(t, "ed25519") }

// NewKeyOfType makes a key of one of ssh-keygen's types.
func NewKeyOfType(t testing.TB, keyType string) Key {
	t.Helper()
	file := filepath.Join(t.TempDir(), "id")
	lab.Run(t, lab.Command(t, "ssh-keygen", "-q", "-t", keyType, "-N", "", "-C", "", "-f", file))
	public, err := os.ReadFile(file + ".pub")
	require.NoError(t, err)
	return Key{file, strings.TrimSpace(string(public))}
}

// A Client is the stock ssh, which knows nothing of a bastion but its outputs sshConfig and knownHosts.
type Client struct {
	t      testing.TB
	config string
}

// transport replaces the network, and keeps the keys and known hosts of whoever runs the tests out.
const transport = `Host *
  ProxyCommand lab-connect %%h %%p
  UserKnownHostsFile %s
  GlobalKnownHostsFile /dev/null
  IdentityFile %s
  IdentitiesOnly yes
  IdentityAgent none
  BatchMode yes
`

// NewClient returns the ssh of a person who has one key.
func NewClient(t testing.TB, sshConfig, knownHosts string, key Key) Client {
	t.Helper()
	folder := t.TempDir()
	client, hostsFile := Client{t, filepath.Join(folder, "config")}, filepath.Join(folder, "known_hosts")
	require.NoError(t, os.WriteFile(hostsFile, []byte(knownHosts), 0o600))
	config := sshConfig + fmt.Sprintf(transport, hostsFile, key.PrivateFile)
	require.NoError(t, os.WriteFile(client.config, []byte(config), 0o600))
	return client
}

// Must runs ssh, which must succeed, and returns its standard output.
func (c Client) Must(args ...string) string {
	c.t.Helper()
	return lab.Run(c.t, c.command(args))
}

// Fail runs ssh, which must fail, and returns what it printed.
func (c Client) Fail(args ...string) string {
	c.t.Helper()
	output, err := c.command(args).CombinedOutput()
	require.Error(c.t, err, "ssh %s should have failed\n%s", strings.Join(args, " "), output)
	return string(output)
}

func (c Client) command(args []string) *exec.Cmd {
	return lab.Command(c.t, "ssh", append([]string{"-F", c.config}, args...)...)
}
