package heat

import (
	"context"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// jobTimeout allows for migrating a large database. A later run waits for a Job that is still running.
const jobTimeout = 30 * time.Minute

// HeatJob is a Kubernetes Job that runs once for each revision and must succeed. The stock resource neither shows
// the log of a failed Job nor runs it again.
type HeatJob struct{}

var (
	_ infer.CustomDiff[JobArgs, JobState]   = HeatJob{}
	_ infer.CustomUpdate[JobArgs, JobState] = HeatJob{}
	_ infer.CustomDelete[JobState]          = HeatJob{}
)

// JobArgs are a HeatJob's inputs.
type JobArgs struct {
	kube.Connection
	Namespace string `pulumi:"namespace"`
	Name      string `pulumi:"name"`
	// OwnerID goes into an annotation. A Job of the same name without it is left alone.
	OwnerID string `pulumi:"mark"`
	// Manifest is the Job as JSON.
	Manifest string `pulumi:"manifest"`
	Revision string `pulumi:"revision"`
	// Workloads must be rolled out first. Each is deployments/NAME or statefulsets/NAME.
	Workloads []string `pulumi:"workloads,optional"`
	// Secrets are only there to be kept out of a quoted log, as all secret inputs are.
	Secrets []string `pulumi:"secrets,optional"`
}

// JobState is a HeatJob's state.
type JobState struct {
	JobArgs
	ClusterID string `pulumi:"clusterId"`
}

func (j JobArgs) watcher(ctx context.Context, client *kube.Client) kube.Watcher {
	return kube.Watcher{
		Client: client, Namespace: j.Namespace, OwnerID: j.OwnerID, Interval: time.Second, Status: p.GetLogger(ctx).InfoStatus,
	}
}

// run keeps a failed Job in the state without its revision, so that the next run repeats it or a destroy removes it.
func (s *JobState) run(ctx context.Context, client *kube.Client) error {
	err := s.await(ctx, client)
	if err != nil {
		s.Revision = ""
	}
	return component.Unfinished(err)
}

func (j JobArgs) await(ctx context.Context, client *kube.Client) error {
	ctx, cancel := context.WithTimeout(ctx, jobTimeout)
	defer cancel()
	watcher := j.watcher(ctx, client)
	for _, workload := range j.Workloads {
		if err := watcher.AwaitWorkload(ctx, workload); err != nil {
			return err
		}
	}
	return watcher.RunJob(ctx, j.Name, j.Manifest)
}

// Diff ignores the manifest, so that a configuration change does not run a migration.
func (HeatJob) Diff(_ context.Context, req infer.DiffRequest[JobArgs, JobState]) (infer.DiffResponse, error) {
	before, after := req.State, req.Inputs
	changes := kube.Changes{}
	changes.Connection(before.Connection, after.Connection)
	changes.Compare("namespace", before.Namespace, after.Namespace, p.UpdateReplace)
	changes.Compare("name", before.Name, after.Name, p.UpdateReplace)
	changes.Compare("mark", before.OwnerID, after.OwnerID, p.UpdateReplace)
	changes.Compare("revision", before.Revision, after.Revision, p.Update)
	return changes.Response(true), nil
}

// Create runs the Job.
func (HeatJob) Create(ctx context.Context, req infer.CreateRequest[JobArgs]) (infer.CreateResponse[JobState], error) {
	response := infer.CreateResponse[JobState]{ID: "job", Output: JobState{JobArgs: req.Inputs}}
	if req.DryRun {
		return response, nil
	}
	client, clusterID, err := req.Inputs.Open(ctx)
	if err != nil {
		return response, err
	}
	response.Output.ClusterID = clusterID
	err = response.Output.run(ctx, client)
	return response, err
}

// Update runs the Job again, unless only the way to its cluster has changed.
func (HeatJob) Update(ctx context.Context, req infer.UpdateRequest[JobArgs, JobState]) (infer.UpdateResponse[JobState], error) {
	response := infer.UpdateResponse[JobState]{Output: JobState{req.Inputs, req.State.ClusterID}}
	if req.DryRun {
		return response, nil
	}
	client, clusterID, err := req.Inputs.OpenForUpdate(ctx, req.State.Connection, req.State.ClusterID)
	if err != nil {
		return response, err
	}
	response.Output.ClusterID = clusterID
	newKubeconfig := req.Inputs.Connection != req.State.Connection && !kube.DifferentClusters(clusterID, req.State.ClusterID)
	if newKubeconfig && req.Inputs.Revision == req.State.Revision {
		return response, nil
	}
	err = response.Output.run(ctx, client)
	return response, err
}

// Delete removes the Job and its pods.
func (HeatJob) Delete(ctx context.Context, req infer.DeleteRequest[JobState]) (infer.DeleteResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, jobTimeout)
	defer cancel()
	client, err := req.State.Reopen(ctx, req.State.ClusterID)
	if err == nil {
		err = req.State.watcher(ctx, client).RemoveJob(ctx, req.State.Name)
	}
	return infer.DeleteResponse{}, err
}
