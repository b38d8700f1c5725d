package heat

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube/kubeapi"
)

const markAnnotation = "openstackx/mark"

// HeatNamespace makes room for Heat. The stock Namespace would delete the other services that share it, and the
// stock workloads may take over those of another Heat.
type HeatNamespace struct{}

var _ infer.CustomUpdate[NamespaceArgs, NamespaceArgs] = HeatNamespace{}

// Annotate describes the resource.
func (n *HeatNamespace) Annotate(a infer.Annotator) {
	a.Describe(n, "Makes a namespace if it is missing, and proves that no other Heat in it has the same name. "+
		"Deleting this leaves the namespace. A HeatService makes this.")
}

// NamespaceArgs are both the inputs and the state.
type NamespaceArgs struct {
	kube.Connection
	Namespace string `pulumi:"namespace"`
	Name      string `pulumi:"name"`
	Mark      string `pulumi:"mark"`
}

// Annotate describes the inputs.
func (n *NamespaceArgs) Annotate(a infer.Annotator) {
	a.Describe(&n.Namespace, "The namespace.")
	a.Describe(&n.Name, "What the names of Heat's objects start with.")
	a.Describe(&n.Mark, "The annotation's value by which the component knows its own objects.")
}

func (n NamespaceArgs) claim(ctx context.Context) error {
	client, _, err := n.Connect(ctx)
	if err != nil {
		return err
	}
	namespace := kubeapi.Namespace(n.Namespace)
	// Someone who may work only inside the namespace cannot read it.
	switch found, err := kubeapi.Get[struct{}](ctx, client, namespace); {
	case err != nil && !kubeapi.IsForbidden(err):
		return err
	case err == nil && found == nil:
		return client.Apply(ctx, namespace, object{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": n.Namespace}})
	}
	for _, ref := range []kubeapi.Ref{
		{APIVersion: "apps/v1", Resource: "deployments", Name: "api"}, {APIVersion: "v1", Resource: "services", Name: "api"},
		{APIVersion: "apps/v1", Resource: "deployments", Name: "cfn"}, {APIVersion: "v1", Resource: "services", Name: "cfn"},
		{APIVersion: "apps/v1", Resource: "statefulsets", Name: "engine"}, {APIVersion: "v1", Resource: "services", Name: "engine"},
	} {
		ref.Namespace, ref.Name = n.Namespace, n.Name+"-"+ref.Name
		found, err := kubeapi.Get[struct{ Metadata kubeapi.Metadata }](ctx, client, ref)
		if err != nil {
			return err
		}
		if found != nil && found.Metadata.Annotations[markAnnotation] != n.Mark {
			return fmt.Errorf("%s exists and is not this component's; choose another `name` or `namespace`", ref)
		}
	}
	return nil
}

// Create leaves the cluster alone in a preview, when it may not exist yet.
func (HeatNamespace) Create(ctx context.Context, request infer.CreateRequest[NamespaceArgs]) (response infer.CreateResponse[NamespaceArgs], err error) {
	if !request.DryRun {
		err = request.Inputs.claim(ctx)
	}
	return infer.CreateResponse[NamespaceArgs]{ID: "namespace", Output: request.Inputs}, err
}

// Update claims the new place.
func (HeatNamespace) Update(ctx context.Context, request infer.UpdateRequest[NamespaceArgs, NamespaceArgs]) (response infer.UpdateResponse[NamespaceArgs], err error) {
	if !request.DryRun {
		err = request.Inputs.claim(ctx)
	}
	return infer.UpdateResponse[NamespaceArgs]{Output: request.Inputs}, err
}
