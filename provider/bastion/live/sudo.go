package live

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// A SudoRecord counts the times that a key has lost sudo. The count is in the server's digest, because root could stop
// the agent and fake its confirmation. The stack saves it before any list is sent, so a killed run forgets no key.
type SudoRecord struct {
	Grants      []Grant `json:"grants"`
	Revocations int     `json:"revocations"`
	// Held are all grants that Server has had, once one is taken away. While that server is still there, giving them
	// all back undoes the revocation.
	Held   []Grant `json:"heldGrants,omitempty"`
	Server string  `json:"server,omitempty"`
}

// A Grant is a key that leads to root. New options or an earlier end can take it away as well as its removal does.
type Grant struct {
	Label       string `json:"label"`
	Fingerprint string `json:"fingerprint"`
	// Options is a digest, or empty if the key has none.
	Options    string `json:"options,omitempty"`
	DisabledOn string `json:"disabledOn"`
}

// notIn returns the grants that none of the others covers.
func notIn(others, grants []Grant) []Grant {
	return slices.DeleteFunc(slices.Clone(grants), func(old Grant) bool {
		return slices.ContainsFunc(others, func(now Grant) bool {
			return now.Label == old.Label && now.Fingerprint == old.Fingerprint &&
				(now.Options == "" || now.Options == old.Options) && now.DisabledOn >= old.DisabledOn
		})
	})
}

func (r Roster) grants() (grants []Grant) {
	for _, label := range r.labels() {
		entry := r.entry(label)
		if !entry.Sudo {
			continue
		}
		for _, k := range entry.Keys {
			grant := Grant{Label: label, Fingerprint: k.Fingerprint, DisabledOn: cmp.Or(entry.DisabledOn, SomeDay)}
			if k.Options != "" {
				grant.Options = fmt.Sprintf("%.8x", sha256.Sum256([]byte(k.Options)))
			}
			grants = append(grants, grant)
		}
	}
	return grants
}

// Next returns the record for a roster, and the ID of the server that runs now.
func (s SudoRecord) Next(r Roster, running string) SudoRecord {
	grants := r.grants()
	if slices.Equal(grants, s.Grants) {
		return s
	}
	revocations, held := s.Revocations, s.Grants
	if s.Server != "" && s.Server == running {
		revocations, held = revocations-1, slices.Concat(s.Held, notIn(s.Held, held))
	}
	if len(notIn(grants, held)) == 0 {
		return SudoRecord{Grants: grants, Revocations: revocations}
	}
	return SudoRecord{Grants: grants, Revocations: revocations + 1, Held: held, Server: running}
}

// Losers labels the accounts for whose sake the running server has to go.
func (s SudoRecord) Losers(running string) (labels []string) {
	if running == "" || running != s.Server {
		return nil
	}
	for _, lost := range notIn(s.Grants, s.Held) {
		labels = append(labels, lost.Label)
	}
	return server.Sorted(labels)
}
