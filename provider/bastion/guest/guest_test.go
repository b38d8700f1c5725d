package guest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

const someKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIH5fj6YLP+KQMhskahoUSgApsknNPRg0TmZ3xcTN2Pyq"

func sample() Guest {
	return Guest{
		Accounts: []Account{{Name: "admin", Keys: []sshkeys.Key{"ssh-ed25519 A"}, Sudo: true}, {Name: "no", Keys: []sshkeys.Key{"ssh-ed25519 B"}}},
		HostKey:  sshkeys.HostKey{Private: "private\n", Public: "ssh-ed25519 H"},
		Port:     2222,
		UserData: "#!/bin/sh\ntrue\n",
	}
}

func TestOnlyAccountsWithSudoGetAShell(t *testing.T) {
	text, _, err := sample().Render()
	require.NoError(t, err)
	var config cloudinit.Config
	require.NoError(t, yaml.Unmarshal([]byte(text), &config))
	assert.Equal(t, []cloudinit.User{
		{Name: "admin", Shell: "/bin/bash", Sudo: "ALL=(ALL) NOPASSWD:ALL", NoUserGroup: true, LockPassword: true, AuthorizedKeys: []string{"ssh-ed25519 A"}},
		{Name: "no", Shell: "/bin/false", LockPassword: true, AuthorizedKeys: []string{"ssh-ed25519 B"}},
	}, config.Users)
	assert.True(t, strings.HasSuffix(config.Files[0].Content, "Match User no\n  MaxSessions 0\n"))
}

func TestUserDataIsReadBackWithoutTheUsersOwnAccounts(t *testing.T) {
	for _, own := range []string{"#!/bin/sh\n" + strings.Repeat("true\n", 20_000), "#cloud-config\nusers: [{name: x, ssh_authorized_keys: [k]}, y]\nwrite_files: [{path: /x}]\n"} {
		g := sample()
		g.Accounts, g.UserData = append(g.Accounts, Account{Name: "keyless", PermitOpen: []string{"a:1", "b:*"}, Expires: "2027-12-31"}), own
		g.UserCAKeys = []sshkeys.Key{someKey}
		text, _, err := g.Render()
		require.NoError(t, err)
		read, err := Parse(text)
		require.NoError(t, err)
		assert.Equal(t, Guest{Accounts: g.Accounts, UserCAKeys: g.UserCAKeys, HostKey: sshkeys.HostKey{Public: g.HostKey.Public}, Port: 2222}, read)
		assert.True(t, Reports(text))
		assert.Less(t, len(text), cloudinit.MaxEncodedSize/2)
	}
}

func TestDigestFollowsWhatTheUserAskedFor(t *testing.T) {
	const released = "5e9d7aaae94b45f3beafede7"
	assert.Equal(t, released, sample().Digest(), "a new digest replaces every running bastion")

	savedOnWindows := sample()
	savedOnWindows.UserData = "\ufeff#!/bin/sh\r\ntrue\r\n"
	assert.Equal(t, released, savedOnWindows.Digest())

	for name, change := range map[string]func(*Guest){
		"name":       func(g *Guest) { g.Accounts[0].Name = "other" },
		"keys":       func(g *Guest) { g.Accounts[1].Keys[0] = "ssh-ed25519 C" },
		"sudo":       func(g *Guest) { g.Accounts[1].Sudo = true },
		"host key":   func(g *Guest) { g.HostKey.Private = "other" },
		"permitOpen": func(g *Guest) { g.Accounts[1].PermitOpen = []string{Nowhere} },
		"expires":    func(g *Guest) { g.Accounts[1].Expires = "2027-01-01" },
		"CA":         func(g *Guest) { g.UserCAKeys = []sshkeys.Key{someKey} },
		"updates":    func(g *Guest) { g.AutomaticUpdates = new(true) },
		"reboot":     func(g *Guest) { g.RebootTime = "03:00" },
		"drive":      func(g *Guest) { g.ConfigDrive = new(true) },
		"port":       func(g *Guest) { g.Port = 22 },
		"user data":  func(g *Guest) { g.UserData = "" },
	} {
		changed := sample()
		change(&changed)
		assert.NotEqual(t, released, changed.Digest(), name)
	}
}

func TestAccountNames(t *testing.T) {
	for _, name := range []string{"ubuntu", "cloud-user", "ada.l", "admin"} {
		assert.Equal(t, name, DefaultUser(name))
	}
	for _, name := range []string{"", "root", "default", "Ada", "zoë", "a b", "a,b", "a*", "-a", "ada\n", strings.Repeat("a", 33)} {
		assert.Error(t, CheckName(name), name)
		assert.Equal(t, "bastion", DefaultUser(name))
	}
}

