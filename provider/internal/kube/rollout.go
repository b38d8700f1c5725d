package kube

import (
	"context"
	"path"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

const rolloutTimeout = 15 * time.Minute

// AwaitOnlyDeletion annotates a workload whose rollout a [Watcher] waits for. With skipAwait instead, its pods would
// still be running when a destroy deletes their accounts.
var AwaitOnlyDeletion = pulumi.StringMap{"pulumi.com/waitFor": pulumi.String("jsonpath={.metadata.uid}")}

// Rollout waits until a workload's pods are up to date and ready. pulumi-kubernetes waits out its whole timeout when a
// pod crashes, and can report a Deployment with the Recreate strategy as ready while its old pod is still stopping.
type Rollout struct{}

var (
	_ infer.CustomUpdate[RolloutArgs, RolloutState] = Rollout{}
	_ infer.CustomRead[RolloutArgs, RolloutState]   = Rollout{}
	_ infer.CustomDelete[RolloutState]              = Rollout{}
)

// Annotate sets the token.
func (*Rollout) Annotate(a infer.Annotator) { a.SetToken("index", "KubernetesRollout") }

// RolloutArgs are a Rollout's inputs.
type RolloutArgs struct {
	Connection
	Namespace string `pulumi:"namespace"`
	// Workload is deployments/NAME or statefulsets/NAME.
	Workload string `pulumi:"workload"`
	// Revision starts with the workload's UID and a space. It makes the resource wait again when it changes.
	Revision string `pulumi:"revision"`
}

// RolloutState is a Rollout's state.
type RolloutState struct {
	RolloutArgs
	Identity
}

// landmarks has the workload too, which is all that release 0.1.0 recorded of the cluster.
func (s RolloutState) landmarks() []landmark {
	uid, _, _ := strings.Cut(s.Revision, " ")
	return append(s.Identity.landmarks(), landmark{workloadRef(s.Namespace, s.Workload), uid})
}

func workloadRef(namespace, workload string) Ref {
	return Ref{APIVersion: "apps/v1", Resource: path.Dir(workload), Namespace: namespace, Name: path.Base(workload)}
}

// await fails in such a way that the next run waits again, whatever its inputs are.
func (r RolloutArgs) await(ctx context.Context, dryRun bool) (RolloutState, error) {
	state := RolloutState{RolloutArgs: r}
	if dryRun {
		return state, nil
	}
	client, err := r.Client()
	if err == nil {
		state.Identity, err = client.identify(ctx, r.Namespace)
	}
	if err != nil {
		return state, component.Unfinished(err)
	}
	ctx, cancel := context.WithTimeout(ctx, rolloutTimeout)
	defer cancel()
	watcher := Watcher{Client: client, Namespace: r.Namespace, Interval: time.Second / 2, Status: p.GetLogger(ctx).InfoStatus}
	return state, component.Unfinished(watcher.AwaitWorkload(ctx, r.Workload))
}

// Create waits.
func (Rollout) Create(ctx context.Context, req infer.CreateRequest[RolloutArgs]) (infer.CreateResponse[RolloutState], error) {
	state, err := req.Inputs.await(ctx, req.DryRun)
	return infer.CreateResponse[RolloutState]{ID: "rollout", Output: state}, err
}

// Update waits again.
func (Rollout) Update(
	ctx context.Context, req infer.UpdateRequest[RolloutArgs, RolloutState],
) (infer.UpdateResponse[RolloutState], error) {
	state, err := req.Inputs.await(ctx, req.DryRun)
	return infer.UpdateResponse[RolloutState]{Output: state}, err
}

// Read fails in another cluster.
func (Rollout) Read(
	ctx context.Context, req infer.ReadRequest[RolloutArgs, RolloutState],
) (infer.ReadResponse[RolloutArgs, RolloutState], error) {
	_, err := req.State.reopen(ctx, req.State.landmarks())
	return infer.ReadResponse[RolloutArgs, RolloutState](req), err
}

// Delete fails in another cluster. It guards a component whose first run ended before it had a [Guard].
func (Rollout) Delete(ctx context.Context, req infer.DeleteRequest[RolloutState]) (infer.DeleteResponse, error) {
	return infer.DeleteResponse{}, req.State.confirm(ctx, req.State.landmarks())
}
