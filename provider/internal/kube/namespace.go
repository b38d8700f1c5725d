package kube

import (
	"context"

	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

// Namespace is created if it is missing, and never deleted. Deleting the stock resource would delete other people's
// objects too, and pulumi-kubernetes refuses to create a namespace that exists, even one that it retained itself.
type Namespace struct{}

var (
	_ infer.CustomUpdate[NamespaceArgs, NamespaceState] = Namespace{}
	_ infer.CustomRead[NamespaceArgs, NamespaceState]   = Namespace{}
)

// Annotate sets the token.
func (*Namespace) Annotate(a infer.Annotator) { a.SetToken("index", "KubernetesNamespace") }

// NamespaceArgs are the inputs of a [Namespace].
type NamespaceArgs struct {
	Connection
	Name string `pulumi:"name"`
}

// NamespaceState is the state of a [Namespace].
type NamespaceState struct {
	NamespaceArgs
	Identity
}

// AddNamespace registers a [Namespace] as the child "namespace".
func (b *Builder) AddNamespace(settings Settings, name input.Value[string]) pulumi.Resource {
	return AddOwn(b, &Namespace{}, "namespace", func(a *NamespaceArgs) component.Inputs {
		return component.Inputs{&a.Connection: settings, &a.Name: name}
	})
}

// ensure does not contact the cluster in a preview, because it may not exist yet.
func (n NamespaceArgs) ensure(ctx context.Context, dryRun bool) (NamespaceState, error) {
	if !dryRun {
		client, err := n.Client()
		if err == nil {
			err = client.EnsureNamespace(ctx, n.Name)
		}
		if err != nil {
			return NamespaceState{}, err
		}
	}
	return n.Identify(ctx, dryRun)
}

// Identify returns the state with the cluster's identity, which a preview does not ask for.
func (n NamespaceArgs) Identify(ctx context.Context, dryRun bool) (NamespaceState, error) {
	state := NamespaceState{NamespaceArgs: n}
	if dryRun {
		return state, nil
	}
	client, err := n.Client()
	if err == nil {
		state.Identity, err = client.identify(ctx, n.Name)
	}
	return state, err
}

// Confirm fails unless the connection leads to the recorded cluster. A component's last child calls it in Delete, because
// pulumi-kubernetes deletes objects by name, in whichever cluster the kubeconfig leads to today.
func (s NamespaceState) Confirm(ctx context.Context) error { return s.confirm(ctx, s.landmarks()) }

// Create leaves an existing namespace unchanged.
func (Namespace) Create(ctx context.Context, req infer.CreateRequest[NamespaceArgs]) (infer.CreateResponse[NamespaceState], error) {
	state, err := req.Inputs.ensure(ctx, req.DryRun)
	return infer.CreateResponse[NamespaceState]{ID: "namespace", Output: state}, err
}

// Update keeps the previous namespace too.
func (Namespace) Update(
	ctx context.Context, req infer.UpdateRequest[NamespaceArgs, NamespaceState],
) (infer.UpdateResponse[NamespaceState], error) {
	state, err := req.Inputs.ensure(ctx, req.DryRun)
	return infer.UpdateResponse[NamespaceState]{Output: state}, err
}

// Read fails in another cluster, and detects a deleted namespace.
func (Namespace) Read(
	ctx context.Context, req infer.ReadRequest[NamespaceArgs, NamespaceState],
) (infer.ReadResponse[NamespaceArgs, NamespaceState], error) {
	response := infer.ReadResponse[NamespaceArgs, NamespaceState](req)
	client, err := req.State.reopen(ctx, req.State.landmarks())
	if err != nil {
		return response, err
	}
	missing, err := client.lacksNamespace(ctx, req.State.Name)
	if missing {
		response.ID = ""
	}
	return response, err
}

func namespaceRef(name string) Ref { return Ref{APIVersion: "v1", Resource: "namespaces", Name: name} }

// lacksNamespace assumes that a namespace exists if the user may not read it, which is usual for a user confined to it.
func (c *Client) lacksNamespace(ctx context.Context, name string) (bool, error) {
	found, err := Get[struct{}](ctx, c, namespaceRef(name))
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return found == nil && err == nil, err
}

// EnsureNamespace creates a namespace if it is missing, and leaves an existing one unchanged.
func (c *Client) EnsureNamespace(ctx context.Context, name string) error {
	if missing, err := c.lacksNamespace(ctx, name); !missing {
		return err
	}
	namespace := map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}
	return c.Apply(ctx, namespaceRef(name), namespace)
}
