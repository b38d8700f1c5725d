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

// AwaitOnlyDeletion annotates a workload whose rollout a [Watcher] waits for, or its Service. With skipAwait instead,
// its pods would still be running when a destroy deletes their accounts.
var AwaitOnlyDeletion = pulumi.StringMap{"pulumi.com/waitFor": pulumi.String("jsonpath={.metadata.uid}")}

// Rollout waits until a workload's pods are up to date and ready. pulumi-kubernetes waits out its whole timeout when a
// pod crashes, and can report a Deployment with the Recreate strategy as ready while its old pod is still stopping.
// A workload that does not start is reported in the output failures, for [component.Context.UnmetAfter].
type Rollout struct{}

var (
	_ infer.CustomDiff[RolloutArgs, RolloutState]   = Rollout{}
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
	// RetryText is that of a [Watcher].
	RetryText string `pulumi:"retryText,optional"`
}

// RolloutState is a Rollout's state.
type RolloutState struct {
	RolloutArgs
	Identity
	// Failures say why the workload is not ready. While there is one, each run waits again.
	Failures []string `pulumi:"failures,optional"`
}

// AddRollout registers a [Rollout] after all children so far. It is then deleted first, and not in another cluster.
func (b *Builder) AddRollout(settings Settings, namespace, workload string, revision pulumi.StringOutput, retryText string) {
	var child struct {
		pulumi.CustomResourceState
		Failures pulumi.StringArrayOutput `pulumi:"failures"`
	}
	b.Err = component.Register(b.Context, &Rollout{}, b.Context.Child("rollout"), func(a *RolloutArgs) component.Inputs {
		return component.Inputs{
			&a.Connection: settings, &a.Namespace: namespace, &a.Workload: workload, &a.Revision: revision, &a.RetryText: retryText,
		}
	}, &child, b.Context.AfterAll())
	b.Context.UnmetAfter(child.Failures)
}

// landmarks has the workload too, which is all that release 0.1.0 recorded of the cluster.
func (s RolloutState) landmarks() []landmark {
	uid, _, _ := strings.Cut(s.Revision, " ")
	return append(s.Identity.landmarks(), landmark{workloadRef(s.Namespace, s.Workload), uid})
}

func workloadRef(namespace, workload string) Ref {
	return Ref{APIVersion: "apps/v1", Resource: path.Dir(workload), Namespace: namespace, Name: path.Base(workload)}
}

// await fails only if it could not wait, and in such a way that the next run waits again.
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
	limited, cancel := context.WithTimeout(ctx, rolloutTimeout)
	defer cancel()
	watcher := Watcher{
		Client: client, Namespace: r.Namespace, RetryText: r.RetryText, Interval: time.Second / 2, Status: p.GetLogger(ctx).InfoStatus,
	}
	err = watcher.AwaitWorkload(limited, r.Workload)
	if err != nil && ctx.Err() == nil {
		state.Failures, err = []string{err.Error()}, nil
	}
	return state, component.Unfinished(err)
}

// Diff waits again after a failure, whatever the inputs are.
func (Rollout) Diff(_ context.Context, req infer.DiffRequest[RolloutArgs, RolloutState]) (infer.DiffResponse, error) {
	before, after := req.State, req.Inputs
	changes := Changes{}
	changes.Connection(before.Connection, after.Connection)
	changes.Compare("namespace", before.Namespace, after.Namespace, p.Update)
	changes.Compare("workload", before.Workload, after.Workload, p.Update)
	changes.Compare("revision", before.Revision, after.Revision, p.Update)
	response := changes.Response(false)
	response.HasChanges = response.HasChanges || len(before.Failures) > 0
	return response, nil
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

// Read fails in another cluster, and detects a workload that is no longer ready.
func (Rollout) Read(
	ctx context.Context, req infer.ReadRequest[RolloutArgs, RolloutState],
) (infer.ReadResponse[RolloutArgs, RolloutState], error) {
	response := infer.ReadResponse[RolloutArgs, RolloutState](req)
	client, err := req.State.reopen(ctx, req.State.landmarks())
	if err != nil {
		return response, err
	}
	ref := workloadRef(req.State.Namespace, req.State.Workload)
	found, err := Get[workload](ctx, client, ref)
	switch {
	case found == nil:
	case found.isRolledOut():
		response.State.Failures = nil
	default:
		response.State.Failures = []string{ref.String() + " is not ready"}
		p.GetLogger(ctx).Warning(response.State.Failures[0])
	}
	return response, err
}

// Delete fails in another cluster.
func (Rollout) Delete(ctx context.Context, req infer.DeleteRequest[RolloutState]) (infer.DeleteResponse, error) {
	return infer.DeleteResponse{}, req.State.confirm(ctx, req.State.landmarks())
}
