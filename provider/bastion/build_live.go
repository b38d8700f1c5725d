package bastion

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/live"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// A sentList is the child that gives a server its accounts.
type sentList struct {
	pulumi.CustomResourceState
	People      pulumi.StringMapOutput   `pulumi:"people"`
	Authorities pulumi.StringArrayOutput `pulumi:"authorities"`
	Serving     pulumi.BoolOutput        `pulumi:"serving"`
	Lingering   pulumi.StringArrayOutput `pulumi:"lingering"`
	Failure     pulumi.StringOutput      `pulumi:"failure"`
}

// sendAccounts does not wait for the boot, which itself waits for the first list.
func (b *builder) sendAccounts(h *host) error {
	name, options := h.slot.name("access"), []pulumi.ResourceOption{replaceable}
	switch {
	case b.LiveAccess && h.slot == b.target && (h.id == "" || h.userData == "" || live.HasAgent(h.userData)):
	case b.saved[name].People != nil && h.id == b.savedServerID():
		// The server was to be replaced, and keeps what it has.
		options = append(options, pulumi.IgnoreChanges([]string{"signingKey", "people", "authorities"}))
	default:
		return nil
	}
	roster, meta := b.roster(b.administrator.V)
	h.list = &sentList{}
	return component.Register(b.c, live.BastionAccess{}, b.c.Child(name), func(a *live.AccessArgs) component.Inputs {
		return component.Inputs{
			&a.Region: b.Region, &a.ServerID: h.instance.ID(), &a.SigningKey: b.live.signer.Or(""),
			&a.People: input.Derive(roster.People, meta, b.administrator), &a.Authorities: input.Derive(roster.Authorities, b.userCAs),
			&a.Timeout: server.Detach(server.Part(int(b.readyTimeout.Seconds()), b.ReadyTimeout)),
		}
	}, h.list, options...)
}

// awaitAccounts fails the run unless the server has confirmed the program's accounts.
func (b *builder) awaitAccounts(h *host) error {
	if h.list == nil {
		return nil
	}
	h.ready = append(h.ready, h.list)
	failure, _ := await(b.cloud.Ctx, h.list.Failure)
	_, created := await(b.cloud.Ctx, h.list.ID().ToStringOutput())
	const fix = "Fix the cause and run `pulumi up` again, or change `generation` to replace the server"
	wanted, meta := b.roster(b.administrator.V)
	switch sent := b.sentRoster(h); {
	case h.failure != "":
	case !created && !b.c.DryRun():
		h.failure = errNotCreated
	case failure != "" && valueOf[bool](b, h.list.Serving):
		h.unconfirmed = true
		b.c.Unmetf("the server %s has not confirmed its new accounts: %s. %s"+fix, h.id, failure, live.Lingering(valueOf[[]string](b, h.list.Lingering)))
	case failure != "":
		h.failure = errNotCreated
		consequence := "Nobody may be able to log in"
		if h.slot != b.serving {
			consequence = "The old server goes on serving, with its old accounts and keys"
		}
		b.c.Unmetf("the new server %s has not confirmed its accounts: %s. %s. "+fix, h.id, failure, consequence)
	case h.slot != b.target || !b.LiveAccess:
	case len(b.live.sudo.V.Losers(h.id)) > 0:
		h.unconfirmed = true
		b.c.Unmetf("this run leaves out the server, which must be replaced to take sudo away; %s", b.includeAll())
	case sent.People != nil && !meta.Unknown && !b.administrator.Unknown && !sent.Equal(wanted):
		h.unconfirmed = true
		b.c.Unmetf("this run leaves out the server's accounts, so they stay as the outputs show; %s", b.includeAll())
	}
	return nil
}

// sentRoster has no People if the server has no list, or a preview does not know it.
func (b *builder) sentRoster(h *host) (sent live.Roster) {
	if h.list == nil {
		return sent
	}
	return live.Roster{People: valueOf[map[string]string](b, h.list.People), Authorities: valueOf[[]string](b, h.list.Authorities)}
}

// savedRoster is what the serving server was sent before this run. It has no People without liveAccess.
func (p *plan) savedRoster() (saved live.Roster) {
	outputs := p.saved[p.serving.name("access")]
	if people, _ := outputs.People.(map[string]any); people != nil {
		saved.People = map[string]string{}
		for label, person := range people {
			saved.People[label] = asText(person)
		}
	}
	authorities, _ := outputs.Authorities.([]any)
	for _, authority := range authorities {
		saved.Authorities = append(saved.Authorities, asText(authority))
	}
	return saved
}

// valueOf waits for an output. It is zero if it is unknown, or its resource has failed.
func valueOf[T any](b *builder, output pulumi.Output) T {
	result, _ := internals.UnsafeAwaitOutput(b.cloud.Ctx, output)
	value, _ := result.Value.(T)
	return value
}
