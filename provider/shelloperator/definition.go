package shelloperator

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	apimeta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
)

const (
	operatorAnnotation = "openstackx/operator"
	crdTimeout         = 2 * time.Minute
)

// ShellOperatorDefinition is a CRD that outlives its operator and is adopted by the next one of the same name.
// pulumi-kubernetes can retain a CRD, but then refuses to create it again.
type ShellOperatorDefinition struct{}

var (
	_ infer.CustomUpdate[DefinitionArgs, DefinitionState] = ShellOperatorDefinition{}
	_ infer.CustomRead[DefinitionArgs, DefinitionState]   = ShellOperatorDefinition{}
	_ infer.CustomDelete[DefinitionState]                 = ShellOperatorDefinition{}
)

// DefinitionArgs are a ShellOperatorDefinition's inputs.
type DefinitionArgs struct {
	kube.Connection
	Name string `pulumi:"name" provider:"replaceOnChanges"`
	// Manifest is the CRD as JSON.
	Manifest string `pulumi:"manifest"`
	// Operator is the owner, as NAMESPACE/NAME.
	Operator string `pulumi:"operator"`
	// Component is the ID of the ShellOperator, which no rename changes.
	Component string `pulumi:"component,optional"`
	Adopt     bool   `pulumi:"adopt,optional"`
	// DeleteOnRemoval deletes the CRD with this resource, and with it every object of that kind.
	DeleteOnRemoval bool `pulumi:"deleteOnRemoval,optional"`
}

// DefinitionState is a ShellOperatorDefinition's state.
type DefinitionState struct {
	DefinitionArgs
	ClusterID string `pulumi:"clusterId"`
	// OwnerID is this resource's among the CRD's holders.
	OwnerID string `pulumi:"mark"`
	// Generation is the CRD's when it was applied. A refresh that finds another plans an update.
	Generation int `pulumi:"generation"`
}

type liveCRD struct {
	Metadata apimeta.ObjectMeta
	Spec     json.RawMessage
	Status   struct{ Conditions kube.Conditions }
}

func crdRef(name string) kube.Ref {
	return kube.Ref{APIVersion: "apiextensions.k8s.io/v1", Resource: "customresourcedefinitions", Name: name}
}

// Create applies the CRD, unless it has another owner.
func (ShellOperatorDefinition) Create(
	ctx context.Context, req infer.CreateRequest[DefinitionArgs],
) (infer.CreateResponse[DefinitionState], error) {
	response := infer.CreateResponse[DefinitionState]{ID: req.Inputs.Name, Output: DefinitionState{DefinitionArgs: req.Inputs}}
	if req.DryRun {
		return response, nil
	}
	client, clusterID, err := req.Inputs.Open(ctx)
	if err == nil {
		response.Output.ClusterID, response.Output.OwnerID = clusterID, newHolder(req.Inputs.Component)
		err = response.Output.apply(ctx, client)
	}
	return response, err
}

// Update applies the CRD again.
func (ShellOperatorDefinition) Update(
	ctx context.Context, req infer.UpdateRequest[DefinitionArgs, DefinitionState],
) (infer.UpdateResponse[DefinitionState], error) {
	response := infer.UpdateResponse[DefinitionState]{Output: req.State}
	response.Output.DefinitionArgs = req.Inputs
	if req.DryRun {
		return response, nil
	}
	client, clusterID, err := req.Inputs.OpenForUpdate(ctx, req.State.Connection, req.State.ClusterID)
	if err == nil {
		response.Output.ClusterID = clusterID
		err = response.Output.apply(ctx, client)
	}
	return response, err
}

