package server

import (
	"slices"

	"github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/networking"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server/firewall"
)

// A Builder registers a component's network resources.
type Builder struct {
	C       *component.Context
	Args    *CommonArgs
	Network Network
	// Prefix starts the resources' names in OpenStack.
	Prefix input.Value[string]
	// Detached children wait for the sources of their inputs, but are not replaced along with them.
	Detached bool
	// FloatingIPSubnet, if set, is the ID of the subnet to allocate from.
	FloatingIPSubnet input.Value[string]

	// [Builder.Subnet] fills these. With an existing subnet, RouterID is empty and so is RouterInterface.
	NetworkID, SubnetID, RouterID pulumi.StringOutput
	RouterInterface               []pulumi.Resource

	allocatedIP       []pulumi.Resource
	groupIDs, portIDs pulumi.StringArray
	sweepers          []pulumi.Resource
}

func (b *Builder) detach(value input.Value[string]) input.Value[string] {
	if b.Detached {
		return Detach(value)
	}
	return value
}

func (b *Builder) text(value input.Value[string]) pulumi.StringOutput { return Output(b.detach(value)) }

// describe returns a child's description: the mark, after the text if there is one.
func (b *Builder) describe(text input.Value[string]) pulumi.StringOutput {
	mark := b.Network.Mark
	if !text.Set {
		return b.text(mark)
	}
	return b.text(input.Derive(text.V+" ("+mark.V+")", text, mark))
}

// options returns those of a stock child that creates something in Neutron.
func (b *Builder) options(own ...pulumi.ResourceOption) []pulumi.ResourceOption {
	return slices.Concat(b.Network.options, own, []pulumi.ResourceOption{b.C.Parent(), pulumi.DependsOn(slices.Clone(b.sweepers))})
}

// Conceal makes a child's outputs secret if the input is, which the stock provider reads back into them.
func Conceal(source input.Meta, outputs ...string) pulumi.ResourceOption {
	if !source.Secret {
		outputs = nil
	}
	return pulumi.AdditionalSecretOutputs(outputs)
}

func (b *Builder) concealTags() pulumi.ResourceOption { return Conceal(b.Args.Tags.Meta, "allTags") }

// Name returns a resource's name in OpenStack.
func (b *Builder) Name(suffix string) pulumi.StringOutput {
	return b.text(input.Derive(b.Prefix.V+suffix, b.Prefix))
}

// Region returns a child's region.
func (b *Builder) Region() pulumi.StringPtrInput { return input.StringPtr(b.detach(b.Args.Region)) }

// Tags returns a child's tags.
func (b *Builder) Tags() pulumi.StringArrayInput { return listOrNothing(b.Args.Tags) }

// listOrNothing spells an empty list as the stock provider reads it back.
func listOrNothing(list input.Value[[]string]) pulumi.StringArrayInput {
	list.Set = list.Unknown || len(list.V) > 0
	return input.Strings(list)
}

// After makes whatever uses an output wait for further resources.
func (b *Builder) After(output pulumi.StringOutput, resources ...pulumi.Resource) pulumi.StringOutput {
	return pulumi.OutputWithDependencies(b.C.Context.Context(), output, resources...).(pulumi.StringOutput)
}

// FloatingIP returns the existing address if that is set, or else allocates one. It is empty without assignFloatingIp.
func (b *Builder) FloatingIP(existing, description input.Value[string], options ...pulumi.ResourceOption) (pulumi.StringOutput, error) {
	if existing.Set || !b.Args.AssignFloatingIP {
		return Output(existing), nil
	}
	// The stock resource takes the first network of a name, and releases the address if that network is renamed.
	external, ignored := b.Network.External, []string{"pool"}
	// An address that was written by hand has no valueSpecs, and adding them would release it.
	if _, moves := b.Network.Moved[b.C.Child("floating-ip")]; moves || !b.Network.newAddress {
		ignored = append(ignored, "valueSpecs")
	}
	address, err := networking.NewFloatingIp(b.C.Context, b.C.Child("floating-ip"), &networking.FloatingIpArgs{
		Pool:        b.text(Part(external.V.Name, external)),
		ValueSpecs:  pulumi.StringMap{"floating_network_id": b.text(Part(external.V.ID, external))},
		SubnetId:    input.StringPtr(b.detach(b.FloatingIPSubnet)),
		Description: b.describe(description), Tags: b.Tags(), Region: b.Region(),
	}, b.options(b.concealTags(), Conceal(b.Args.Cidr.Meta, "fixedIp"), pulumi.Composite(options...),
		input.DependsOn(external), pulumi.IgnoreChanges(ignored), pulumi.DeleteBeforeReplace(true), b.keep("floating-ip"))...)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	b.allocatedIP = []pulumi.Resource{address}
	return address.Address, b.checkAliased(address.Pool)
}

