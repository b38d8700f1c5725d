package live

import (
	_ "embed"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
)

var (
	//go:embed agent.py
	agentProgram string
	//go:embed find-key.sh
	findKey string
)

// ReservedPrefix starts the names of the agent's own account and groups.
const ReservedPrefix = "openstackx-"

const (
	agentHome  = "/var/lib/openstackx/access/"
	keysFolder = "/etc/ssh/openstackx/"
	keysUser   = ReservedPrefix + "keys"
)

// Nothing here names a person, so sshd never needs a reload. The list is an account's only source of keys.
const sshdSettings = `Match Group openstackx-jump,openstackx-sudo
  AuthorizedKeysFile none
  AuthorizedKeysCommand /bin/sh ` + keysFolder + `find-key.sh ` + keysFolder + `keys %u %f %t %k
  AuthorizedKeysCommandUser ` + keysUser + `
Match Group openstackx-jump
  MaxSessions 0
`

// Red Hat 8 has no python3 on its path.
const install = `exec "$(command -v python3 || echo /usr/libexec/platform-python)" -I ` + agentHome + `agent.py install`

// Agent returns the part of the user data that installs the agent. It has no account and no key, so user data that the
// stack has remembered cannot let a leaver back in. A change of identity replaces the server.
func Agent(signer SigningKey, identity string) *guest.Agent {
	return &guest.Agent{
		Identity: signer.public() + identity,
		User:     cloudinit.User{Name: keysUser, Shell: "/bin/false", LockPassword: true},
		Files: []cloudinit.File{
			{Path: agentHome + "agent.py", Permissions: "0600", Content: agentProgram},
			{Path: agentHome + "key.pem", Permissions: "0600", Content: signer.public()},
			{Path: agentHome + "secret", Permissions: "0600", Content: signer.guestSecret()},
			{Path: keysFolder + "find-key.sh", Permissions: "0644", Content: findKey},
			{Path: "/etc/sudoers.d/openstackx", Permissions: "0440", Content: "%openstackx-sudo ALL=(ALL) NOPASSWD:ALL\n"},
		},
		SSHDSettings: sshdSettings,
		Command:      []string{"sh", "-c", install},
	}
}

// HasAgent tells whether a server with this user data takes lists.
func HasAgent(userData string) bool {
	return strings.Contains(cloudinit.Unpack(userData), agentHome+"agent.py")
}
