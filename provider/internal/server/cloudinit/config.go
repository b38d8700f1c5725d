// Package cloudinit writes user data: one cloud-config document that holds a component's settings and the user's own.
//
// The two are joined here and not by cloud-init, whose default lets a later part replace an earlier one's lists,
// and whose schema check takes a single document.
package cloudinit

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// MaxEncodedSize is the most user data that Nova takes, in bytes after base64.
const MaxEncodedSize = 65535

const header = "#cloud-config"

// Config is the part of cloud-config that components use.
type Config struct {
	// Comment is one line under the header.
	Comment      string            `yaml:"-"`
	Users        []User            `yaml:"users,omitempty"`
	DisableRoot  *bool             `yaml:"disable_root,omitempty"`
	SSHPasswords *bool             `yaml:"ssh_pwauth,omitempty"`
	SSHHostKeys  map[string]string `yaml:"ssh_keys,omitempty"`
	// SSHDeleteKeys removes the host keys that came with the image.
	SSHDeleteKeys *bool `yaml:"ssh_deletekeys,omitempty"`
	// BootCommands run at every boot, before files are written. Each is a program and its arguments.
	BootCommands [][]string `yaml:"bootcmd,omitempty"`
	Files        []File     `yaml:"write_files,omitempty"`
	// Commands run at the end of the first boot.
	Commands [][]string `yaml:"runcmd,omitempty"`
}

// A User is an account, without a password.
type User struct {
	Name           string   `yaml:"name"`
	Shell          string   `yaml:"shell,omitempty"`
	Sudo           string   `yaml:"sudo,omitempty"`
	ExpireDate     string   `yaml:"expiredate,omitempty"`
	NoUserGroup    bool     `yaml:"no_user_group,omitempty"`
	LockPassword   bool     `yaml:"lock_passwd"`
	AuthorizedKeys []string `yaml:"ssh_authorized_keys,omitempty"`
}

// A File is written as root.
type File struct {
	Path        string `yaml:"path"`
	Permissions string `yaml:"permissions"`
	Content     string `yaml:"content"`
}

// Render returns the user data, with extra merged into the config. The warnings name settings of extra that are ignored.
func (c Config) Render(extra Extra) (text string, warnings []string, err error) {
	if extra.script != "" {
		c = c.withScript(extra.script)
	}
	document, err := c.node()
	if err != nil {
		return "", nil, fmt.Errorf("encoding cloud-config: %w", err)
	}
	warnings, err = merge(document, extra.config)
	if err != nil {
		return "", nil, err
	}
	out := bytes.NewBufferString(header + "\n")
	if c.Comment != "" {
		out.WriteString("# " + strings.Join(strings.Fields(c.Comment), " ") + "\n")
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(document); err != nil {
		return "", nil, fmt.Errorf("encoding cloud-config: %w", err)
	}
	return out.String(), warnings, nil
}

// CheckSize refuses user data that Nova would refuse.
func CheckSize(text string) error {
	if size := base64.StdEncoding.EncodedLen(len(text)); size > MaxEncodedSize {
		return fmt.Errorf("the server's user data would be %d bytes after base64, and Nova's limit is %d; "+
			"shorten userData, for example by downloading large files at boot, or give fewer SSH keys", size, MaxEncodedSize)
	}
	return nil
}

// node goes by way of double quotes: the library's own choice of style loses some leading white space.
func (c Config) node() (*yaml.Node, error) {
	text, err := yaml.Marshal(struct {
		Config `yaml:"config,flow"`
	}{c})
	var document yaml.Node
	if err == nil {
		err = yaml.Unmarshal(text, &document)
	}
	if err != nil {
		return nil, err
	}
	config := document.Content[0].Content[1]
	quoteStrings(config)
	return config, nil
}

// quoteStrings keeps values text for cloud-init's YAML 1.1, where a user named "no" would be false.
func quoteStrings(node *yaml.Node) {
	node.Style &^= yaml.FlowStyle
	if node.Kind == yaml.ScalarNode && node.ShortTag() == "!!str" {
		node.Style = quotedStyle(node.Value)
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			quoteStrings(child)
		}
	}
}

// quotedStyle picks a block for ordinary lines, which stay readable, and double quotes, which can hold anything.
func quotedStyle(text string) yaml.Style {
	special := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
	if strings.Contains(text, "\n") && strings.TrimLeft(text, " \t\n") == text && !strings.ContainsFunc(text, special) {
		return yaml.LiteralStyle
	}
	return yaml.DoubleQuotedStyle
}
