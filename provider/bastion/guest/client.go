package guest

import (
	"crypto/sha256"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

const defaultPort = 22

// A Client is what ssh needs to reach a bastion.
type Client struct {
	Alias, Address string
	Port           int
	// User is empty where everybody has an account of their own.
	User    string
	HostKey sshkeys.Key
}

var unsafeInAlias = regexp.MustCompile(`[^a-z0-9_.-]+`)

// Alias returns a name for ssh that differs between projects, stacks and bastions.
// It is in lower case, because ssh folds host names before it looks for their keys.
func Alias(project, stack, name string) string {
	whole := project + "-" + stack + "-" + name
	alias := strings.TrimLeft(unsafeInAlias.ReplaceAllString(strings.ToLower(whole), "-"), "-")
	if alias != whole {
		alias += fmt.Sprintf("-%.3x", sha256.Sum256([]byte(whole)))
	}
	return alias
}

// KnownHosts returns a line for known_hosts that serves both the alias and the address.
func (c Client) KnownHosts() string {
	address := c.Address
	if c.Port != defaultPort {
		address = fmt.Sprintf("[%s]:%d", c.Address, c.Port)
	}
	return fmt.Sprintf("%s,%s %s\n", c.Alias, address, c.HostKey)
}

// Config returns a Host block for ssh_config.
func (c Client) Config() string {
	lines := []string{"Host " + c.Alias, "HostName " + c.Address, fmt.Sprintf("Port %d", c.Port)}
	if c.User != "" {
		lines = append(lines, "User "+c.User)
	}
	lines = append(lines, "HostKeyAlias "+c.Alias, "StrictHostKeyChecking yes", "ForwardAgent no")
	return strings.Join(lines, "\n  ") + "\n"
}

// JumpOption returns the option that makes ssh jump through the bastion, without the Host block.
func (c Client) JumpOption() string {
	host := net.JoinHostPort(c.Address, strconv.Itoa(c.Port))
	if c.User != "" {
		host = c.User + "@" + host
	}
	return "-o ProxyJump=" + host
}

// Command returns the ssh command for an account.
func (c Client) Command(user string) string {
	if c.Port != defaultPort {
		return fmt.Sprintf("ssh -p %d %s@%s", c.Port, user, c.Address)
	}
	return fmt.Sprintf("ssh %s@%s", user, c.Address)
}
