package bastion

import (
	"cmp"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/access"
)

// accounts has the administrator first, if there is one, and then the users by name.
type accounts []account

// An account is somebody who may log in, with their limits.
type account struct {
	*access.Account
	permitOpen input.Value[[]string]
	expires    input.Value[string]
}

func (all accounts) withSources() (sources []*access.Account) {
	for _, account := range all {
		sources = append(sources, account.Account)
	}
	return sources
}

func (all accounts) has(name string) bool {
	return slices.ContainsFunc(all, func(a account) bool { return a.Name == name })
}

func (all accounts) hasAdministrator() bool { return all.has("") }

func (all accounts) haveNoKey() bool {
	return !slices.ContainsFunc(all, func(a account) bool { return a.Keys.Unknown || len(a.KnownKeys) > 0 })
}

// onGuest returns what is known of the accounts, and whether that is everything and may be shown.
func (all accounts) onGuest(administrator string) (known []guest.Account, meta input.Meta) {
	var origins []input.Origin
	for _, account := range all {
		known = append(known, guest.Account{
			Name: cmp.Or(account.Name, administrator), Keys: account.KnownKeys, Sudo: account.Sudo.V,
			PermitOpen: account.permitOpen.V, Expires: account.expires.V,
		})
		origins = append(origins, account.Keys, account.Sudo, account.permitOpen, account.expires)
	}
	return known, input.Derive(true, origins...).Meta
}

// primary is the account that the outputs name: the first with sudo, or else the first.
func (all accounts) primary() input.Value[access.Account] {
	var origins []input.Origin
	for _, account := range all {
		origins = append(origins, account.Sudo)
		if account.Sudo.V {
			return input.Derive(*account.Account, origins...)
		}
	}
	return input.Derive(*all[0].Account, origins...)
}

// keyPairKey picks a key that Nova can import, which security keys are not. It is absent if the account has lost all
// its keys, which must not block a change to the others.
func (all accounts) keyPairKey(problems *problem.List) input.Value[string] {
	primary := all.primary()
	keys := primary.V.Keys
	for _, key := range keys.V {
		if !strings.HasPrefix(key.Type(), "sk-") {
			return input.Derive(string(key.Bare()), keys, primary)
		}
	}
	if !primary.V.HasSources() && primary.Known() {
		problems.Addf("createKeyPair", "the account logs in with certificates alone, so there is no key for Nova; "+
			"add one, or remove createKeyPair")
	}
	if !keys.Unknown && len(keys.V) == 0 {
		return input.Value[string]{}
	}
	if keys.Known() {
		problems.Addf("createKeyPair", "Nova cannot import a security key (sk-...), and the account has no other key; "+
			"add one, or remove createKeyPair")
	}
	return input.Derive("", keys, primary, input.Unknown[string]())
}
