package shelloperator

import (
	"context"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/kube"
	"github.com/openstackx/pulumi-openstackx/provider/internal/kube/kubeapi"
)

// ShellOperatorNamespace makes a namespace if it is missing, and never deletes it. The stock provider refuses one
// that exists, even one that it retained itself.
type ShellOperatorNamespace struct{}

var (
	_ infer.CustomDiff[NamespaceArgs, NamespaceArgs]   = ShellOperatorNamespace{}
	_ infer.CustomUpdate[NamespaceArgs, NamespaceArgs] = ShellOperatorNamespace{}
	_ infer.CustomRead[NamespaceArgs, NamespaceArgs]   = ShellOperatorNamespace{}
)

// Annotate describes the resource.
func (n *ShellOperatorNamespace) Annotate(a infer.Annotator) {
	a.Describe(n, "A namespace that is made if missing and never deleted, since it may hold people's objects. A ShellOperator makes this.")
}

// NamespaceArgs are a ShellOperatorNamespace's inputs and state.
type NamespaceArgs struct {
	kube.Connection
	Name string `pulumi:"name"`
}

// Annotate describes the inputs.
func (n *NamespaceArgs) Annotate(a infer.Annotator) { a.Describe(&n.Name, "The namespace's name.") }

// isMissing trusts a user who may not read the namespace that it is there.
func (n NamespaceArgs) isMissing(ctx context.Context) (*kubeapi.Client, bool, error) {
	client, err := kubeapi.Connect(n.Kubeconfig, n.Context, n.Cluster)
	if err != nil {
		return nil, false, err
	}
	found, err := kubeapi.Get[struct{}](ctx, client, kubeapi.Namespace(n.Name))
	if kubeapi.IsForbidden(err) {
		return client, false, nil
	}
	return client, found == nil && err == nil, err
}

func (n NamespaceArgs) ensure(ctx context.Context, dryRun bool) error {
	if dryRun {
		return nil
	}
	client, missing, err := n.isMissing(ctx)
	if !missing {
		return err
	}
	return client.Apply(ctx, kubeapi.Namespace(n.Name), object{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": n.Name}})
}

// Diff never replaces.
func (ShellOperatorNamespace) Diff(_ context.Context, request infer.DiffRequest[NamespaceArgs, NamespaceArgs]) (infer.DiffResponse, error) {
	changes := kube.Changes{}
	changes.Connection(request.State.Connection, request.Inputs.Connection)
	changes.Compare("name", request.State.Name, request.Inputs.Name, p.Update)
	return changes.Response(false), nil
}

// Create leaves a namespace that exists as it is.
func (ShellOperatorNamespace) Create(ctx context.Context, request infer.CreateRequest[NamespaceArgs]) (infer.CreateResponse[NamespaceArgs], error) {
	return infer.CreateResponse[NamespaceArgs]{ID: "namespace", Output: request.Inputs}, request.Inputs.ensure(ctx, request.DryRun)
}

// Update leaves the earlier namespace behind.
func (ShellOperatorNamespace) Update(ctx context.Context, request infer.UpdateRequest[NamespaceArgs, NamespaceArgs]) (infer.UpdateResponse[NamespaceArgs], error) {
	return infer.UpdateResponse[NamespaceArgs]{Output: request.Inputs}, request.Inputs.ensure(ctx, request.DryRun)
}

// Read notices a deleted namespace.
func (ShellOperatorNamespace) Read(ctx context.Context, request infer.ReadRequest[NamespaceArgs, NamespaceArgs]) (infer.ReadResponse[NamespaceArgs, NamespaceArgs], error) {
	response := infer.ReadResponse[NamespaceArgs, NamespaceArgs](request)
	_, missing, err := request.State.isMissing(ctx)
	if missing {
		response.ID = ""
	}
	return response, err
}
