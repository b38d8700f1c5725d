package guest

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

//go:embed report.sh
var report string

// reportLine matches only the script's own phrases, so that a report can be quoted whatever else the console holds.
var reportLine = regexp.MustCompile(`(?m)openstackx-bastion: (?:ready: (ssh-ed25519 [\w+/]{68})|failed: (` +
	`sshd does not answer on port \d+|sshd serves another host key|/etc/nologin keeps everybody out|cloud-init ended with an error))\r*$`)

// addReport uses a boot command, which runs even where a mistake in the user's runcmd stops all of ours.
func (g Guest) addReport(config *cloudinit.Config) {
	file := program("report", report)
	config.Files = append(config.Files, file)
	config.BootCommands = append(config.BootCommands, []string{
		"systemd-run", "--no-block", "--unit=openstackx-report", "--property=After=cloud-final.service",
		"/bin/sh", file.Path, strconv.Itoa(g.Port), string(g.HostKey.Public),
	})
}

// Reports tells whether a server with this user data reports on its console. Those of release 0.1.0 do not.
func Reports(userData string) bool {
	return strings.Contains(cloudinit.Unpack(userData), "--unit=openstackx-report")
}

// LastReport returns the host key that sshd serves, or else why nobody can log in. Both are empty before the first report.
func LastReport(console string) (hostKey sshkeys.Key, failure string) {
	all := reportLine.FindAllStringSubmatch(console, -1)
	if len(all) == 0 {
		return "", ""
	}
	last := all[len(all)-1]
	return sshkeys.Key(last[1]), last[2]
}
