package rollout

import (
	"context"
	"path"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube/kubeapi"
)

// AwaitOnlyDeletion annotates a workload whose rollout is left to this package. With skipAwait, its pods would still
// be running when a destroy takes their accounts away.
var AwaitOnlyDeletion = map[string]any{"pulumi.com/waitFor": "jsonpath={.metadata.uid}"}

// Rollout waits for a workload. The stock provider sits out its timeout on a pod that crashes, and can take a
// Deployment with the strategy Recreate for ready while only its old pod is stopping.
type Rollout struct{}

var _ infer.CustomUpdate[Args, Args] = Rollout{}

// Annotate describes the resource.
func (r *Rollout) Annotate(a infer.Annotator) {
	a.SetToken("index", "KubernetesRollout")
	a.Describe(r, "Waits until a workload's pods are up to date and ready, and reports one that crashes with its log. Components make these.")
}

// Args are both the inputs and the state.
type Args struct {
	kube.Connection
	Namespace string `pulumi:"namespace"`
	Workload  string `pulumi:"workload"`
	Revision  string `pulumi:"revision"`
}

// Annotate describes the inputs.
func (r *Args) Annotate(a infer.Annotator) {
	a.Describe(&r.Namespace, "The workload's namespace.")
	a.Describe(&r.Workload, "The workload, as deployments/name or statefulsets/name.")
	a.Describe(&r.Revision, "A change waits again.")
}

// await fails so that the next run waits again, whatever its inputs.
func (r Args) await(ctx context.Context, dryRun bool) error {
	const patience = 15 * time.Minute
	if dryRun {
		return nil
	}
	client, err := kubeapi.Connect(r.Kubeconfig, r.Context, r.Cluster)
	if err == nil {
		watcher := Watcher{Client: client, Namespace: r.Namespace, Interval: time.Second / 2, Status: p.GetLogger(ctx).InfoStatus}
		limited, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		err = watcher.AwaitWorkload(limited, path.Dir(r.Workload), path.Base(r.Workload))
	}
	return kube.Unfinished(err)
}

// Create waits.
func (Rollout) Create(ctx context.Context, request infer.CreateRequest[Args]) (infer.CreateResponse[Args], error) {
	return infer.CreateResponse[Args]{ID: "rollout", Output: request.Inputs}, request.Inputs.await(ctx, request.DryRun)
}

// Update waits again.
func (Rollout) Update(ctx context.Context, request infer.UpdateRequest[Args, Args]) (infer.UpdateResponse[Args], error) {
	return infer.UpdateResponse[Args]{Output: request.Inputs}, request.Inputs.await(ctx, request.DryRun)
}
