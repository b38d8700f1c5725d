package server

import (
	"cmp"
	"context"
	"maps"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
)

// Sweeper does on destroy, where no hook runs, what the hook of leftovers.go does in an update. It is created before
// the children whose leftovers it deletes, and so is deleted after them. A component has two: one for the network,
// and one for what would keep the network from being deleted.
type Sweeper struct{}

var (
	_ infer.CustomUpdate[SweeperArgs, SweeperState] = Sweeper{}
	_ infer.CustomDelete[SweeperState]              = Sweeper{}
)

// Annotate sets the token.
func (*Sweeper) Annotate(n infer.Annotator) { n.SetToken("index", "LeftoverSweeper") }

// SweeperArgs are the inputs.
type SweeperArgs struct {
	Region string `pulumi:"region,optional"`
	Mark   string `pulumi:"mark"`
	// Collections are Neutron's, in the order of deletion.
	Collections []string `pulumi:"collections"`
	// RouterID and SubnetID are those of the component's router interface, if it has one.
	RouterID string `pulumi:"routerId,optional"`
	SubnetID string `pulumi:"subnetId,optional"`
	// GroupIDs only make the groups wait for the ports that have them.
	GroupIDs []string `pulumi:"groupIds,optional"`
}

// SweeperState is what the stack records.
type SweeperState struct {
	SweeperArgs
	Location
}

// Sweep makes `destroy` delete what a killed run has left. Call it first, and create the groups before the subnet.
func (b *Builder) Sweep() error {
	return b.sweeper("network-sweeper", func(a *SweeperArgs) component.Inputs {
		return component.Inputs{&a.Collections: []string{"floatingips", "routers", "subnets", "networks", "security-groups"}}
	})
}

// sweepAttachments comes before the router interface and the ports.
func (b *Builder) sweepAttachments() error {
	if b.sweepers == nil {
		return nil
	}
	return b.sweeper("port-sweeper", func(a *SweeperArgs) component.Inputs {
		inputs := component.Inputs{&a.Collections: []string{"ports"}, &a.GroupIDs: b.groupIDs}
		if !b.Args.Subnet.Set {
			inputs[&a.RouterID], inputs[&a.SubnetID] = b.RouterID, b.SubnetID
		}
		return inputs
	})
}

func (b *Builder) sweeper(name string, own func(*SweeperArgs) component.Inputs) error {
	var child pulumi.CustomResourceState
	b.sweepers = append(b.sweepers, &child)
	return component.Register(b.C, Sweeper{}, b.C.Child(name), func(a *SweeperArgs) component.Inputs {
		inputs := component.Inputs{&a.Mark: b.text(b.Network.Mark), &a.Region: b.detach(b.Args.Region)}
		maps.Copy(inputs, own(a))
		return inputs
	}, &child)
}

// IsMarked tells whether a description is that of one of the component's resources.
func (n Network) IsMarked(description string) bool {
	return n.Mark.V != "" && strings.Contains(description, n.Mark.V)
}

// Create records where the component is.
func (Sweeper) Create(ctx context.Context, request infer.CreateRequest[SweeperArgs]) (infer.CreateResponse[SweeperState], error) {
	state := SweeperState{SweeperArgs: request.Inputs}
	err := state.locate(ctx, state.Region, request.DryRun)
	return infer.CreateResponse[SweeperState]{ID: "sweeper", Output: state}, err
}

// Update records that again.
func (Sweeper) Update(
	ctx context.Context, request infer.UpdateRequest[SweeperArgs, SweeperState],
) (infer.UpdateResponse[SweeperState], error) {
	state := SweeperState{request.Inputs, request.State.Location}
	err := state.locate(ctx, state.Region, request.DryRun)
	return infer.UpdateResponse[SweeperState]{Output: state}, err
}

// Delete deletes what is marked and unused.
func (Sweeper) Delete(ctx context.Context, request infer.DeleteRequest[SweeperState]) (response infer.DeleteResponse, err error) {
	state := request.State
	session, err := state.connect(ctx, state.Region)
	if err != nil || state.Mark == "" {
		return response, err
	}
	report := func(deleted []string, failure error) {
		for _, id := range deleted {
			p.GetLogger(ctx).Warningf("deleted %s, which an earlier run had created and nothing used", id)
		}
		err = cmp.Or(err, failure)
	}
	for _, collection := range state.Collections {
		report(neutron.DeleteUnused(ctx, session, collection, state.Mark, ""))
	}
	report(state.detachSubnet(ctx, session))
	return response, openstack.Wrapf(err, "cleaning up after an interrupted run")
}

// detachSubnet leaves the interface of a subnet that has ports, as when this resource is only replaced.
func (a SweeperArgs) detachSubnet(ctx context.Context, session *openstack.Session) (deleted []string, err error) {
	if a.RouterID == "" || a.SubnetID == "" {
		return nil, nil
	}
	users, err := neutron.Footprint{RouterID: a.RouterID, SubnetID: a.SubnetID}.Users(ctx, session, neutron.ItsSubnet)
	if len(users) > 0 || err != nil {
		return nil, err
	}
	return neutron.DetachSubnet(ctx, session, a.RouterID, a.SubnetID)
}
