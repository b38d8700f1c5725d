package guest

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

// Parse reads who has access, the port and the public host key back from what [Guest.Render] wrote, in any release.
func Parse(userData string) (g Guest, err error) {
	// Our entries come first. Those of the user's own cloud-config may have any form.
	var config struct {
		Users    []yaml.Node
		HostKeys map[string]string `yaml:"ssh_keys"`
		Files    []yaml.Node       `yaml:"write_files"`
	}
	if err := yaml.Unmarshal([]byte(cloudinit.Unpack(userData)), &config); err != nil {
		return g, err
	}
	g.HostKey.Public = sshkeys.Key(strings.TrimSpace(config.HostKeys["ed25519_public"]))
	files := map[string]string{}
	for _, node := range config.Files {
		if file := (cloudinit.File{}); node.Decode(&file) == nil {
			files[file.Path] = file.Content
		}
	}
	settings := files[sshdSettingsPath]
	g.UserCAKeys, _ = sshkeys.Parse([]byte(files[userCAsPath])) // most have none

	for _, node := range config.Users {
		var user cloudinit.User
		if node.Decode(&user) != nil || !isOurs(user) {
			break
		}
		account := Account{Name: user.Name, Sudo: user.Sudo != "", Expires: addDays(user.ExpireDate, -1)}
		for _, key := range user.AuthorizedKeys {
			account.Keys = append(account.Keys, sshkeys.Key(key))
		}
		limit := regexp.MustCompile(fmt.Sprintf(permitOpenSettings, regexp.QuoteMeta(user.Name), "(.*)"))
		if found := limit.FindStringSubmatch(settings); found != nil {
			account.PermitOpen = strings.Fields(found[1])
		}
		g.Accounts = append(g.Accounts, account)
	}
	if len(g.Accounts) == 0 || settings == "" {
		return g, fmt.Errorf("the user data has no account or no %s", sshdSettingsPath)
	}
	_, err = fmt.Sscanf(settings, "Port %d", &g.Port)
	return g, err
}

func isOurs(user cloudinit.User) bool {
	jumpsOnly := user.Sudo == "" && (user.Shell == noShell || user.Shell == "/usr/sbin/nologin")
	return user.LockPassword && (jumpsOnly || user.Sudo == anyCommand && user.Shell == loginShell)
}
