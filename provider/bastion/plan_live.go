package bastion

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/guest"
	"github.com/openstackx/pulumi-openstackx/provider/bastion/live"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/remember"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

// A livePlan is what liveAccess adds to a plan.
type livePlan struct {
	signer input.Value[live.SigningKey]
	sudo   input.Value[live.SudoRecord]
}

// withAgent takes the people out of a guest with liveAccess, so that they no longer decide whether it is replaced.
// It returns the Meta of what the guest has in their place.
func (p *plan) withAgent(g *guest.Guest) input.Meta {
	g.Accounts, g.UserCAKeys = nil, nil
	g.Agent = live.Agent(p.live.signer.V, fmt.Sprintf("%d %q", p.live.sudo.V.Revocations, p.User.V))
	return input.Derive(true, p.live.signer, p.live.sudo).Meta
}

// roster returns as much as is known of who has access, and whether that is everything and may be shown.
func (p *plan) roster(administrator string) (live.Roster, input.Meta) {
	known, meta := p.accounts.onGuest(administrator)
	return live.NewRoster(known, administrator, p.userCAs.V), input.Derive(true, meta, p.userCAs).Meta
}

// checkLive refuses what would keep the list from the guest, or the guest from applying it.
func (p *plan) checkLive() {
	if !p.LiveAccess {
		return
	}
	for _, account := range p.accounts {
		if strings.HasPrefix(cmp.Or(account.Name, p.User.V), live.ReservedPrefix) {
			p.c.Problems.Addf("liveAccess", "it needs the account names that start with %q; choose another name", live.ReservedPrefix)
		}
		// sshd would allow the destinations of both.
		hasOwn := slices.ContainsFunc(account.KnownKeys, func(key sshkeys.Key) bool { return live.HasOption(key, "permitopen") })
		if account.permitOpen.Set && hasOwn {
			p.c.Problems.Addf(account.permitOpen.Path, "a key of %s has a permitopen option too, and liveAccess cannot combine the two; "+
				"remove one of them", account.Name)
		}
	}
	// Without a config drive, only the metadata service can boot the server.
	vouchedFor := p.ConfigDrive.Set && !p.ConfigDrive.V
	if !vouchedFor && !p.c.MayStillChange(p.Subnet.Meta) && p.mayLackMetadata().V {
		p.c.Problems.Addf("liveAccess", "the accounts reach the server through the metadata service, and `subnet` shows no sign of one; "+
			"give it DHCP and a router first, or remove liveAccess. If the cloud serves metadata there all the same, set `configDrive` to false")
	}
	if p.nova != nil {
		p.checkMetadataLimit()
	}
}

func (p *plan) checkMetadataLimit() {
	limit, err := p.nova.MetadataLimit(p.cloud.Ctx)
	if err != nil {
		p.c.Warnf("liveAccess: %v", err)
	}
	others := len([]string{fingerprintKey, recordedKey})
	if p.running != nil {
		others = max(others, len(p.running.Metadata)-live.CountItems(p.running.Metadata))
	}
	roster, _ := p.roster(cmp.Or(p.User.V, live.Administrator))
	if need := roster.ItemCount() + others; limit > 0 && need > limit {
		p.c.Problems.Addf("liveAccess", "the server would need %d metadata items with these accounts, and Nova allows %d; "+
			"give fewer keys, use trustedUserCaKeys, or ask the cloud's operator to raise the quota metadata_items", need, limit)
	}
}

func (p *plan) planLive() {
	if !p.LiveAccess {
		return
	}
	newKey, err := live.NewSigningKey()
	p.c.Problems.Add("", err)
	p.live.signer = remember.Once(p.c, remember.Decision[live.SigningKey]{
		Name:    "access-key",
		Key:     input.Derive(remember.Key{"generation": fmt.Sprint(p.HostKeyGeneration.V)}, p.HostKeyGeneration),
		Fresh:   input.Derive(newKey, input.Meta{Secret: true}),
		Random:  true,
		UsedBy:  p.usedBy(),
		Options: []pulumi.ResourceOption{replaceable},
	})
	record := p.sudoRecord()
	digest := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, record.V)))
	p.live.sudo = remember.Once(p.c, remember.Decision[live.SudoRecord]{
		Name: "sudo-keys", Key: input.Derive(remember.Key{"digest": digest}, record), Fresh: record, Options: []pulumi.ResourceOption{replaceable},
	})
	switch losers := record.V.Losers(p.usedBy()); {
	case p.c.Problems.Len() > 0 || p.running == nil:
	case record.Known() && p.live.sudo.Known() && !slices.Equal(p.live.sudo.V.Grants, record.V.Grants):
		p.c.Problems.Addf("liveAccess", "this run leaves out the record of who has sudo, which decides whether the server is replaced; %s", p.includeAll())
	case p.saved["access-key"].Value == nil:
		p.noteReplacement("Turning liveAccess on replaces the server once, because the running one has no agent to apply changes")
	case record.Unknown:
		p.noteReplacement("The keys that have sudo are not known yet, so this preview assumes that one is taken away, which replaces the server")
	case len(losers) > 0:
		p.noteReplacement("liveAccess cannot keep the server, because sudo or a key with sudo is taken from %s, or restricted: "+
			"root could have stopped the agent, and could fake its confirmation", component.List(losers))
	}
}

// sudoRecord is unknown only if an account that has sudo, or may get it, is.
func (p *plan) sudoRecord() input.Value[live.SudoRecord] {
	var origins []input.Origin
	for _, account := range p.accounts {
		if account.Sudo.V || account.Sudo.Unknown {
			origins = append(origins, account.Sudo, account.Keys, account.expires, p.userCAs)
		}
	}
	var earlier live.SudoRecord
	if text := asText(p.saved["sudo-keys"].Value); text != "" {
		p.c.Problems.Add("", json.Unmarshal([]byte(text), &earlier))
	}
	roster, _ := p.roster(live.Administrator)
	return server.Detach(input.Derive(earlier.Next(roster, p.usedBy()), origins...))
}

func (p *plan) includeAll() string {
	return fmt.Sprintf("include all of the bastion: `pulumi up --target '**::%s-*'`", p.c.Name)
}

// listMeta is secret if the list in the server's metadata is made from secrets.
func (p *plan) listMeta() input.Meta {
	_, meta := p.roster("")
	return input.Meta{Secret: p.LiveAccess && (meta.Secret || p.User.Secret)}
}
