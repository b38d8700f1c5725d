package shelloperator

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube/kubeapi"
)

// ShellOperatorDefinition is a CustomResourceDefinition that outlives its operator and is taken up again by the next
// one. The stock provider can retain a definition, but then refuses to create it again.
type ShellOperatorDefinition struct{}

var (
	_ infer.CustomDiff[DefinitionArgs, DefinitionState]   = ShellOperatorDefinition{}
	_ infer.CustomUpdate[DefinitionArgs, DefinitionState] = ShellOperatorDefinition{}
	_ infer.CustomRead[DefinitionArgs, DefinitionState]   = ShellOperatorDefinition{}
	_ infer.CustomDelete[DefinitionState]                 = ShellOperatorDefinition{}
)

const (
	operatorAnnotation = "openstackx/operator"
	markAnnotation     = "openstackx/mark"
)

// Annotate describes the resource.
func (d *ShellOperatorDefinition) Annotate(a infer.Annotator) {
	a.Describe(d, "A CustomResourceDefinition that stays, with its objects, when this resource is deleted. A ShellOperator makes this.")
}

// DefinitionArgs are a ShellOperatorDefinition's inputs.
type DefinitionArgs struct {
	kube.Connection
	Name            string `pulumi:"name"`
	Manifest        string `pulumi:"manifest"`
	Operator        string `pulumi:"operator"`
	Adopt           bool   `pulumi:"adopt,optional"`
	DeleteOnRemoval bool   `pulumi:"deleteOnRemoval,optional"`
}

// Annotate describes the inputs.
func (d *DefinitionArgs) Annotate(a infer.Annotator) {
	a.Describe(&d.Name, "The definition's name.")
	a.Describe(&d.Manifest, "The definition, as JSON.")
	a.Describe(&d.Operator, "The operator that it belongs to, as namespace/name.")
	a.Describe(&d.Adopt, "Take over a definition that is not this operator's.")
	a.Describe(&d.DeleteOnRemoval, "Delete the definition, and so every object of its kind, with this resource.")
}

// DefinitionState is a ShellOperatorDefinition's state.
type DefinitionState struct {
	DefinitionArgs
	ClusterID  string `pulumi:"clusterId"`
	Mark       string `pulumi:"mark"`
	Generation int    `pulumi:"generation"`
}

// Annotate describes the outputs.
func (s *DefinitionState) Annotate(a infer.Annotator) {
	a.Describe(&s.ClusterID, "The UID of the cluster's kube-system namespace, if the user may read it.")
	a.Describe(&s.Mark, "A random token on the definition. One that has since got another is not deleted.")
	a.Describe(&s.Generation, "The definition's generation when it was applied. A refresh that finds another plans an update.")
}

type liveDefinition struct {
	Metadata kubeapi.Metadata
	Spec     json.RawMessage
	Status   struct {
		Conditions []struct{ Type, Status, Message string }
	}
}

func definitionRef(name string) kubeapi.Ref {
	return kubeapi.Ref{APIVersion: "apiextensions.k8s.io/v1", Resource: "customresourcedefinitions", Name: name}
}

// Diff replaces only for another name.
func (ShellOperatorDefinition) Diff(_ context.Context, request infer.DiffRequest[DefinitionArgs, DefinitionState]) (infer.DiffResponse, error) {
	before, after, changes := request.State, request.Inputs, kube.Changes{}
	changes.Connection(before.Connection, after.Connection)
	changes.Compare("name", before.Name, after.Name, p.UpdateReplace)
	changes.Compare("manifest", before.Manifest, after.Manifest, p.Update)
	changes.Compare("operator", before.Operator, after.Operator, p.Update)
	changes.Compare("adopt", before.Adopt, after.Adopt, p.Update)
	changes.Compare("deleteOnRemoval", before.DeleteOnRemoval, after.DeleteOnRemoval, p.Update)
	return changes.Response(false), nil
}

// Create applies the definition, unless it is someone else's.
func (ShellOperatorDefinition) Create(ctx context.Context, request infer.CreateRequest[DefinitionArgs]) (infer.CreateResponse[DefinitionState], error) {
	response := infer.CreateResponse[DefinitionState]{ID: request.Inputs.Name, Output: DefinitionState{DefinitionArgs: request.Inputs}}
	if request.DryRun {
		return response, nil
	}
	client, clusterID, err := request.Inputs.Connect(ctx)
	if err == nil {
		response.Output.ClusterID, response.Output.Mark = clusterID, rand.Text()
		err = response.Output.apply(ctx, client)
	}
	return response, err
}

// Update applies the definition again.
func (ShellOperatorDefinition) Update(ctx context.Context, request infer.UpdateRequest[DefinitionArgs, DefinitionState]) (infer.UpdateResponse[DefinitionState], error) {
	response := infer.UpdateResponse[DefinitionState]{Output: request.State}
	response.Output.DefinitionArgs = request.Inputs
	if request.DryRun {
		return response, nil
	}
	client, clusterID, err := request.Inputs.Follow(ctx, request.State.Connection, request.State.ClusterID)
	if err == nil {
		response.Output.ClusterID = clusterID
		err = response.Output.apply(ctx, client)
	}
	return response, err
}

