package bastion

import (
	"slices"
	"strings"
	"time"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/bastion/live"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

func (b *builder) summarise(s *component.Summary) {
	if b.summariseServer(s) {
		s.Take(component.AnyOp, "BastionAccess", "BastionBootCheck", "ServerFlavor")
		b.summarisePeople(s)
	}
	if s.Take(component.AnyOp, "ServerFlavor") != nil && b.resizes {
		s.Sayf(component.Interrupt, "Resizes the server, which restarts it and ends everybody's sessions")
	}
	for _, list := range s.Take(component.Create|component.Replace|component.Update, "BastionAccess") {
		if b.summarisePeople(s) {
			b.summariseSessions(s)
		} else if !list.Changes("timeout") {
			s.Sayf(component.Update, "Sends the server its accounts again")
		}
	}
	if s.Take(component.Create|component.Replace|component.Update, "BastionBootCheck") != nil && b.WaitForReady.V {
		s.Sayf(component.Update, "Checks that the server has booted")
	}
	for _, memory := range s.Take(component.Update|component.Replace, "Memory") {
		if memory.Name == "host-key" && !b.hostKey.Known() {
			s.Sayf(component.Interrupt, "Gives the bastion another host key, so everybody needs its new line for known_hosts")
		}
	}
	s.Take(component.AnyOp, "ServerSweeper", "BastionAccess", "BastionBootCheck")
	s.SayEach(s.Take(component.AnyOp, "Instance", "Keypair"), map[string]string{"Instance": "the server", "Keypair": "the key pair"})
	server.Summarise(s)
}

// summariseServer tells whether the update brings a new server.
func (b *builder) summariseServer(s *component.Summary) bool {
	created := s.Take(component.Create|component.Replace, "Instance")
	if created == nil {
		s.SayEach(s.Take(component.Delete, "Instance"), map[string]string{"Instance": "the server that no longer has the bastion's address"})
		return false
	}
	old := s.Take(component.Delete, "Instance")
	switch {
	case b.running == nil && old == nil && created[0].Op == component.Create:
		s.Sayf(component.Create, "Creates the server")
		return true
	case b.nova != nil && b.running == nil && b.prefix.Known():
		s.Sayf(component.Replace, "Replaces the server, which is gone")
	case b.target != b.serving:
		s.Sayf(component.Replace, "Replaces the server: the new one boots beside the old one and takes the floating IP when it is ready, "+
			"which ends everybody's sessions")
	default:
		s.Sayf(component.Replace, "Replaces the server, which ends everybody's sessions and takes the bastion away for one boot")
	}
	for _, note := range b.replacementNotes {
		s.Sayf(component.Replace, "%s", note)
	}
	if b.c.Retained() {
		s.Sayf(component.Replace, "Deletes the old server in spite of retainOnDelete, because it has the bastion's address and its old keys")
	}
	return true
}

// summarisePeople says in people's names who gains and loses access, and tells whether anybody may.
func (b *builder) summarisePeople(s *component.Summary) bool {
	before, known := b.savedGuest()
	after, meta := b.accounts.onGuest(theAdministrator)
	if !known || meta.Unknown || b.userCAs.Unknown {
		s.Sayf(component.Update, "May change who can log in, which this preview cannot tell")
		return true
	}
	changes := guest.Changes(before.Accounts, after)
	if !slices.Equal(before.UserCAKeys, b.userCAs.V) {
		changes = append(changes, "changes the trusted certificate authorities")
	}
	byOp := map[component.Op][]string{}
	for _, change := range changes {
		op := component.Update
		if strings.HasPrefix(change, "removes ") || strings.HasPrefix(change, "takes ") {
			op = component.Delete
		} else if b.savedServerID() == "" {
			op = component.Create
		}
		byOp[op] = append(byOp[op], change)
	}
	for op, phrases := range byOp {
		// A long list is cut short, which must not hide who gets root.
		slices.SortStableFunc(phrases, func(a, b string) int { return strings.Count(b, "sudo") - strings.Count(a, "sudo") })
		text := op.List(phrases)
		s.Sayf(op, "%s%s", strings.ToUpper(text[:1]), text[1:])
	}
	return changes != nil
}

// summariseSessions says whose sessions a change to the running server ends.
func (b *builder) summariseSessions(s *component.Summary) {
	wanted, meta := b.roster(b.administrator.V)
	switch losers := b.savedRoster().Losers(wanted, time.Now().UTC().Format(time.DateOnly)); {
	case meta.Unknown:
		s.Sayf(component.Interrupt, "The server keeps running, and ends the sessions of anybody who loses access")
	case len(losers) > 0:
		s.Sayf(component.Interrupt, "The server keeps running: the sessions of %s end, and all others stay open", component.Interrupt.List(losers))
	default:
		s.Sayf(component.Update, "The server keeps running, and all sessions stay open")
	}
}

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

// warnOfHostKey is for a new server that keeps the host key, although somebody who could read it loses root.
func (b *builder) warnOfHostKey(h *host) {
	if h.id == b.savedServerID() || h.failure != "" {
		return
	}
	before, _ := b.savedGuest()
	after, meta := b.accounts.onGuest(theAdministrator)
	if lost := guest.LoseRoot(before.Accounts, after); len(lost) > 0 && !meta.Unknown && before.HostKey.Public == b.hostKey.V.Public {
		b.c.Warnf("sudo, or a key with sudo, is taken from %s, who could read the host key; change `hostKeyGeneration` "+
			"if that person is leaving or the key was stolen", strings.Join(lost, " and "))
	}
}
