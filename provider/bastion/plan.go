package bastion

import (
	"fmt"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/access"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/sshkeys"
)

// A plan is everything that the children are made from.
type plan struct {
	config
	c     *component.Context
	cloud server.Cloud
	// nova is nil in a preview that does not know the cloud yet.
	nova *nova.Client
	// prefix is the server's name in OpenStack, and the start of the other names.
	prefix           input.Value[string]
	network          server.Network
	floatingIPSubnet input.Value[neutron.Subnet]
	configDrive      input.Value[bool]
	move             move

	saved saved
	// serving has the bastion's address now, and target is to have it.
	serving, target slot
	// runningIDs are the servers with the bastion's name. The name identifies them because the host key may be about to change.
	runningIDs []string
	// running is the bastion's server. If it is nil, withoutServer has what exists of the network.
	running       *nova.Server
	withoutServer neutron.Inventory

	hostKey input.Value[sshkeys.HostKey]
	live    livePlan
	// boot and flavorID describe the server that would be created today. If a name has come to mean something else
	// since the running server was created, the property is in ignored and the server stays.
	boot     input.Value[boot]
	flavorID input.Value[string]
	ignored  []string
	// keepsFlavor says that the flavor's name is the same, and no longer means the running server's flavor.
	keepsFlavor bool

	// replacementNotes are sentences for the summary, in case the server is replaced.
	replacementNotes []string

	launchID, userData, administrator, keyPairKey input.Value[string]
}

// makePlan checks the inputs, then the cloud, and then reads what the stack remembers, which stops changing at the
// first problem.
func makePlan(c *component.Context, args *Args) *plan {
	p := &plan{config: check(args, c.Problems), c: c}
	p.prefix = args.NamePrefix.Or(defaultPrefix(c))
	for _, warning := range p.warnings {
		c.Warnf("%s", warning)
	}
	if args.CreateBeforeDelete {
		c.RefuseRetainOnDelete("createBeforeDelete would leave each old server running, with its old keys")
	}
	access.ReadKeys(c, p.accounts.withSources()...)

	var connected bool
	p.cloud, connected = server.Connect(c, args.Region)
	if !connected {
		return p
	}
	p.saved = readSaved(c)
	p.serving = p.saved.serving()
	p.planNetwork()
	p.c.Problems.Add("", p.findSaved())
	args.AddGithubKeys(c, args.Generation, p.usedBy(), p.accounts.withSources()...)
	p.planServer()
	p.claimFloatingIP()
	if p.accounts.haveNoKey() && len(input.Items(p.userCAs)) == 0 {
		c.Unmetf("all keys have been removed on GitHub, so nobody can log in; add one there and change `generation`, or give one in the program")
	}
	return p
}

func (p *plan) noteReplacement(format string, args ...any) {
	p.replacementNotes = append(p.replacementNotes, fmt.Sprintf(format, args...))
}

func defaultPrefix(c *component.Context) string {
	alias := sshAlias(c)
	return alias[max(0, len(alias)-maxPrefixLength):]
}
