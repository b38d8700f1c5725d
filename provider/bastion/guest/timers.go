package guest

import (
	_ "embed"
	"fmt"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
)

var (
	//go:embed expire.sh
	expire string
	//go:embed update.sh
	update string
	//go:embed reboot.sh
	reboot string
)

const (
	service = "[Unit]\nAfter=%s\n[Service]\nType=oneshot\nExecStart=%s\n"
	timer   = "[Timer]\nAccuracySec=1s\n%s\n[Install]\nWantedBy=timers.target\n"
)

// noPeriodicUpgrade overrides the images that update themselves.
var noPeriodicUpgrade = cloudinit.File{
	Path: "/etc/apt/apt.conf.d/99openstackx", Permissions: "0644", Content: `APT::Periodic::Unattended-Upgrade "0";` + "\n",
}

// addTimers schedules what happens on a bastion with no update of the stack.
func (g Guest) addTimers(config *cloudinit.Config) {
	enable := []string{"systemctl", "enable", "--now"}
	add := func(name, script, after, schedule string) {
		file, unit := program(name, script), "/etc/systemd/system/openstackx-"+name
		config.Files = append(config.Files, file,
			cloudinit.File{Path: unit + ".service", Permissions: "0644", Content: fmt.Sprintf(service, after, file.Path)},
			cloudinit.File{Path: unit + ".timer", Permissions: "0644", Content: fmt.Sprintf(timer, schedule)})
		enable = append(enable, "openstackx-"+name+".timer")
	}
	add("expire", expire, "basic.target", "OnCalendar=00:00 UTC")
	if g.AutomaticUpdates == nil || *g.AutomaticUpdates {
		add("update", update, "network-online.target cloud-final.service", "OnActiveSec=15min\nOnUnitActiveSec=12h")
	} else {
		config.Files = append(config.Files, noPeriodicUpgrade)
	}
	if g.RebootTime != "" {
		add("reboot", reboot, "openstackx-update.service", "OnCalendar="+g.RebootTime+" UTC")
	}
	config.Commands = append(config.Commands, enable)
}

func program(name, script string) cloudinit.File {
	return cloudinit.File{Path: "/usr/local/sbin/openstackx-" + name, Permissions: "0755", Content: script}
}
