package bastion

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/access"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

func (p *plan) planServer() {
	if len(p.accounts) == 0 {
		// That has been reported. A placeholder lets the other checks run.
		p.accounts = accounts{{Account: &access.Account{Keys: input.Unknown[[]sshkeys.Key]()}}}
	}
	newKey, err := sshkeys.NewHostKey()
	p.c.Problems.Add("", err)
	p.checkUserData(newKey)
	p.checkLive()
	if p.CreateKeyPair {
		p.keyPairKey = p.accounts.keyPairKey(p.c.Problems)
	}
	p.hostKey = remember.Once(p.c, remember.Decision[sshkeys.HostKey]{
		Name:    "host-key",
		Key:     input.Derive(remember.Key{"generation": fmt.Sprint(p.HostKeyGeneration.V)}, p.HostKeyGeneration),
		Fresh:   input.Derive(newKey, input.Meta{Secret: true}),
		Random:  true,
		UsedBy:  p.usedBy(),
		Options: p.hostKeyOptions(),
	})
	p.c.Problems.Add("", p.findRunning())
	p.planLive()

	// The flavor and image may be gone without harm, for as long as the server stays.
	var flavorFailures problem.List
	flavor := server.LookUp(p.cloud, &flavorFailures, p.Flavor, (*openstack.Session).FindFlavor)
	started := p.decideBoot(flavor, flavorFailures.Err())
	p.decideFlavor(flavor, &flavorFailures, started)
	p.decideUserData(started)
	p.decideSlot()
	p.checkQuota(flavor.V, started.V)
}

// hostKeyOptions make a new host key a replacement where protect forbids those.
func (p *plan) hostKeyOptions() []pulumi.ResourceOption {
	if !p.c.Protected() {
		return nil
	}
	return []pulumi.ResourceOption{pulumi.ReplaceOnChanges([]string{"key"})}
}

func (p *plan) publicHostKey() input.Value[sshkeys.Key] {
	public := input.Derive(p.hostKey.V.Public, p.hostKey)
	public.Secret = false
	return public
}

// guest returns as much as is known of the guest, and whether that is everything.
func (p *plan) guest(administrator string) (guest.Guest, input.Meta) {
	known, meta := p.accounts.onGuest(administrator)
	g := guest.Guest{
		Accounts: known, UserCAKeys: p.userCAs.V, HostKey: p.hostKey.V, Port: p.SSHPort.V, UserData: p.UserData.V,
		RebootTime: p.RebootTime.V,
	}
	if p.AutomaticUpdates.Set {
		g.AutomaticUpdates = &p.AutomaticUpdates.V
	}
	if p.ConfigDrive.Set {
		g.ConfigDrive = &p.ConfigDrive.V
	}
	meta = input.Derive(true, meta, p.userCAs).Meta
	if p.LiveAccess {
		meta = p.withAgent(&g)
	}
	return g, input.Derive(true, meta, p.hostKey, p.SSHPort, p.UserData, p.User, p.AutomaticUpdates, p.RebootTime, p.ConfigDrive).Meta
}

// digest may be shown although the guest is secret.
func (p *plan) digest() input.Value[string] {
	g, meta := p.guest(p.User.V)
	meta.Secret = false
	return input.Derive(g.Digest(), meta)
}

// checkUserData renders with placeholders of the greatest length, so that a first preview is checked too.
func (p *plan) checkUserData(hostKey sshkeys.HostKey) {
	g, _ := p.guest(cmp.Or(p.User.V, strings.Repeat("a", 32)))
	g.HostKey, g.LaunchID = hostKey, boot{}.launchID(0, "")
	_, warnings, err := g.Render()
	p.c.Problems.Add(p.UserData.Path, err)
	for _, warning := range warnings {
		p.c.Warnf("%s: %s", p.UserData.Path, warning)
	}
}

// decideUserData keeps the text that the server started with, so that a new release of this package replaces nothing.
func (p *plan) decideUserData(started input.Value[boot]) {
	administrator := p.User
	if !administrator.Set && p.accounts.hasAdministrator() {
		administrator = input.Derive(started.V.ImageUser, started)
		if administrator.V != "" && p.accounts.has(administrator.V) {
			p.c.Problems.Addf("user", "the administrator is named %q after the image's default user, "+
				"and `users` has that name too; set `user` to another name", administrator)
		}
	}
	p.administrator = administrator

	digest := p.digest()
	p.launchID = input.Derive(started.V.launchID(p.Generation.V, digest.V), started, p.Generation, digest)
	g, _ := p.guest(administrator.V)
	g.LaunchID = p.launchID.V
	text, _, err := g.Render()
	if p.c.Problems.Len() == 0 {
		p.c.Problems.Add(p.UserData.Path, err)
	}
	p.userData = remember.Once(p.c, remember.Decision[string]{
		Name: "user-data",
		// The parts of the launch ID, so that a preview shows why the server is replaced.
		Key: input.Derive(remember.Key{
			"disk": started.V.disk(), "inPlaceOf": started.V.InPlaceOf, "generation": p.Generation.V,
			"accountsAndUserData": digest.V, "user": administrator.V,
		}, p.launchID, administrator),
		Fresh:  input.Derive(text, p.launchID, administrator, input.Meta{Secret: true}),
		UsedBy: p.usedBy(),
	})
}
