package live

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

// Administrator labels the account whose name may be secret, or not known yet. The others' labels are their names.
const Administrator = "the administrator"

// A Roster is who has access, as the stack stores it.
type Roster struct {
	// People has a person's JSON under each label, so that a preview shows one line for each who changes.
	People map[string]string `pulumi:"people"`
	// Authorities sign certificates that log in to the account which they name.
	Authorities []string `pulumi:"authorities"`
}

// A person is a [guest.Account] with field names that never change.
type person struct {
	Name       string        `json:"name"`
	Keys       []sshkeys.Key `json:"keys,omitempty"`
	Sudo       bool          `json:"sudo,omitempty"`
	PermitOpen []string      `json:"permitOpen,omitempty"`
	Expires    string        `json:"expires,omitempty"`
}

// NewRoster takes the accounts, of which the one named administrator gets that label.
func NewRoster(accounts []guest.Account, administrator string, authorities []sshkeys.Key) Roster {
	r := Roster{People: map[string]string{}, Authorities: sshkeys.Strings(authorities)}
	for _, account := range accounts {
		label := account.Name
		if label == administrator {
			label = Administrator
		}
		text, _ := json.Marshal(person(account)) // it has only texts and flags
		r.People[label] = string(text)
	}
	return r
}

// Equal tells whether both give the same access.
func (r Roster) Equal(other Roster) bool {
	return maps.Equal(r.People, other.People) && slices.Equal(r.Authorities, other.Authorities)
}

// labels has the administrator first.
func (r Roster) labels() []string {
	order := map[string]int{Administrator: -1}
	return slices.SortedFunc(maps.Keys(r.People), func(a, b string) int { return cmp.Or(order[a]-order[b], cmp.Compare(a, b)) })
}

func (r Roster) account(label string) guest.Account {
	var stored person
	_ = json.Unmarshal([]byte(r.People[label]), &stored) // a missing account has no keys
	return guest.Account(stored)
}

// Fill gives a guest the roster's accounts and authorities.
func (r Roster) Fill(g *guest.Guest) {
	g.Accounts, g.UserCAKeys = nil, nil
	for _, label := range r.labels() {
		g.Accounts = append(g.Accounts, r.account(label))
	}
	for _, authority := range r.Authorities {
		g.UserCAKeys = append(g.UserCAKeys, sshkeys.Key(authority))
	}
}

// SomeDay is after every account's last.
const SomeDay = "9999-12-31"

// Losers labels those who may do less on that day under the next roster. The agent ends the sessions of today's.
func (r Roster) Losers(next Roster, day string) []string {
	return slices.DeleteFunc(r.labels(), func(label string) bool {
		old, now := r.entry(label), next.entry(label)
		endsSooner := now.DisabledOn != "" && now.DisabledOn <= day && now.DisabledOn < cmp.Or(old.DisabledOn, SomeDay)
		reachesAsFar := now.PermitOpen == nil || old.PermitOpen != nil && within(old.PermitOpen, append(now.PermitOpen, guest.Nowhere))
		return within(old.Keys, now.Keys) && (now.Sudo || !old.Sudo) && reachesAsFar && !endsSooner
	})
}

func within[T comparable](part, whole []T) bool {
	return !slices.ContainsFunc(part, func(item T) bool { return !slices.Contains(whole, item) })
}
