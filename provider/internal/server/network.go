package server

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/quota"
)

// A Network is the resources that exist without the component. Each is absent if the component creates or needs none.
type Network struct {
	External         input.Value[neutron.Network]
	Router           input.Value[neutron.Router]
	Subnet           input.Value[neutron.Subnet]
	FloatingIP       input.Value[neutron.FloatingIP]
	SecurityGroupIDs input.Value[[]string]
	// Moved has the resources that become children in this run, by the children's logical names.
	Moved map[string]Moved

	// Mark is in the description of what the component creates, and of nothing else. [Cloud.FindNetwork] draws one if it is absent.
	Mark input.Value[string]
	// options are for every stock child that creates something in Neutron.
	options []pulumi.ResourceOption
	// mayLackMark says that the component's resources may be older than their mark.
	mayLackMark bool
	deployed    deployed
	// newAddress says that the state's floating IP is to be replaced by one from another external network.
	newAddress bool
}

// CreatesRouter tells whether the component has a router of its own.
func (a *CommonArgs) CreatesRouter() bool { return !a.Subnet.Set && !a.Router.Set }

// FindNetwork completes a Network in which the caller has looked up Subnet and FloatingIP.
// defaultExternal names the external network if no input names or implies one.
func (c Cloud) FindNetwork(args *CommonArgs, n *Network, defaultExternal func() input.Value[string], problems *problem.List) {
	if c.Component != nil {
		problems.Add("", c.planHooks(n))
	}
	if n.Subnet.Known() {
		problems.Add(n.Subnet.Path, neutron.CheckPortSecurity(c.Ctx, c.Session, n.Subnet.V.NetworkID))
	}
	n.Router = LookUp(c, problems, args.Router, neutron.FindRouter)
	gateway := Part(n.Router.V.GatewayInfo.NetworkID, n.Router)
	if gateway.Known() && gateway.V == "" && args.AssignFloatingIP {
		gateway.Unknown = true
		if c.Component == nil || !c.Component.MayStillChange(n.Router.Meta) {
			problems.Addf(n.Router.Path, "the router has no external gateway, so a floating IP cannot work; "+
				"give it one, or set assignFloatingIp to false")
		}
	}

	named := LookUp(c, problems, args.ExternalNetwork, neutron.FindExternalNetwork)
	id := commonNetwork(problems, Part(named.V.ID, named), gateway, Part(n.FloatingIP.V.FloatingNetworkID, n.FloatingIP))
	switch {
	case !args.CreatesRouter() && !args.AssignFloatingIP:
	case args.ExternalNetwork.Set:
		n.External = named
	default:
		if !args.Router.Set && !id.Set {
			id = defaultExternal()
		}
		id.Path = args.ExternalNetwork.Path
		n.External = LookUp(c, problems, id, neutron.FindExternalNetwork)
	}

	var groupIDs []string
	var groups []input.Origin
	for _, reference := range input.Items(args.SecurityGroups) {
		group := LookUp(c, problems, reference, neutron.FindSecurityGroup)
		groupIDs = append(groupIDs, group.V.ID)
		groups = append(groups, group)
	}
	n.SecurityGroupIDs = input.Derive(Sorted(groupIDs), groups...)
	if c.Component != nil && c.Session != nil {
		c.checkChanges(args, n, problems)
	}
	if c.Component != nil {
		var err error
		n.newAddress, err = c.leavesNetwork(n)
		problems.Add("", err)
	}
}

// commonNetwork returns the first external network that an input implies, and reports the inputs that imply another.
func commonNetwork(problems *problem.List, networkIDs ...input.Value[string]) (first input.Value[string]) {
	for _, id := range networkIDs {
		switch {
		case !id.Set || id.Known() && id.V == "":
		case !first.Known():
			first = id
		case id.Known() && id.V != first.V:
			problems.Addf(id.Path, "it is on the external network %s, but `%s` implies %s; change one of the two",
				id, first.Path, first)
		}
	}
	return first
}

// NetworkNeed returns the quota for the network, subnet, router and floating IP that a [Builder] creates.
func (a *CommonArgs) NetworkNeed(hasFloatingIP bool) quota.Need {
	need := quota.Need{}
	if !a.Subnet.Set {
		need[quota.Networks], need[quota.Subnets] = 1, 1
	}
	if a.CreatesRouter() {
		need[quota.Routers] = 1
	}
	if a.AssignFloatingIP && !hasFloatingIP {
		need[quota.FloatingIPs] = 1
	}
	return need
}
