package bastion

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/compute"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/firewall"
)

// replaceable is for the children that come and go with people's keys. Under protect, which guards the address,
// the network and the host key, removing somebody must still work.
var replaceable = pulumi.Protect(false)

// A builder registers the children of a plan, and fills the outputs as it goes.
type builder struct {
	*plan
	net *server.Builder
	out *BastionStack
	// rulesInPlace is what a server's first boot waits for.
	rulesInPlace pulumi.Resource
	serverHooks  *pulumi.ResourceHookBinding
	// resizes says that the server stays, and may get another flavor.
	resizes bool
}

func build(c *component.Context, p *plan, out *BastionStack) error {
	net := &server.Builder{C: c, Args: &p.CommonArgs, Network: p.network, Prefix: p.prefix}
	b := &builder{plan: p, net: net, out: out}
	c.Summarise(b.summarise)
	if err := net.Sweep(); err != nil {
		return err
	}
	address, err := b.floatingIP()
	if err != nil {
		return err
	}
	for _, step := range []func() error{b.securityGroups, net.Subnet, b.keyPair} {
		if err := step(); err != nil {
			return err
		}
	}
	h, err := b.servingHost()
	if err != nil {
		return err
	}
	if err := b.checkTakeover(h); err != nil {
		return err
	}
	// The servers behind the bastion need their route out at first boot too.
	out.NetworkID = net.After(net.NetworkID, net.RouterInterface...)
	out.SubnetID = net.After(net.SubnetID, net.RouterInterface...)
	out.RouterID, out.PublicIP = net.RouterID, address
	out.fillAddresses(h)
	reachedAt := out.PrivateIP
	if p.AssignFloatingIP {
		waited := address
		if p.CreateBeforeDelete {
			waited = net.After(address, h.ready...)
		}
		association, err := net.Associate(waited, h.port)
		if err != nil {
			return err
		}
		out.PublicIP = net.After(address, h.instance, association)
		reachedAt = out.PublicIP
	}
	if err := b.fillAccess(h, reachedAt); err != nil {
		return err
	}
	return net.Guard()
}

func (b *builder) floatingIP() (pulumi.StringOutput, error) {
	var options []pulumi.ResourceOption
	switch subnet := b.floatingIPSubnet; {
	// Without a saved address there is none to replace, and the program may have aliased one that must stay.
	case !subnet.Set, b.saved.id("floating-ip") == "":
	case inRange(subnet.V.CIDR, asText(b.saved["floating-ip"].Address)):
		options = append(options, pulumi.IgnoreChanges([]string{"subnetId"}))
	default:
		// The stock resource would record the change and do nothing.
		options = append(options, pulumi.ReplaceOnChanges([]string{"subnetId"}))
	}
	b.net.FloatingIPSubnet = server.Part(b.floatingIPSubnet.V.ID, b.floatingIPSubnet)
	return b.net.FloatingIP(server.Part(b.network.FloatingIP.V.FloatingIP, b.network.FloatingIP), b.prefix, options...)
}

// targetRules are those of the group for the servers behind the bastion.
func (p *plan) targetRules(bastionGroupID string) []firewall.Rule {
	rules := firewall.AllEgress()
	for _, port := range p.TargetPorts.V {
		traffic := fmt.Sprint("tcp ", port)
		rules = append(rules, firewall.FromGroup("IPv4", traffic, bastionGroupID), firewall.FromGroup("IPv6", traffic, bastionGroupID))
	}
	return firewall.Sorted(rules)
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
	rules := pulumi.All(own, b.TargetPorts.Output()).ApplyT(func(values []any) []firewall.Rule { return b.targetRules(values[0].(string)) })
	fromBastion, err := b.net.Rules("target", target, rules)
	b.rulesInPlace = ownRules
	b.out.SecurityGroupID, b.out.TargetSecurityGroupID = own, b.net.After(target, fromBastion)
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
	name, options := b.c.Child("key-pair"), []pulumi.ResourceOption{b.c.Parent(), replaceable}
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