func TestAliasesAreSafeAndDiffer(t *testing.T) {
	assert.Equal(t, "shop-dev-bastion", Alias("shop", "dev", "bastion"))
	seen := map[string]bool{}
	for _, name := range []string{"a-b", "a b", "A-b", "a*b", "a\nb", "aéb"} {
		alias := Alias("shop", "dev", name)
		assert.Regexp(t, `^shop-dev-[a-z0-9-]+$`, alias)
		assert.False(t, seen[alias], alias)
		seen[alias] = true
	}
}

func TestClientFiles(t *testing.T) {
	client := Client{Alias: "b", Address: "192.0.2.1", Port: 22, HostKey: "ssh-ed25519 H"}
	assert.Equal(t, "b,192.0.2.1 ssh-ed25519 H\n", client.KnownHosts())
	assert.Equal(t, "ssh ada@192.0.2.1", client.Command("ada"))
	assert.NotContains(t, client.Config(), "User")
	client.Port, client.User = 2222, "ada"
	assert.Equal(t, "b,[192.0.2.1]:2222 ssh-ed25519 H\n", client.KnownHosts())
	assert.Equal(t, "ssh -p 2222 ada@192.0.2.1", client.Command("ada"))
	assert.Equal(t, "-o ProxyJump=ada@192.0.2.1:2222", client.JumpOption())
	assert.Contains(t, client.Config(), "\n  Port 2222\n  User ada\n")
}

// runApplySSHD runs the script where the programs that would change this machine only record their arguments.
func runApplySSHD(t *testing.T, imageConfig, port, selinuxTool string) (config, calls string) {
	folder := t.TempDir()
	path := func(name string) string { return filepath.Join(folder, name) }
	for _, program := range []string{"systemctl", selinuxTool, "firewall-cmd"} {
		require.NoError(t, os.WriteFile(path(program), []byte("#!/bin/sh\necho "+program+` "$@" >>calls`), 0o700))
	}
	for _, program := range []string{"grep", "sed", "cat"} {
		found, err := exec.LookPath(program)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(found, path(program)))
	}
	require.NoError(t, os.WriteFile(path("config"), []byte(imageConfig), 0o600))
	require.NoError(t, os.WriteFile(path("ours"), []byte("Port 1\nMatch User a\n  MaxSessions 0\n"), 0o600))
	script := exec.Command("sh", "-c", applySSHD, "apply-sshd", "config", "./ours", port)
	script.Dir, script.Env = folder, []string{"PATH=" + folder}
	output, err := script.CombinedOutput()
	require.NoError(t, err, string(output))
	read := func(name string) string {
		data, err := os.ReadFile(path(name))
		require.NoError(t, err)
		return string(data)
	}
	return read("config"), read("calls")
}

func TestSettingsReachAnSSHDThatIncludesNothing(t *testing.T) {
	config, calls := runApplySSHD(t, "UsePAM yes", "2222", "semanage")
	assert.Equal(t, "Port 1\nUsePAM yes\nMatch User a\n  MaxSessions 0\n", config)
	assert.Contains(t, calls, "semanage port -a -t ssh_port_t -p tcp 2222\n")
	assert.True(t, strings.HasSuffix(calls, "systemctl restart ssh\n"), calls)

	const including = "Include /etc/ssh/sshd_config.d/*.conf\nUsePAM yes\n"
	config, calls = runApplySSHD(t, including, "22", "semanage")
	assert.Equal(t, including, config)
	assert.NotContains(t, calls, "semanage")
}

func TestSELinuxAdmitsThePortWithoutSemanage(t *testing.T) {
	_, calls := runApplySSHD(t, "", "2222", "semodule")
	assert.True(t, strings.HasPrefix(calls, "semodule -i ./openstackx_sshd.cil\n"), calls)
	_, calls = runApplySSHD(t, "", "22", "semodule")
	assert.NotContains(t, calls, "semodule")
}

func TestOnlyAWholeReportCounts(t *testing.T) {
	const ready, failed = "[ 9.1] openstackx-bastion: ready: " + someKey + "\r\n", "openstackx-bastion: failed: sshd does not answer on port 22\n"
	for console, want := range map[string]string{
		ready: someKey, failed + ready: someKey, ready + failed: "sshd does not answer on port 22",
		ready[:len(ready)-9]: "", "openstackx-bastion: failed: hunter2\n": "", report: "",
	} {
		key, failure := LastReport(console)
		assert.Equal(t, want, string(key)+failure, console)
	}
	for _, phrase := range regexp.MustCompile(`say "(failed: .*)"`).FindAllStringSubmatch(report, -1) {
		_, failure := LastReport("openstackx-bastion: " + strings.ReplaceAll(phrase[1], "$port", "22"))
		assert.NotEmpty(t, failure, phrase[1])
	}
}

