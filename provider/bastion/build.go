package bastion

import (
	"regexp"
	"strings"

	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/compute"
	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/networking"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/firewall"
)

// A builder registers the children of a plan, and fills the outputs as it goes.
type builder struct {
	*plan
	net  *server.Builder
	out  *BastionStack
	port *networking.Port
	// ready is what the server's first boot waits for.
	ready []pulumi.Resource
}

func build(c *component.Context, p *plan, out *BastionStack) error {
	net := &server.Builder{C: c, Args: &p.CommonArgs, Network: p.network, Prefix: p.prefix}
	b := &builder{plan: p, net: net, out: out}
	address, err := net.FloatingIP(server.Part(p.network.FloatingIP.V.FloatingIP, p.network.FloatingIP), p.prefix)
	if err != nil {
		return err
	}
	for _, step := range []func() error{net.Subnet, b.securityGroups, b.serverPort, b.keyPair} {
		if err := step(); err != nil {
			return err
		}
	}
	instance, err := b.instance()
	if err != nil {
		return err
	}
	// The servers behind the bastion need their route out at first boot too.
	out.NetworkID = net.After(net.NetworkID, net.RouterInterface...)
	out.SubnetID = net.After(net.SubnetID, net.RouterInterface...)
	out.RouterID, out.ServerID, out.PublicIP = net.RouterID, instance.ID().ToStringOutput(), address
	reachedAt := out.PrivateIP
	if p.AssignFloatingIP {
		association, err := net.Associate(address, b.port)
		if err != nil {
			return err
		}
		out.PublicIP = net.After(address, instance, association)
		reachedAt = out.PublicIP
	}
	if err := b.followRunning(instance); err != nil {
		return err
	}
	if err := out.fillSSH(p, reachedAt, instance); err != nil {
		return err
	}
	return net.Guard()
}

// targetRules are those of the group for the servers behind the bastion.
func targetRules(bastionGroupID string) []firewall.Rule {
	return firewall.Sorted(append(firewall.AllEgress(),
		firewall.FromGroup("IPv4", "tcp 22", bastionGroupID), firewall.FromGroup("IPv6", "tcp 22", bastionGroupID)))
}

func (b *builder) securityGroups() error {
	own, err := b.net.SecurityGroup("ssh", input.Of("SSH to the bastion"))
	if err != nil {
		return err
	}
	ownRules, err := b.net.Rules("ssh", own, input.Strings(b.rules))
	if err != nil {
		return err
	}
	target, err := b.net.SecurityGroup("target", input.Of("SSH from the bastion"))
	if err != nil {
		return err
	}
	fromBastion, err := b.net.Rules("target", target, own.ApplyT(targetRules))
	b.ready = append(b.ready, ownRules)
	b.out.SecurityGroupID, b.out.TargetSecurityGroupID = own, b.net.After(target, fromBastion)
	return err
}

// serverPort outlives the server, and so do its addresses.
func (b *builder) serverPort() (err error) {
	groupIDs := b.net.GroupIDs(b.out.SecurityGroupID)
	// A running guest would not notice a new address, so another subnet means another port and server.
	b.port, err = b.net.Port("port", "-port", networking.PortArgs{SecurityGroupIds: groupIDs},
		pulumi.ReplaceOnChanges([]string{"fixedIps"}))
	if err != nil {
		return err
	}
	b.out.PortID, b.out.PrivateIP = b.port.ID().ToStringOutput(), b.port.AllFixedIps.Index(pulumi.Int(0))
	guard, err := b.net.GuardPort("port-groups", b.port, groupIDs, false)
	b.ready = append(b.ready, guard)
	return err
}

// fitsKeyPairName matches the logical names from which Pulumi makes a name that Nova accepts.
var fitsKeyPairName = regexp.MustCompile(`^[\w-][\w -]{0,240}$`)

// keyPair is not given to the server, which has its keys: a colleague's refresh would lose it and replace the server.
func (b *builder) keyPair() error {
	b.out.KeyPairName = server.Output(input.Of(""))
	if !b.keyPairKey.Set {
		return nil
	}
	name, options := b.c.Child("key-pair"), []pulumi.ResourceOption{b.c.Parent()}
	args := &compute.KeypairArgs{PublicKey: input.StringPtr(b.keyPairKey), Region: b.net.Region()}
	if !fitsKeyPairName.MatchString(name) {
		args.Name = pulumi.String(strings.ReplaceAll(defaultPrefix(b.c), ".", "_"))
		options = append(options, pulumi.DeleteBeforeReplace(true))
	}
	keyPair, err := compute.NewKeypair(b.c.Context, name, args, options...)
	if err == nil {
		b.out.KeyPairName = keyPair.Name
	}
	return err
}
