package server

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
)

// deployed is the network that the stack's state has for a component.
type deployed struct {
	neutron.Footprint
	region, cidr, externalID string
	// children are by their logical names.
	children map[string]Recorded
}

// readDeployed counts what moves in as deployed.
func readDeployed(c *component.Context, n *Network) (deployed, error) {
	children, err := component.SavedChildren[Recorded](c)
	for name, moved := range n.Moved {
		children[component.ChildKey{Type: string(moved.From.Type()), Name: name}] = moved.Recorded
	}
	d := deployed{Footprint: neutron.Footprint{Mark: n.Mark.V}, children: map[string]Recorded{}}
	for child, saved := range children {
		id := asText(saved.ID)
		switch strings.TrimPrefix(child.Type, "openstack:networking/") {
		case "network:Network":
			d.NetworkID = id
		case "subnet:Subnet":
			d.SubnetID, d.cidr = id, asText(saved.Cidr)
		case "router:Router":
			d.RouterID, d.OwnsRouter, d.externalID = id, true, asText(saved.ExternalNetworkID)
		case "routerInterface:RouterInterface":
			if !d.OwnsRouter {
				d.RouterID = asText(saved.RouterID)
			}
		case "secGroup:SecGroup":
			d.GroupIDs = append(d.GroupIDs, id)
		case "port:Port":
			d.PortIDs = append(d.PortIDs, id)
		case "floatingIp:FloatingIp":
			d.children[child.Name] = saved
			continue
		default:
			continue
		}
		d.children[child.Name], d.region = saved, asText(saved.Region)
	}
	return d, err
}

// checkChanges refuses those that would replace or delete what others use. The engine would delete the component's
// servers first, and then wait in vain for Neutron.
func (c Cloud) checkChanges(args *CommonArgs, n *Network, problems *problem.List) {
	old := n.deployed
	refuseIfUsed := func(changed input.Meta, parts ...neutron.Part) {
		if err := checkUnused(c.Ctx, c.Session.In(old.region), old.Footprint, parts...); err != nil {
			problems.Addf(changed.Path, "this change replaces a part of the component's network, but %v, or undo the change", err)
		}
	}
	switch {
	case args.Region.Set && old.region != "" && args.Region.V != old.region:
		refuseIfUsed(args.Region.Meta, neutron.ItsNetwork, neutron.ItsRouter, neutron.ItsGroups)
	case n.Subnet.Known() && n.Subnet.V.NetworkID == old.NetworkID:
		problems.Addf(args.Subnet.Path, "its network is the one that this component created, "+
			"and naming the subnet here would delete that; remove this input")
	case args.Subnet.Set:
		refuseIfUsed(args.Subnet.Meta, neutron.ItsNetwork, neutron.ItsRouter)
	case n.Router.Known() && old.OwnsRouter && n.Router.V.ID == old.RouterID:
		problems.Addf(args.Router.Path, "it is the one that this component created, and naming it here would delete it; remove this input")
	default:
		newRange := args.Cidr.Known() && args.Cidr.V != old.cidr
		newRouter := args.Router.Set == old.OwnsRouter || n.Router.Known() && n.Router.V.ID != old.RouterID
		if newRange {
			refuseIfUsed(args.Cidr.Meta, neutron.ItsSubnet)
		}
		if newRouter {
			refuseIfUsed(args.Router.Meta, neutron.ItsRouter, neutron.ItsInterface)
		} else if n.External.Known() && n.External.V.ID != old.externalID {
			refuseIfUsed(args.ExternalNetwork.Meta, neutron.ItsGateway)
		}
		if prefix, err := netip.ParsePrefix(args.Cidr.V); err == nil && (newRange || newRouter) {
			c.CheckRoutable(n, problems, Part(prefix, args.Cidr))
		}
	}
}

// checkReplacement is for the preview of a child's creation. If the state has that child, the cause is not among the
// inputs, but an option such as --replace.
func (c Cloud) checkReplacement(child *pulumi.ResourceHookArgs, old deployed) error {
	part, shared := map[string]neutron.Part{
		"Network": neutron.ItsNetwork, "Subnet": neutron.ItsSubnet, "Router": neutron.ItsRouter,
		"RouterInterface": neutron.ItsInterface, "SecGroup": neutron.ItsGroups,
	}[child.Type.Name().String()]
	id := asText(old.children[child.Name].ID)
	// With an unknown input, the update may find nothing to replace.
	if !shared || id == "" || child.NewInputs.ContainsUnknowns() {
		return nil
	}
	old.GroupIDs = []string{id}
	if err := checkUnused(c.Ctx, c.Session.In(old.region), old.Footprint, part); err != nil {
		return fmt.Errorf("%s cannot be replaced: %w", child.Name, err)
	}
	return nil
}

// CheckRoutable refuses ranges that overlap the external network, or another subnet on the router.
func (c Cloud) CheckRoutable(n *Network, problems *problem.List, ranges ...input.Value[netip.Prefix]) {
	if c.Session == nil {
		return
	}
	beyond, err := neutron.RangesBeyond(c.Ctx, c.Session, n.External.V.ID, n.Router.V)
	problems.Add("", err)
	for _, own := range ranges {
		for _, other := range beyond {
			if other.SubnetID != n.deployed.SubnetID && own.V.Overlaps(other.Prefix) {
				problems.Addf(own.Path, "%s overlaps %s, so the servers could not reach that; choose another range", own, other.Owner)
				break
			}
		}
	}
}
