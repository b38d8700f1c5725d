package guest

import (
	"fmt"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

// TargetUserData gives a server behind the bastion the same accounts, each with a shell.
func (g Guest) TargetUserData() (string, error) {
	config := cloudinit.Config{DisableRoot: new(true), SSHPasswords: new(false)}
	for _, account := range g.Accounts {
		user := account.user()
		user.Shell = loginShell
		for _, authority := range g.UserCAKeys {
			user.AuthorizedKeys = append(user.AuthorizedKeys, fmt.Sprintf(`cert-authority,principals="%s" %s`, account.Name, authority))
		}
		account.addTo(&config, user)
	}
	text, _, err := config.Render(cloudinit.Extra{})
	return text, err
}

// AuthorizedKeys returns everybody's keys, for an account that they share. A key expires with its owner's account.
func (g Guest) AuthorizedKeys() []string {
	var all []sshkeys.Key
	for _, account := range g.Accounts {
		for _, key := range account.Keys {
			if account.Expires != "" {
				key = key.With(fmt.Sprintf(`expiry-time="%s"`, strings.ReplaceAll(account.DisabledOn(), "-", "")))
			}
			all = append(all, key)
		}
	}
	return sshkeys.Strings(sshkeys.Merge(all))
}