// apply returns once the CRD is established.
func (s *DefinitionState) apply(ctx context.Context, client *kube.Client) error {
	holders, err := s.join(ctx, client)
	if err != nil {
		return err
	}
	var manifest unstructured.Unstructured
	decoder := json.NewDecoder(strings.NewReader(s.Manifest))
	decoder.UseNumber()
	if err := decoder.Decode(&manifest.Object); err != nil || manifest.Object == nil {
		return fmt.Errorf("the manifest of the CRD %s is not a JSON object", s.Name)
	}
	annotations := map[string]string{}
	maps.Copy(annotations, manifest.GetAnnotations())
	annotations[operatorAnnotation], annotations[kube.OwnerAnnotation] = s.Operator, strings.Join(holders, " ")
	manifest.SetAnnotations(annotations)
	// From here on the state must record the new manifest, or going back to the old one would change nothing.
	// Even an apply that fails may have lost only its reply.
	if err := client.Apply(ctx, crdRef(s.Name), manifest.Object); err != nil {
		return component.Unfinished(err)
	}
	return component.Unfinished(s.await(ctx, client, func(live *liveCRD) string {
		if live == nil {
			return "to be established: it was deleted"
		}
		s.Generation = int(live.Metadata.Generation)
		if message, refused := live.Status.Conditions.Has("NamesAccepted", apimeta.ConditionFalse); refused {
			return "to be established: " + message
		}
		if _, established := live.Status.Conditions.Has("Established", apimeta.ConditionTrue); !established {
			return "to be established"
		}
		return ""
	}))
}

// await polls the CRD until waitingFor, which gets nil for a missing one, returns "".
func (s *DefinitionState) await(ctx context.Context, client *kube.Client, waitingFor func(*liveCRD) string) error {
	ctx, cancel := context.WithTimeout(ctx, crdTimeout)
	defer cancel()
	return kube.Poll(ctx, time.Second/4, p.GetLogger(ctx).InfoStatus, func() (string, error) {
		live, err := kube.Get[liveCRD](ctx, client, crdRef(s.Name))
		if err != nil {
			return "", err
		}
		if pending := waitingFor(live); pending != "" {
			return "the CRD " + s.Name + " " + pending, nil
		}
		return "", nil
	})
}

// Read detects a CRD that was deleted or edited.
func (ShellOperatorDefinition) Read(
	ctx context.Context, req infer.ReadRequest[DefinitionArgs, DefinitionState],
) (infer.ReadResponse[DefinitionArgs, DefinitionState], error) {
	response := infer.ReadResponse[DefinitionArgs, DefinitionState](req)
	client, err := req.State.Reopen(ctx, req.State.ClusterID)
	if err != nil {
		return response, err
	}
	live, err := kube.Get[liveCRD](ctx, client, crdRef(req.ID))
	switch {
	case err != nil:
		return response, err
	case live == nil:
		response.ID = ""
	case int(live.Metadata.Generation) != req.State.Generation:
		response.State.Manifest = fmt.Sprintf(`{"spec":%s}`, live.Spec)
		response.Inputs.Manifest = response.State.Manifest
	}
	return response, nil
}

// Delete removes the CRD only if DeleteOnRemoval is set and this was its last holder.
func (ShellOperatorDefinition) Delete(
	ctx context.Context, req infer.DeleteRequest[DefinitionState],
) (response infer.DeleteResponse, err error) {
	state := req.State
	client, err := state.Reopen(ctx, state.ClusterID)
	if err != nil {
		return response, err
	}
	live, err := kube.Get[liveCRD](ctx, client, crdRef(state.Name))
	if live == nil || !slices.Contains(live.holders(), state.OwnerID) {
		return response, err
	}
	others := slices.DeleteFunc(live.holders(), func(holder string) bool { return holder == state.OwnerID })
	if len(others) > 0 && state.DeleteOnRemoval {
		p.GetLogger(ctx).Warningf("the CRD %s stays, because another ShellOperator still has it in its `crds`", state.Name)
	}
	if len(others) > 0 || !state.DeleteOnRemoval {
		annotations := map[string]string{kube.OwnerAnnotation: strings.Join(others, " ")}
		return response, client.Patch(ctx, crdRef(state.Name), map[string]any{"metadata": map[string]any{"annotations": annotations}})
	}
	if err := client.Delete(ctx, crdRef(state.Name)); err != nil {
		return response, err
	}
	return response, state.await(ctx, client, func(live *liveCRD) string {
		if live != nil {
			return "to be deleted; its objects' finalizers may be blocking that"
		}
		return ""
	})
}
