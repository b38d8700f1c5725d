package heat

import (
	"context"
	"path"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube/kubeapi"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube/rollout"
)

const (
	// jobPatience covers a migration of a large database. A later run waits for a Job that is still at work.
	jobPatience  = 30 * time.Minute
	pollInterval = time.Second
)

// HeatJob is a Job that has to succeed. The stock one neither shows a failure's log nor runs again after one.
type HeatJob struct{}

var (
	_ infer.CustomDiff[JobArgs, JobState]   = HeatJob{}
	_ infer.CustomUpdate[JobArgs, JobState] = HeatJob{}
	_ infer.CustomDelete[JobState]          = HeatJob{}
)

// Annotate describes the resource.
func (j *HeatJob) Annotate(a infer.Annotator) {
	a.Describe(j, "A Kubernetes Job that runs once for each revision, and again after a failure, which it reports with the log. A HeatService makes these.")
}

// JobArgs are a HeatJob's inputs.
type JobArgs struct {
	kube.Connection
	Namespace string   `pulumi:"namespace"`
	Name      string   `pulumi:"name"`
	Mark      string   `pulumi:"mark"`
	Manifest  string   `pulumi:"manifest"`
	Revision  string   `pulumi:"revision"`
	Workloads []string `pulumi:"workloads,optional"`
}

// Annotate describes the inputs.
func (j *JobArgs) Annotate(a infer.Annotator) {
	a.Describe(&j.Namespace, "The Job's namespace.")
	a.Describe(&j.Name, "The Job's name.")
	a.Describe(&j.Mark, "Goes into an annotation. A Job of the same name without it is someone else's, and is left alone.")
	a.Describe(&j.Manifest, "The Job as JSON. A change to this alone runs nothing.")
	a.Describe(&j.Revision, "A change runs the Job again.")
	a.Describe(&j.Workloads, "What must be rolled out first, each as deployments/name or statefulsets/name.")
}

// JobState is a HeatJob's state.
type JobState struct {
	JobArgs
	ClusterID string `pulumi:"clusterId"`
}

// Annotate describes the outputs.
func (s *JobState) Annotate(a infer.Annotator) {
	a.Describe(&s.ClusterID, "The UID of the cluster's kube-system namespace, if the user may read it.")
}

func (j JobArgs) watcher(ctx context.Context, client *kubeapi.Client) rollout.Watcher {
	return rollout.Watcher{Client: client, Namespace: j.Namespace, Mark: j.Mark, Interval: pollInterval, Status: p.GetLogger(ctx).InfoStatus}
}

func (j JobArgs) run(ctx context.Context, client *kubeapi.Client) error {
	ctx, cancel := context.WithTimeout(ctx, jobPatience)
	defer cancel()
	watcher := j.watcher(ctx, client)
	for _, workload := range j.Workloads {
		if err := watcher.AwaitWorkload(ctx, path.Dir(workload), path.Base(workload)); err != nil {
			return err
		}
	}
	return watcher.RunJob(ctx, j.Name, j.Manifest)
}

// Diff passes over the manifest, so that a change of configuration migrates nothing.
func (HeatJob) Diff(_ context.Context, request infer.DiffRequest[JobArgs, JobState]) (infer.DiffResponse, error) {
	before, after, changes := request.State, request.Inputs, kube.Changes{}
	changes.Connection(before.Connection, after.Connection)
	changes.Compare("namespace", before.Namespace, after.Namespace, p.UpdateReplace)
	changes.Compare("name", before.Name, after.Name, p.UpdateReplace)
	changes.Compare("mark", before.Mark, after.Mark, p.UpdateReplace)
	changes.Compare("revision", before.Revision, after.Revision, p.Update)
	return changes.Response(true), nil
}

// Create keeps a failed Job in the state, for the next run to repeat or a destroy to remove.
func (HeatJob) Create(ctx context.Context, request infer.CreateRequest[JobArgs]) (infer.CreateResponse[JobState], error) {
	response := infer.CreateResponse[JobState]{ID: "job", Output: JobState{JobArgs: request.Inputs}}
	if request.DryRun {
		return response, nil
	}
	client, clusterID, err := request.Inputs.Connect(ctx)
	if err != nil {
		return response, err
	}
	response.Output.ClusterID = clusterID
	return response, kube.Unfinished(request.Inputs.run(ctx, client))
}

// Update runs the Job again.
func (HeatJob) Update(ctx context.Context, request infer.UpdateRequest[JobArgs, JobState]) (infer.UpdateResponse[JobState], error) {
	response := infer.UpdateResponse[JobState]{Output: JobState{request.Inputs, request.State.ClusterID}}
	if request.DryRun {
		return response, nil
	}
	client, clusterID, err := request.Inputs.Follow(ctx, request.State.Connection, request.State.ClusterID)
	if err != nil {
		return response, err
	}
	response.Output.ClusterID = clusterID
	return response, kube.Unfinished(request.Inputs.run(ctx, client))
}

// Delete removes the Job and its pods.
func (HeatJob) Delete(ctx context.Context, request infer.DeleteRequest[JobState]) (infer.DeleteResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, jobPatience)
	defer cancel()
	client, err := request.State.Reconnect(ctx, request.State.ClusterID)
	if err == nil {
		err = request.State.watcher(ctx, client).RemoveJob(ctx, request.State.Name)
	}
	return infer.DeleteResponse{}, err
}
