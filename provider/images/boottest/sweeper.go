package boottest

import (
	"cmp"
	"context"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// Sweeper deletes what a killed run has left of a catalog's tests. It is in the state before any test starts, so it also
// acts when no series has anything to do, when bootTest has left the program, and on destroy.
type Sweeper struct{}

var (
	_ infer.CustomDiff[SweeperArgs, SweeperState]   = Sweeper{}
	_ infer.CustomUpdate[SweeperArgs, SweeperState] = Sweeper{}
	_ infer.CustomDelete[SweeperState]              = Sweeper{}
)

// Annotate sets the token.
func (*Sweeper) Annotate(n infer.Annotator) { n.SetToken("index", "ImageBootTestSweeper") }

// SweeperArgs are the inputs.
type SweeperArgs struct {
	Region string `pulumi:"region,optional"`
	// Mark is the catalog's token.
	Mark string `pulumi:"mark"`
}

// SweeperState is what the stack records.
type SweeperState struct {
	SweeperArgs
	Owner       string `pulumi:"owner"`
	OwnerRegion string `pulumi:"ownerRegion"`
	// Failure says what the last update could not delete. It is no error, which would hold up every image.
	Failure string `pulumi:"failure"`
}

// Create records where the tests run.
func (Sweeper) Create(ctx context.Context, request infer.CreateRequest[SweeperArgs]) (infer.CreateResponse[SweeperState], error) {
	state := SweeperState{SweeperArgs: request.Inputs}
	if !request.DryRun {
		session, err := openstack.Connect(ctx, state.Region)
		if err != nil {
			return infer.CreateResponse[SweeperState]{}, err
		}
		state.Owner, state.OwnerRegion = session.Token.Project.ID, session.Region
	}
	return infer.CreateResponse[SweeperState]{ID: "sweeper", Output: state}, nil
}

// Diff looks for leftovers.
func (Sweeper) Diff(ctx context.Context, request infer.DiffRequest[SweeperArgs, SweeperState]) (infer.DiffResponse, error) {
	old, args := request.State, request.Inputs
	changes := map[string]p.PropertyDiff{}
	if cmp.Or(args.Region, old.OwnerRegion) != old.OwnerRegion {
		changes["region"] = p.PropertyDiff{Kind: p.UpdateReplace, InputDiff: true}
	}
	if args.Mark != old.Mark {
		changes["mark"] = p.PropertyDiff{Kind: p.UpdateReplace, InputDiff: true}
	}
	if found, err := old.leftovers(ctx); len(found) > 0 || err != nil || old.Failure != "" {
		changes["failure"] = p.PropertyDiff{Kind: p.Update}
	}
	return infer.DiffResponse{HasChanges: len(changes) > 0, DetailedDiff: changes}, nil
}

// Update deletes them.
func (Sweeper) Update(ctx context.Context, request infer.UpdateRequest[SweeperArgs, SweeperState]) (infer.UpdateResponse[SweeperState], error) {
	state := request.State
	state.SweeperArgs, state.Failure = request.Inputs, ""
	var err error
	if request.DryRun {
		var found []leftover
		found, err = state.leftovers(ctx)
		for _, thing := range found {
			p.GetLogger(ctx).Infof("will delete the %s, which an interrupted boot test left", thing)
		}
	} else {
		err = state.sweep(ctx)
	}
	if err != nil {
		state.Failure = "bootTest: an earlier test may have left its server or a part of it: " + err.Error()
	}
	return infer.UpdateResponse[SweeperState]{Output: state}, nil
}

// Delete is the last chance to.
func (Sweeper) Delete(ctx context.Context, request infer.DeleteRequest[SweeperState]) (infer.DeleteResponse, error) {
	return infer.DeleteResponse{}, request.State.sweep(ctx)
}

func (s SweeperState) connect(ctx context.Context) (*openstack.Session, error) {
	session, err := openstack.Connect(ctx, s.OwnerRegion)
	if err != nil {
		return nil, err
	}
	return session, session.CheckProject(s.Owner)
}

func (s SweeperState) leftovers(ctx context.Context) ([]leftover, error) {
	session, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return leftovers(ctx, session, catalogPrefix(s.Mark))
}

func (s SweeperState) sweep(ctx context.Context) error {
	session, err := s.connect(ctx)
	if err != nil {
		return err
	}
	deleted, err := sweep(ctx, session, catalogPrefix(s.Mark))
	for _, thing := range deleted {
		p.GetLogger(ctx).Infof("deleted the %s, which an interrupted boot test left", thing)
	}
	return err
}