// Subnet creates a network and a subnet on a router, unless the component joins an existing subnet.
// Call it after [Builder.FloatingIP].
func (b *Builder) Subnet() error {
	if existing := b.Network.Subnet; b.Args.Subnet.Set {
		b.NetworkID = b.text(Part(existing.V.NetworkID, existing))
		b.SubnetID = b.text(Part(existing.V.ID, existing))
		b.RouterID = Output(input.Of(""))
		return b.sweepAttachments()
	}
	network, err := networking.NewNetwork(b.C.Context, b.C.Child("network"), &networking.NetworkArgs{
		Name: b.Name("-network"), Description: b.text(b.Network.Mark), Tags: b.Tags(), Region: b.Region(),
	}, b.options(b.concealTags(), b.keep("network"))...)
	if err != nil {
		return err
	}
	subnet, err := networking.NewSubnet(b.C.Context, b.C.Child("subnet"), &networking.SubnetArgs{
		NetworkId: network.ID(), IpVersion: pulumi.Int(4), Cidr: b.text(b.Args.Cidr),
		DnsNameservers: listOrNothing(b.Args.DNSNameservers),
		Name:           b.Name("-subnet"), Description: b.text(b.Network.Mark), Tags: b.Tags(), Region: b.Region(),
	}, b.options(b.concealTags(), Conceal(b.Args.Cidr.Meta, "gatewayIp", "allocationPools"), b.keep("subnet"))...)
	if err != nil {
		return err
	}
	b.NetworkID, b.SubnetID = network.ID().ToStringOutput(), subnet.ID().ToStringOutput()
	b.RouterID, err = b.router()
	if err == nil {
		err = b.sweepAttachments()
	}
	if err != nil {
		return err
	}
	// A subnet's gateway address can be on only one router.
	attached, err := networking.NewRouterInterface(b.C.Context, b.C.Child("router-interface"), &networking.RouterInterfaceArgs{
		RouterId: b.RouterID, SubnetId: subnet.ID(), Region: b.Region(),
	}, b.options(input.DependsOn(b.Args.Router), pulumi.DeleteBeforeReplace(true), b.keep("router-interface"))...)
	b.RouterInterface = []pulumi.Resource{attached}
	return err
}

func (b *Builder) router() (pulumi.StringOutput, error) {
	if existing := b.Network.Router; b.Args.Router.Set {
		return b.text(Part(existing.V.ID, existing)), nil
	}
	// Neutron refuses a new gateway while an address of the old one is in use, so the address changes first.
	external := b.Network.External
	router, err := networking.NewRouter(b.C.Context, b.C.Child("router"), &networking.RouterArgs{
		ExternalNetworkId: b.text(Part(external.V.ID, external)),
		Name:              b.Name("-router"), Description: b.text(b.Network.Mark), Tags: b.Tags(), Region: b.Region(),
	}, b.options(b.concealTags(), input.DependsOn(external), pulumi.DependsOn(b.allocatedIP), b.keep("router"))...)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	return router.ID().ToStringOutput(), nil
}

