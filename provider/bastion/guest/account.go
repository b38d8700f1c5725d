package guest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server/cloudinit"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

// An Account is somebody who may connect. Without Sudo it can only jump.
type Account struct {
	Name string
	Keys []sshkeys.Key
	Sudo bool
	// PermitOpen is where the account may jump to, as HOST:PORT, or else only [Nowhere]. Nil is anywhere.
	PermitOpen []string
	// Expires is the last day of access, in UTC and like 2027-03-31. It may be empty.
	Expires string
}

// Nowhere is sshd's word for an empty PermitOpen.
const Nowhere = "none"

const (
	loginShell = "/bin/bash"
	// sshd refuses an account whose shell does not exist, and minimal images lack nologin.
	noShell    = "/bin/false"
	anyCommand = "ALL=(ALL) NOPASSWD:ALL"
)

// DisabledOn returns the first day without access, as useradd takes it, or "".
func (a Account) DisabledOn() string { return addDays(a.Expires, 1) }

func addDays(date string, days int) string {
	day, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return ""
	}
	return day.AddDate(0, 0, days).Format(time.DateOnly)
}

var (
	accountName = regexp.MustCompile(`^[a-z_][a-z0-9_.-]{0,31}$`)
	// cloud-init leaves an existing account as it is, which for these means no shell. To it, "default" is the image's user.
	systemAccounts = []string{
		"root", "default", "adm", "backup", "bin", "daemon", "ftp", "games", "halt", "irc", "list", "lp", "mail", "man",
		"news", "nobody", "operator", "proxy", "shutdown", "sshd", "sync", "sys", "syslog", "uucp", "www-data",
	}
	// useradd fails where it would have to make a group that the image has already.
	systemGroups = []string{
		"admin", "audio", "cdrom", "dialout", "dip", "disk", "docker", "input", "kvm", "lxd", "netdev", "render",
		"shadow", "src", "ssh", "staff", "sudo", "tape", "tty", "users", "video", "voice", "wheel",
	}
)

// ErrInvalidName does not quote the name.
var ErrInvalidName = errors.New("this is not a valid account name; use up to 32 lower-case letters, digits, dots, dashes " +
	"and underscores, start with a letter, and avoid the names of system accounts")

// CheckName tells why an account cannot have this name.
func CheckName(name string) error {
	switch {
	case sshkeys.IsPrivate(name):
		return sshkeys.ErrPrivate
	case !accountName.MatchString(name):
		return ErrInvalidName
	case slices.Contains(systemAccounts, name):
		return fmt.Errorf("%q is a system account and cannot log in; choose another name", name)
	}
	return nil
}

// DefaultUser names the administrator after the image's image_original_user, where that can log in.
func DefaultUser(imageUser string) string {
	if CheckName(imageUser) != nil {
		return "bastion"
	}
	return imageUser
}

// addTo also sets the last day by command, because cloud-init leaves an account that the image has as it is.
func (a Account) addTo(config *cloudinit.Config, user cloudinit.User) {
	config.Users = append(config.Users, user)
	if a.Expires != "" {
		config.Commands = append(config.Commands, []string{"usermod", "--expiredate", a.DisabledOn(), a.Name})
	}
}

func (a Account) user() cloudinit.User {
	user := cloudinit.User{
		Name:           a.Name,
		Shell:          noShell,
		ExpireDate:     a.DisabledOn(),
		NoUserGroup:    slices.Contains(systemGroups, a.Name),
		LockPassword:   true,
		AuthorizedKeys: sshkeys.Strings(a.Keys),
	}
	if a.Sudo {
		user.Shell, user.Sudo = loginShell, anyCommand
	}
	return user
}