// apply returns once the kind is served. After a failure, the annotation lets the next run carry on.
func (s *DefinitionState) apply(ctx context.Context, client *kubeapi.Client) error {
	live, err := kubeapi.Get[liveDefinition](ctx, client, definitionRef(s.Name))
	if err != nil {
		return err
	}
	if live != nil {
		holder := live.Metadata.Annotations[operatorAnnotation]
		if live.Metadata.DeletionTimestamp != "" {
			return fmt.Errorf("the definition %s is being deleted; wait until it is gone, which its objects' finalizers may delay", s.Name)
		} else if !s.Adopt && holder != s.Operator && live.Metadata.Annotations[markAnnotation] != s.Mark {
			return fmt.Errorf("the cluster already has the definition %s, from %s; leave it out of `crds` to use it as it is, "+
				"or set `adopt: true` to take it over", s.Name, cmp.Or(holder, "elsewhere"))
		}
	}
	manifest, err := s.annotated()
	if err != nil {
		return err
	}
	if err := client.Apply(ctx, definitionRef(s.Name), manifest); err != nil {
		return err
	}
	return await(ctx, client, s.Name, func(live *liveDefinition) (obstacle string) {
		if live == nil {
			return "was deleted"
		}
		s.Generation, obstacle = int(live.Metadata.Generation), "is not served"
		for _, condition := range live.Status.Conditions {
			if condition.Type == "NamesAccepted" && condition.Status == "False" {
				return "is not served: " + condition.Message
			} else if condition.Type == "Established" && condition.Status == "True" {
				obstacle = ""
			}
		}
		return obstacle
	})
}

func (s *DefinitionState) annotated() (manifest object, err error) {
	decoder := json.NewDecoder(strings.NewReader(s.Manifest))
	decoder.UseNumber()
	if err := decoder.Decode(&manifest); err != nil || manifest == nil {
		return nil, fmt.Errorf("the manifest of %s is no JSON object", s.Name)
	}
	below := func(parent object, key string) object {
		if child, _ := parent[key].(object); child == nil {
			parent[key] = object{}
		}
		return parent[key].(object)
	}
	annotations := below(below(manifest, "metadata"), "annotations")
	annotations[operatorAnnotation], annotations[markAnnotation] = s.Operator, s.Mark
	return manifest, nil
}

// await polls a definition until nothing stands in the way.
func await(ctx context.Context, client *kubeapi.Client, name string, obstacle func(*liveDefinition) string) error {
	const patience = 2 * time.Minute
	for deadline := time.Now().Add(patience); ; time.Sleep(250 * time.Millisecond) {
		live, err := kubeapi.Get[liveDefinition](ctx, client, definitionRef(name))
		if err != nil {
			return err
		}
		if found := obstacle(live); found == "" {
			return nil
		} else if time.Now().After(deadline) {
			return fmt.Errorf("after %s, the definition %s %s", patience, name, found)
		}
	}
}

// Read notices a definition that was deleted or edited.
func (ShellOperatorDefinition) Read(ctx context.Context, request infer.ReadRequest[DefinitionArgs, DefinitionState]) (infer.ReadResponse[DefinitionArgs, DefinitionState], error) {
	response := infer.ReadResponse[DefinitionArgs, DefinitionState](request)
	client, err := request.State.Reconnect(ctx, request.State.ClusterID)
	if err != nil {
		return response, err
	}
	switch live, err := kubeapi.Get[liveDefinition](ctx, client, definitionRef(request.ID)); {
	case err != nil:
		return response, err
	case live == nil:
		response.ID = ""
	case int(live.Metadata.Generation) != request.State.Generation:
		response.State.Manifest = fmt.Sprintf(`{"spec":%s}`, live.Spec)
		response.Inputs.Manifest = response.State.Manifest
	}
	return response, nil
}

// Delete does nothing unless asked, or if a successor has taken the definition up.
func (ShellOperatorDefinition) Delete(ctx context.Context, request infer.DeleteRequest[DefinitionState]) (infer.DeleteResponse, error) {
	state := request.State
	if !state.DeleteOnRemoval {
		return infer.DeleteResponse{}, nil
	}
	client, err := state.Reconnect(ctx, state.ClusterID)
	if err != nil {
		return infer.DeleteResponse{}, err
	}
	live, err := kubeapi.Get[liveDefinition](ctx, client, definitionRef(state.Name))
	if live == nil || live.Metadata.Annotations[markAnnotation] != state.Mark {
		return infer.DeleteResponse{}, err
	}
	if err := client.Delete(ctx, definitionRef(state.Name)); err != nil {
		return infer.DeleteResponse{}, err
	}
	return infer.DeleteResponse{}, await(ctx, client, state.Name, func(live *liveDefinition) string {
		if live != nil {
			return "is still there; remove the finalizers of its objects"
		}
		return ""
	})
}
