package kube

import (
	"context"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Guard depends on all of a component's other children, so it is deleted first, and it refuses that in another
// cluster. pulumi-kubernetes deletes objects by name, in whichever cluster the kubeconfig leads to today.
// A refresh is checked by [Namespace], which is updated first: in a move, the guard is the last to learn the new cluster.
type Guard struct{}

var (
	_ infer.CustomUpdate[NamespaceArgs, NamespaceState] = Guard{}
	_ infer.CustomDelete[NamespaceState]                = Guard{}
)

// AfterAll makes a child wait for all that the builder has registered so far.
func (b *Builder) AfterAll() pulumi.ResourceOption { return pulumi.DependsOn(b.children) }

// Create records the cluster's identity.
func (Guard) Create(ctx context.Context, req infer.CreateRequest[NamespaceArgs]) (infer.CreateResponse[NamespaceState], error) {
	state, err := req.Inputs.identify(ctx, req.DryRun)
	return infer.CreateResponse[NamespaceState]{ID: "guard", Output: state}, err
}

// Update records it again, after [SettingsOf] has accepted the cluster.
func (Guard) Update(
	ctx context.Context, req infer.UpdateRequest[NamespaceArgs, NamespaceState],
) (infer.UpdateResponse[NamespaceState], error) {
	state, err := req.Inputs.identify(ctx, req.DryRun)
	return infer.UpdateResponse[NamespaceState]{Output: state}, err
}

// Delete fails in another cluster.
func (Guard) Delete(ctx context.Context, req infer.DeleteRequest[NamespaceState]) (infer.DeleteResponse, error) {
	return infer.DeleteResponse{}, req.State.confirm(ctx, req.State.landmarks())
}
