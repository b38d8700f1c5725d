package orc

import (
	"context"
	"errors"
	"fmt"
	"maps"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/problem"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

// OrcObject is an ORC Flavor or Image. The stock provider could apply one, but it cannot fail on a terminal
// condition, keep ORC from taking over what has the same name, or see a deletion through ORC's finalizers.
type OrcObject struct{}

var (
	_ infer.CustomCheck[ObjectArgs]                       = OrcObject{}
	_ infer.CustomDiff[ObjectArgs, objectState]           = OrcObject{}
	_ infer.CustomUpdate[ObjectArgs, objectState]         = OrcObject{}
	_ infer.CustomRead[ObjectArgs, objectState]           = OrcObject{}
	_ infer.CustomDelete[objectState]                     = OrcObject{}
	_ infer.ExplicitDependencies[ObjectArgs, objectState] = OrcObject{}
)

// ObjectArgs are the inputs of an OrcObject.
type ObjectArgs struct {
	kube.Connection
	Kind string `pulumi:"kind"`
	// Owner goes into a new object's name, to keep it apart from other stacks' objects. A later change has no effect.
	Owner      string `pulumi:"owner"`
	Namespace  string `pulumi:"namespace"`
	SecretName string `pulumi:"secretName"`
	CloudName  string `pulumi:"cloudName"`
	// Resource is the object's spec.resource.
	Resource   map[string]any   `pulumi:"resource"`
	Adopt      bool             `pulumi:"adopt,optional"`
	OnDelete   catalog.OnDelete `pulumi:"onDelete"`
	AllowInUse bool             `pulumi:"allowInUse,optional"`
	// KeptBy names a resource option that forbids a deletion. The engine cannot enforce it inside an update.
	KeptBy string `pulumi:"keptBy,optional"`
	// Extras are a flavor's extra specs, or the properties of an image that ORC has no field for.
	Extras          map[string]string `pulumi:"extras,optional"`
	AllowUnverified bool              `pulumi:"allowUnverified,optional"`
	// DeployedAs is NAMESPACE/NAME of the object that the state has. Check consumes it.
	DeployedAs *string `pulumi:"deployedAs,optional"`
}

type objectState struct {
	ObjectArgs
	ObjectName  string `pulumi:"objectName"`
	OpenstackID string `pulumi:"openstackId"`
	ClusterID   string `pulumi:"clusterId"`
	Sighting
	// Missing is set by a refresh if the flavor or image has left the cloud.
	Missing bool `pulumi:"missing,optional"`
}

func (s objectState) object() object {
	return object{
		Kind: s.Kind, Name: s.ObjectName, Resource: s.Resource, Retain: s.OnDelete != catalog.Delete,
		AllowUnverified: s.AllowUnverified, Seen: s.Sighting,
		Credentials: catalog.OrcCredentialsRef{Namespace: s.Namespace, SecretName: s.SecretName, CloudName: s.CloudName},
	}
}

// WireDependencies keeps the ID known in the preview of an update that keeps it, so that what uses it shows no change.
func (OrcObject) WireDependencies(f infer.FieldSelector, args *ObjectArgs, state *objectState) {
	f.OutputField(&state.OpenstackID).DependsOn(f.InputField(&args.Kind).Computed())
	if state.OpenstackID == "" {
		f.OutputField(&state.OpenstackID).DependsOn(f.InputField(&args.Resource).Computed())
	}
}

// Diff leaves a replacement to Update. The engine would delete and create in two steps, and may stop between them.
func (OrcObject) Diff(ctx context.Context, request infer.DiffRequest[ObjectArgs, objectState]) (infer.DiffResponse, error) {
	before, after := request.State.ObjectArgs, request.Inputs
	changes := kube.Changes{}
	changes.Connection(before.Connection, after.Connection)
	changes.Compare("kind", before.Kind, after.Kind, p.UpdateReplace)
	changes.Compare("namespace", before.Namespace, after.Namespace, p.Update)
	changes.Compare("secretName", before.SecretName, after.SecretName, p.Update)
	changes.Compare("cloudName", before.CloudName, after.CloudName, p.Update)
	changes.Compare("adopt", before.Adopt, after.Adopt, p.Update)
	changes.Compare("onDelete", before.OnDelete, after.OnDelete, p.Update)
	changes.Compare("allowInUse", before.AllowInUse, after.AllowInUse, p.Update)
	changes.Compare("extras", maps.Equal(before.Extras, after.Extras), true, p.Update)
	if len(after.Resource) == 0 || request.State.Missing {
		// The preview does not know it yet, or it is to be created again.
		changes.Compare("resource", true, false, p.Update)
		return changes.Response(true), nil
	}

	changed, immutable := changedFields(before.Resource, request.State.wanted(after.Resource))
	for _, key := range changed {
		changes.Compare("resource."+key, before.Resource[key], after.Resource[key], p.Update)
	}
	if len(immutable) == 0 || request.State.OpenstackID == "" {
		return changes.Response(true), nil
	}
	if before.OnDelete == catalog.Retain || after.OnDelete == catalog.Retain {
		return infer.DiffResponse{}, fmt.Errorf("ORC cannot change the %s of the %s, and `onDelete: retain` forbids replacing it. "+
			"Give the entry a new name, or deploy `onDelete: delete` on its own first", problem.Choice(immutable), request.State.object())
	}
	if after.KeptBy != "" {
		return infer.DiffResponse{}, fmt.Errorf("ORC cannot change the %s of the %s, and the option `%s` forbids replacing it. "+
			"Give the entry a new name, or remove the option", problem.Choice(immutable), request.State.object(), after.KeptBy)
	}
	if err := request.State.checkReplaceable(ctx); err != nil {
		return infer.DiffResponse{}, fmt.Errorf("this change needs a replacement: %w", err)
	}
	return changes.Response(true), nil
}

// checkReplaceable asks at preview what the deletion will ask.
func (s objectState) checkReplaceable(ctx context.Context) error {
	if err := checkUnprotected(s.object()); err != nil || s.AllowInUse {
		return err
	}
	err := checkUnused(ctx, s.object(), s.OpenstackID)
	if errors.Is(err, errUndetermined) { // as in a preview with read-only credentials
		p.GetLogger(ctx).Warningf("the replacement may fail: %v", err)
		return nil
	}
	return err
}

// Create waits until the object is available.
func (OrcObject) Create(ctx context.Context, request infer.CreateRequest[ObjectArgs]) (infer.CreateResponse[objectState], error) {
	name, _ := request.Inputs.Resource["name"].(string)
	state := objectState{ObjectArgs: request.Inputs, ObjectName: kube.ObjectName(name, request.Inputs.Owner)}
	if request.DryRun {
		if len(state.Extras) > 0 && !hasCredentials(ctx) {
			state.warnOfExtras(ctx, errNoCredentials)
		}
		return infer.CreateResponse[objectState]{Output: state}, nil
	}
	client, clusterID, err := state.Open(ctx)
	if err != nil {
		return infer.CreateResponse[objectState]{}, err
	}
	result, err := NewController(ctx, client).add(ctx, state.object(), state.Adopt)
	state.ClusterID, state.OpenstackID = clusterID, result.ID
	if err == nil {
		err = state.complete(ctx, nil)
	}
	if result.Exists {
		err = component.Unfinished(err)
	}
	return infer.CreateResponse[objectState]{ID: state.ObjectName, Output: state}, err
}

// Update also follows the credentials to another namespace or cluster, where a new object takes the same flavor or image over.
func (OrcObject) Update(
	ctx context.Context, request infer.UpdateRequest[ObjectArgs, objectState],
) (infer.UpdateResponse[objectState], error) {
	before, state := request.State, request.State
	state.ObjectArgs = request.Inputs
	state.Resource = before.wanted(state.Resource)
	_, immutable := changedFields(before.Resource, state.Resource)
	if request.DryRun {
		if before.Missing || len(immutable) > 0 {
			state.OpenstackID = ""
		}
		return infer.UpdateResponse[objectState]{Output: state}, nil
	}
	client, clusterID, err := state.OpenForUpdate(ctx, before.Connection, before.ClusterID)
	if err != nil {
		return infer.UpdateResponse[objectState]{}, err
	}
	state.ClusterID = clusterID
	controller := NewController(ctx, client)
	if len(immutable) > 0 && !before.Missing {
		state, err = replace(ctx, controller, before, state)
		return infer.UpdateResponse[objectState]{Output: state}, err
	}
	if before.Missing {
		if err := controller.forget(ctx, before.object(), before.OpenstackID); err != nil {
			return infer.UpdateResponse[objectState]{}, err
		}
	}
	result, err := controller.ensure(ctx, state.object(), state.Adopt, before.OpenstackID)
	if err != nil && before.Missing && !result.Exists {
		return infer.UpdateResponse[objectState]{}, err
	}
	if before.Missing {
		// The stack's credentials may only have lost sight of it.
		state.Sighting = Sighting{}
	}
	state.OpenstackID, state.Missing = result.ID, false
	if err == nil && before.Missing {
		err = controller.markFinished(ctx, state.object())
	}
	switch {
	case kube.DifferentClusters(clusterID, before.ClusterID):
		if err == nil {
			removeFromOldCluster(ctx, before, state.Resource)
		}
	case state.Namespace != before.Namespace:
		if err == nil {
			err = controller.handOver(ctx, before.object(), state.Resource)
		}
	default:
		// The object may have the new spec, so the next run must update it even if the inputs go back.
		err = component.Unfinished(err)
	}
	if err == nil {
		err = component.Unfinished(state.complete(ctx, before.Extras))
	}
	return infer.UpdateResponse[objectState]{Output: state}, err
}

// replace returns the state that describes what exists afterwards, also with an error.
func replace(ctx context.Context, controller *Controller, before, after objectState) (objectState, error) {
	from := controller
	if kube.DifferentClusters(before.ClusterID, after.ClusterID) {
		client, err := before.Reopen(ctx, before.ClusterID)
		if err != nil {
			return before, err
		}
		from = NewController(ctx, client)
	}
	r := replacement{
		from: from, to: controller, old: before.object(), next: after.object(),
		oldID: before.OpenstackID, allowInUse: before.AllowInUse,
	}
	id, err := r.run(ctx)
	if !r.touched {
		return before, err
	}
	if !r.deleted {
		after = before
	}
	after.OpenstackID = id
	if err == nil {
		err = controller.markFinished(ctx, r.next)
	}
	if id != "" {
		// The old flavor too, if it was put back.
		err = errors.Join(err, after.complete(ctx, nil))
	}
	return after, component.Unfinished(err)
}

// removeFromOldCluster only warns of a failure, since that cluster may no longer exist.
func removeFromOldCluster(ctx context.Context, state objectState, successor map[string]any) {
	client, err := state.Reopen(ctx, state.ClusterID)
	if err == nil {
		err = NewController(ctx, client).handOver(ctx, state.object(), successor)
	}
	if err != nil {
		p.GetLogger(ctx).Warningf("the previous cluster may still have an object for the %s; if so, set its "+
			"spec.managedOptions.onDelete to detach before you delete it: %v", state.object(), err)
	}
}

// Read sees changes to the object and, with OpenStack credentials, in the cloud.
func (OrcObject) Read(
	ctx context.Context, request infer.ReadRequest[ObjectArgs, objectState],
) (response infer.ReadResponse[ObjectArgs, objectState], err error) {
	state := request.State
	if state.ObjectName == "" {
		return response, errors.New("an OrcObject cannot be imported; use a catalog with `adopt`")
	}
	client, err := state.Reopen(ctx, state.ClusterID)
	if err != nil {
		return response, err
	}
	live, err := NewController(ctx, client).get(ctx, state.object())
	if live == nil {
		return response, err
	}
	state.Resource, state.OnDelete = live.Spec.Resource, catalog.Delete
	state.SecretName, state.CloudName = live.Spec.CloudCredentialsRef.SecretName, live.Spec.CloudCredentialsRef.CloudName
	if live.retains() {
		state.OnDelete = catalog.Retain
	}
	if err := state.refresh(ctx); err != nil {
		return response, err
	}
	state.Missing = state.Missing || live.reports("has been deleted from OpenStack")
	inputs := state.ObjectArgs
	inputs.Owner = request.Inputs.Owner
	return infer.ReadResponse[ObjectArgs, objectState]{ID: request.ID, Inputs: inputs, State: state}, nil
}

// Delete waits until ORC has removed its finalizer. It refuses to delete a flavor or image that is protected or in use.
func (OrcObject) Delete(ctx context.Context, request infer.DeleteRequest[objectState]) (infer.DeleteResponse, error) {
	client, err := request.State.Reopen(ctx, request.State.ClusterID)
	if err != nil {
		return infer.DeleteResponse{}, err
	}
	controller, o := NewController(ctx, client), request.State.object()
	mayDelete := func(id string) error { return controller.checkDeletable(ctx, o, id, request.State.AllowInUse) }
	return infer.DeleteResponse{}, controller.remove(ctx, o, o.Retain, mayDelete)
}
