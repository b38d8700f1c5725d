package guest

import (
	"fmt"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

// Changes names what differs, in phrases such as "adds ann (sudo)". They quote only names, as all else may be secret.
func Changes(before, after []Account) (phrases []string) {
	for _, now := range after {
		old, existed := find(before, now.Name)
		switch {
		case existed:
			phrases = append(phrases, old.changes(now)...)
		case now.Sudo:
			phrases = append(phrases, "adds "+now.Name+" (sudo)")
		default:
			phrases = append(phrases, "adds "+now.Name)
		}
	}
	for _, old := range before {
		if _, stays := find(after, old.Name); !stays {
			phrases = append(phrases, "removes "+old.Name)
		}
	}
	return phrases
}

// LoseRoot names the accounts from which sudo, or a key with sudo, is taken.
func LoseRoot(before, after []Account) (names []string) {
	for _, old := range before {
		now, _ := find(after, old.Name)
		if old.Sudo && (!now.Sudo || old.keysNotIn(now) > 0) {
			names = append(names, old.Name)
		}
	}
	return names
}

func find(accounts []Account, name string) (Account, bool) {
	i := slices.IndexFunc(accounts, func(a Account) bool { return a.Name == name })
	if i < 0 {
		return Account{}, false
	}
	return accounts[i], true
}

func (a Account) changes(now Account) (phrases []string) {
	say := func(applies bool, format string) {
		if applies {
			phrases = append(phrases, fmt.Sprintf(format, a.Name))
		}
	}
	added, removed := now.keysNotIn(a), a.keysNotIn(now)
	newOptions := slices.ContainsFunc(now.Keys, func(key sshkeys.Key) bool { return a.has(key) && !slices.Contains(a.Keys, key) })
	say(now.Sudo && !a.Sudo, "gives %s sudo")
	say(a.Sudo && !now.Sudo, "takes sudo from %s")
	say(added > 0, "adds "+countKeys(added)+" of %s")
	say(removed > 0, "removes "+countKeys(removed)+" of %s")
	say(newOptions || added+removed == 0 && len(a.Keys) != len(now.Keys), "changes the options of a key of %s")
	say(!slices.Equal(a.PermitOpen, now.PermitOpen), "changes where %s may jump")
	say(a.Expires != now.Expires, "changes the last day of %s")
	return phrases
}

// has ignores options.
func (a Account) has(key sshkeys.Key) bool {
	return slices.ContainsFunc(a.Keys, func(own sshkeys.Key) bool { return own.Bare() == key.Bare() })
}

func (a Account) keysNotIn(other Account) int {
	return len(slices.DeleteFunc(slices.Clone(a.Keys), other.has))
}

func countKeys(n int) string {
	if n == 1 {
		return "a key"
	}
	return fmt.Sprint(n, " keys")
}
