// Package guest writes the two ends of a bastion's SSH: the server's user data and its clients' files.
package guest

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

var (
	//go:embed block-metadata.sh
	blockMetadata string
	//go:embed apply-sshd.sh
	applySSHD string
	//go:embed jumps.sh
	listJumps string
)

const (
	// sshd keeps the first value that it reads, so this file sorts before the image's and cloud-init's.
	sshdSettingsPath = "/etc/ssh/sshd_config.d/00-openstackx.conf"
	userCAsPath      = "/etc/ssh/openstackx_user_cas"
)

const sshdSettings = `Port %d
HostKey /etc/ssh/ssh_host_ed25519_key
AuthenticationMethods publickey
PubkeyAuthentication yes
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitRootLogin no
AllowAgentForwarding no
AllowTcpForwarding local
AllowStreamLocalForwarding no
PermitTunnel no
X11Forwarding no
LogLevel VERBOSE
LogVerbose *:server_request_direct_tcpip():*
`

// Forwarding needs no session, while a shell, a command and sftp do.
const jumpOnlySettings = `Match User %s
  MaxSessions 0
`

// A certificate must name the account, and the image's own accounts admit none.
// Inside a Match block, sshd would take "none" for a file's name.
const userCASettings = `AuthorizedPrincipalsFile none
Match User %s
  TrustedUserCAKeys ` + userCAsPath + `
`

const permitOpenSettings = `Match User %s
  PermitOpen %s
`

// A Guest is what runs on the bastion.
type Guest struct {
	Accounts []Account
	// UserCAKeys sign certificates that log in to the account which they name.
	UserCAKeys []sshkeys.Key
	HostKey    sshkeys.HostKey
	Port       int
	// AutomaticUpdates is nil if no input gives it, which means yes. ConfigDrive is only part of the digest.
	AutomaticUpdates, ConfigDrive *bool
	// RebootTime is like 03:30, in UTC. It may be empty.
	RebootTime string
	// Agent, if there is one, gets the accounts while the server runs.
	Agent *Agent
	// UserData is the user's own script or cloud-config.
	UserData string
	// LaunchID tells this server from its predecessors. It is in the user data, where a change replaces the server.
	LaunchID string
}

// Primary names the first account with sudo, or else the first.
func (g Guest) Primary() string {
	if len(g.Accounts) == 0 {
		return ""
	}
	return g.Accounts[max(0, slices.IndexFunc(g.Accounts, func(a Account) bool { return a.Sudo }))].Name
}

// An Agent is a program on the guest, with what it needs.
type Agent struct {
	// Identity is its part of the digest.
	Identity, SSHDSettings string
	User                   cloudinit.User
	Files                  []cloudinit.File
	Command                []string
}

// Render returns the server's user data, and warnings about the user's part of it.
func (g Guest) Render() (userData string, warnings []string, err error) {
	extra, err := cloudinit.ParseExtra(g.UserData)
	if err != nil {
		return "", nil, err
	}
	config := cloudinit.Config{
		Comment:       "openstackx BastionStack " + g.LaunchID,
		DisableRoot:   new(true),
		SSHPasswords:  new(false),
		SSHDeleteKeys: new(true),
		SSHHostKeys:   map[string]string{"ed25519_private": g.HostKey.Private, "ed25519_public": string(g.HostKey.Public) + "\n"},
		BootCommands:  [][]string{{"sh", "-c", blockMetadata}},
		Files:         []cloudinit.File{{Path: sshdSettingsPath, Permissions: "0644", Content: g.sshdSettings()}, program("jumps", listJumps)},
		Commands:      [][]string{{"sh", "-c", applySSHD, "apply-sshd", "/etc/ssh/sshd_config", sshdSettingsPath, strconv.Itoa(g.Port)}},
	}
	for _, account := range g.Accounts {
		account.addTo(&config, account.user())
	}
	if len(g.UserCAKeys) > 0 {
		keys := strings.Join(sshkeys.Strings(g.UserCAKeys), "\n") + "\n"
		config.Files = append(config.Files, cloudinit.File{Path: userCAsPath, Permissions: "0644", Content: keys})
	}
	if g.Agent != nil {
		config.Users, config.Files = append(config.Users, g.Agent.User), append(config.Files, g.Agent.Files...)
		config.Commands = append(config.Commands, g.Agent.Command)
	}
	g.addTimers(&config)
	g.addReport(&config)
	userData, warnings, err = config.Render(extra)
	if err == nil {
		userData, err = cloudinit.Pack(userData)
	}
	return userData, warnings, err
}

func (g Guest) sshdSettings() string {
	settings := fmt.Sprintf(sshdSettings, g.Port)
	if g.Agent != nil {
		settings += g.Agent.SSHDSettings
	}
	var everybody, jumpOnly []string
	var limits string
	for _, account := range g.Accounts {
		everybody = append(everybody, account.Name)
		if account.PermitOpen != nil {
			limits += fmt.Sprintf(permitOpenSettings, account.Name, strings.Join(account.PermitOpen, " "))
		}
		if !account.Sudo {
			jumpOnly = append(jumpOnly, account.Name)
		}
	}
	if len(g.UserCAKeys) > 0 {
		settings += fmt.Sprintf(userCASettings, strings.Join(everybody, ","))
	}
	settings += limits
	if len(jumpOnly) > 0 {
		settings += fmt.Sprintf(jumpOnlySettings, strings.Join(jumpOnly, ","))
	}
	return settings
}

// Digest changes when the user asks for another guest, and not when a release words the user data differently.
// A change in how it is computed replaces every bastion. The private host key in it makes it safe to show.
func (g Guest) Digest() string {
	digest := sha256.New()
	fmt.Fprintf(digest, "%x %d %x\n", g.HostKey.Private, g.Port, cloudinit.Normalise(g.UserData))
	for _, account := range g.Accounts {
		fmt.Fprintf(digest, "%x %t %x\n", account.Name, account.Sudo, strings.Join(sshkeys.Strings(account.Keys), "\n"))
		// What release 0.1.0 did not have counts only once it is set.
		if account.PermitOpen != nil || account.Expires != "" {
			fmt.Fprintf(digest, "limits %q %q\n", account.PermitOpen, account.Expires)
		}
	}
	if len(g.UserCAKeys) > 0 || g.RebootTime != "" {
		fmt.Fprintf(digest, "authorities %q reboot %q\n", g.UserCAKeys, g.RebootTime)
	}
	if g.Agent != nil {
		fmt.Fprintf(digest, "agent %q\n", g.Agent.Identity)
	}
	if g.AutomaticUpdates != nil {
		fmt.Fprintln(digest, "updates", *g.AutomaticUpdates)
	}
	if g.ConfigDrive != nil {
		fmt.Fprintln(digest, "drive", *g.ConfigDrive)
	}
	return fmt.Sprintf("%.12x", digest.Sum(nil))
}