func TestServersBehindGetTheSameLimitsInTime(t *testing.T) {
	g := sample()
	g.Accounts[1].Expires, g.Accounts[1].Keys = "2027-12-31", []sshkeys.Key{"no-pty ssh-ed25519 B", "ssh-ed25519 C"}
	g.UserCAKeys = []sshkeys.Key{"ssh-ed25519 CA"}
	assert.Equal(t, []string{`expiry-time="20280101" ssh-ed25519 C`, `expiry-time="20280101",no-pty ssh-ed25519 B`, "ssh-ed25519 A"}, g.AuthorizedKeys())
	text, err := g.TargetUserData()
	require.NoError(t, err)
	var config cloudinit.Config
	require.NoError(t, yaml.Unmarshal([]byte(text), &config))
	assert.Equal(t, cloudinit.User{
		Name: "no", Shell: "/bin/bash", ExpireDate: "2028-01-01", LockPassword: true,
		AuthorizedKeys: []string{"no-pty ssh-ed25519 B", "ssh-ed25519 C", `cert-authority,principals="no" ssh-ed25519 CA`},
	}, config.Users[1])
	assert.Equal(t, [][]string{{"usermod", "--expiredate", "2028-01-01", "no"}}, config.Commands)
	assert.NotContains(t, text, "private")
}

func TestUpdatesAreOnUnlessTurnedOff(t *testing.T) {
	g := sample()
	text, _, _ := g.Render()
	assert.Contains(t, text, "openstackx-update.timer")
	assert.NotContains(t, text, "openstackx-reboot")
	g.AutomaticUpdates = new(false)
	text, _, _ = g.Render()
	assert.NotContains(t, text, "openstackx-update")
	assert.Contains(t, text, `APT::Periodic::Unattended-Upgrade "0";`)
}

// No Red Hat guest boots here, so programs that record their arguments stand in for one.
func TestTheRedHatFamilyIsPatchedWithDNF(t *testing.T) {
	run := func(script, dnfSays string) string {
		folder := t.TempDir()
		grep, err := exec.LookPath("grep")
		require.NoError(t, err)
		require.NoError(t, os.Symlink(grep, filepath.Join(folder, "grep")))
		for _, name := range []string{"dnf", "systemctl"} {
			recorder := "#!/bin/sh\necho " + name + ` "$@" >>calls; echo "` + dnfSays + `"`
			require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(recorder), 0o700))
		}
		command := exec.Command("sh", "-ec", strings.ReplaceAll(script, "/run/", "./"))
		command.Dir, command.Env = folder, []string{"PATH=" + folder}
		require.NoError(t, command.Run())
		calls, _ := os.ReadFile(filepath.Join(folder, "calls"))
		return string(calls)
	}
	assert.Equal(t, "dnf -y upgrade --security\n", run(update, ""))
	assert.Equal(t, "dnf needs-restarting -r\nsystemctl reboot\n", run(reboot, "Reboot is required to fully utilize these updates."))
	assert.Equal(t, "dnf needs-restarting -r\n", run(reboot, "Reboot should not be necessary."))
}

func TestChangesNamePeople(t *testing.T) {
	type keys = []sshkeys.Key
	before := []Account{
		{Name: "ben", Keys: keys{"t A", "t B"}, Sudo: true}, {Name: "cy", Keys: keys{"t C"}}, {Name: "di", Sudo: true}, {Name: "ed", Sudo: true},
	}
	after := []Account{
		{Name: "ann", Sudo: true}, {Name: "ben", Keys: keys{"t B"}, Sudo: true},
		{Name: "cy", Keys: keys{"no-pty t C", "t D", "t E"}, Sudo: true, PermitOpen: []string{Nowhere}, Expires: "2027-01-01"}, {Name: "di"},
	}
	assert.Equal(t, "adds ann (sudo); removes a key of ben; gives cy sudo; adds 2 keys of cy; changes the options of a key of cy; "+
		"changes where cy may jump; changes the last day of cy; takes sudo from di; removes ed", strings.Join(Changes(before, after), "; "))
	assert.Equal(t, []string{"ben", "di", "ed"}, LoseRoot(before, after))
	assert.Empty(t, Changes(after, after))
}
