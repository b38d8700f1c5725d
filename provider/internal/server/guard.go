package server

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
)

// Guard is deleted before all of a component's other children, and refuses while others use the component's network.
// Neutron would refuse too, but only after the servers and the router interface have gone. It also refuses in another
// project, where the stock provider would take everything for deleted.
type Guard struct{}

var (
	_ infer.CustomUpdate[GuardArgs, GuardState] = Guard{}
	_ infer.CustomDelete[GuardState]            = Guard{}
)

// Annotate sets the token.
func (*Guard) Annotate(n infer.Annotator) { n.SetToken("index", "NetworkGuard") }

// GuardArgs are the inputs.
type GuardArgs struct {
	neutron.Footprint
	Region string `pulumi:"region,optional"`
}

// GuardState is what the stack records.
type GuardState struct {
	GuardArgs
	Location
}

// Guard registers a [Guard] over all children so far, so it is the last step of a build.
func (b *Builder) Guard() error {
	return component.Register(b.C, Guard{}, b.C.Child("network-guard"), func(a *GuardArgs) component.Inputs {
		inputs := component.Inputs{&a.GroupIDs: b.groupIDs, &a.Mark: b.text(b.Network.Mark), &a.Region: b.detach(b.Args.Region)}
		if !b.Args.Subnet.Set {
			inputs[&a.NetworkID], inputs[&a.SubnetID] = b.NetworkID, b.SubnetID
			inputs[&a.RouterID], inputs[&a.OwnsRouter] = b.RouterID, b.Args.CreatesRouter()
		}
		if b.Network.mayLackMark {
			inputs[&a.PortIDs] = b.portIDs
		}
		return inputs
	}, nil, b.C.AfterAll())
}

// Create records where the component is.
func (Guard) Create(ctx context.Context, request infer.CreateRequest[GuardArgs]) (infer.CreateResponse[GuardState], error) {
	state := GuardState{GuardArgs: request.Inputs}
	err := state.locate(ctx, state.Region, request.DryRun)
	return infer.CreateResponse[GuardState]{ID: "guard", Output: state}, err
}

// Update records that again.
func (Guard) Update(ctx context.Context, request infer.UpdateRequest[GuardArgs, GuardState]) (infer.UpdateResponse[GuardState], error) {
	state := request.State
	state.GuardArgs = request.Inputs
	err := state.locate(ctx, state.Region, request.DryRun)
	return infer.UpdateResponse[GuardState]{Output: state}, err
}

// Delete only checks.
func (Guard) Delete(ctx context.Context, request infer.DeleteRequest[GuardState]) (response infer.DeleteResponse, err error) {
	state := request.State
	session, err := state.connect(ctx, state.Region)
	if err == nil {
		err = checkUnused(ctx, session, state.Footprint, neutron.ItsNetwork, neutron.ItsRouter, neutron.ItsGroups)
	}
	if err != nil {
		return response, fmt.Errorf("the component cannot be deleted: %w", err)
	}
	return response, nil
}

// checkUnused fails if others depend on one of the parts, or if that cannot be learnt.
func checkUnused(ctx context.Context, session *openstack.Session, own neutron.Footprint, parts ...neutron.Part) error {
	var users, used []string
	for _, part := range parts {
		found, err := own.Users(ctx, session, part)
		if err != nil {
			return err
		}
		if len(found) > 0 {
			users, used = append(users, found...), append(used, string(part))
		}
	}
	if users == nil {
		return nil
	}
	return fmt.Errorf("others depend on its %s: %s. Delete or move them first", problem.Choice(used), problem.Choice(users))
}