// SecurityGroup creates a group and returns its ID. Give it rules with [Builder.Rules].
func (b *Builder) SecurityGroup(name string, description input.Value[string]) (pulumi.StringOutput, error) {
	group, err := networking.NewSecGroup(b.C.Context, b.C.Child(name, "group"), &networking.SecGroupArgs{
		Name: b.Name("-" + name), Description: b.describe(description), Tags: b.Tags(), Region: b.Region(),
	}, b.options(b.concealTags())...)
	if err != nil {
		return pulumi.StringOutput{}, err
	}
	b.groupIDs = append(b.groupIDs, group.ID())
	return group.ID().ToStringOutput(), nil
}

// Rules sets all the rules of a group.
func (b *Builder) Rules(name string, groupID pulumi.StringOutput, rules pulumi.Input) (pulumi.Resource, error) {
	var child pulumi.CustomResourceState
	return &child, component.Register(b.C, firewall.Rules{}, b.C.Child(name, "rules"), func(a *firewall.RulesArgs) component.Inputs {
		return component.Inputs{&a.SecurityGroupID: groupID, &a.Rules: rules, &a.Region: b.detach(b.Args.Region)}
	}, &child)
}

// GroupIDs returns the component's own groups together with those of the input securityGroups.
func (b *Builder) GroupIDs(own ...pulumi.StringOutput) pulumi.StringArrayOutput {
	others := b.Network.SecurityGroupIDs
	if b.Detached {
		others = Detach(others)
	}
	return pulumi.All(pulumi.ToStringArrayOutput(own), others.Output()).ApplyT(func(ids []any) []string {
		return Sorted(append(ids[0].([]string), others.V...))
	}).(pulumi.StringArrayOutput)
}

// Port creates a port in the subnet. args needs only the security groups; without FixedIps, Neutron picks the address.
func (b *Builder) Port(child, suffix string, args networking.PortArgs, options ...pulumi.ResourceOption) (*networking.Port, error) {
	args.Name, args.Description, args.Tags, args.Region = b.Name(suffix), b.text(b.Network.Mark), b.Tags(), b.Region()
	args.NetworkId = b.NetworkID
	if args.FixedIps == nil {
		args.FixedIps = networking.PortFixedIpArray{networking.PortFixedIpArgs{SubnetId: b.SubnetID}}
	}
	options = append(options, b.concealTags(), Conceal(b.Args.Cidr.Meta, "allFixedIps"))
	port, err := networking.NewPort(b.C.Context, b.C.Child(child), &args, b.options(options...)...)
	if err == nil {
		b.portIDs = append(b.portIDs, port.ID())
	}
	return port, err
}

// GuardPort makes a refresh notice changes to a port's security groups. For a Kubernetes node it also makes all
// changes to them, so the port must ignore those.
func (b *Builder) GuardPort(
	child string, port *networking.Port, groupIDs pulumi.Input, isNode bool, options ...pulumi.ResourceOption,
) (pulumi.Resource, error) {
	var guard pulumi.CustomResourceState
	return &guard, component.Register(b.C, firewall.PortGroups{}, b.C.Child(child), func(a *firewall.PortGroupsArgs) component.Inputs {
		inputs := component.Inputs{&a.PortID: port.ID(), &a.SecurityGroupIDs: groupIDs, &a.Region: b.detach(b.Args.Region)}
		if isNode {
			inputs[&a.NodeGroupIDs] = port.SecurityGroupIds
		}
		return inputs
	}, &guard, options...)
}

// Associate attaches a floating IP to a port.
func (b *Builder) Associate(address pulumi.StringOutput, port *networking.Port) (pulumi.Resource, error) {
	// Neutron needs the router interface before the association, and keeps it until the association is gone.
	// As a dependency of the address, replacing the interface removes the association first.
	args := &networking.FloatingIpAssociateArgs{
		FloatingIp: b.After(address, b.RouterInterface...), PortId: port.ID(), Region: b.Region(),
	}
	return networking.NewFloatingIpAssociate(b.C.Context, b.C.Child("floating-ip-association"), args,
		b.C.Parent(), Conceal(b.Args.Cidr.Meta, "fixedIp"), pulumi.DeleteBeforeReplace(true), b.keep("floating-ip-association"))
}
