package bastion

import (
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/bastion/live"
)

// theAdministrator stands for an account name that may be secret, or not known yet.
const theAdministrator = live.Administrator

// savedGuest returns who had access when the run began. It is false if that cannot be told.
func (p *plan) savedGuest() (g guest.Guest, known bool) {
	if p.savedServerID() == "" {
		return g, true
	}
	text, administrator := p.saved.userData(asText(p.saved[p.serving.name("server")].UserData))
	g, err := guest.Parse(text)
	if roster := p.savedRoster(); roster.People != nil {
		roster.Fill(&g)
	}
	if err == nil && g.Accounts[0].Name == administrator {
		g.Accounts[0].Name = theAdministrator
	}
	return g, err == nil
}

// summarise says in people's names what the run does, if it brings a new server or a new list.
func (b *builder) summarise(h *host) {
	stays := h.id == b.savedServerID() && h.id != ""
	if stays && (h.list == nil || !b.LiveAccess) || h.failure != "" || h.unconfirmed {
		return
	}
	before, known := b.savedGuest()
	after, meta := b.accounts.onGuest(theAdministrator)
	var changes []string
	if known && !meta.Unknown && !b.userCAs.Unknown {
		changes = guest.Changes(before.Accounts, after)
		if !slices.Equal(before.UserCAKeys, b.userCAs.V) {
			changes = append(changes, "changes the trusted certificate authorities")
		}
	}
	if len(changes) > 0 {
		b.infof("this update %s", strings.Join(changes, "; "))
	}
	switch {
	case b.running == nil, stays && len(changes) == 0:
	case stays:
		b.infof("%s", b.liveSessions())
	case b.target != b.serving:
		b.infof("a new server boots beside the old one and takes the floating IP when it is ready, which ends everybody's sessions")
	default:
		b.infof("the server is replaced, which ends everybody's sessions and takes the bastion away for one boot")
	}
	if lost := guest.LoseRoot(before.Accounts, after); len(lost) > 0 && !meta.Unknown && before.HostKey.Public == b.hostKey.V.Public {
		b.c.Warnf("sudo, or a key with sudo, is taken from %s, who could read the host key; change `hostKeyGeneration` "+
			"if that person is leaving or the key was stolen", strings.Join(lost, " and "))
	}
}
