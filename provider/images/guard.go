package images

import (
	"context"
	"fmt"

	provider "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

const guardToken = "openstackx:index:ImageBackendGuard"

// ImageBackendGuard remembers a catalog's back end, also where the state cannot be read. The engine deletes a
// vanished child last, so after a change of back end the old children would delete the very
// images that the new ones have just adopted.
type ImageBackendGuard struct{}

var (
	_ infer.CustomCheck[guardArgs]             = ImageBackendGuard{}
	_ infer.CustomUpdate[guardArgs, guardArgs] = ImageBackendGuard{}
)

// Annotate describes the resource.
func (g *ImageBackendGuard) Annotate(n infer.Annotator) {
	n.Describe(g, "A part of ImageCatalog. It refuses a change of back end that would delete the images, and has nothing in the cloud.")
}

type guardArgs struct {
	Backend  string `pulumi:"backend"`
	OnDelete string `pulumi:"onDelete"`
}

func (a *guardArgs) Annotate(n infer.Annotator) {
	n.Describe(&a.Backend, "The catalog's back end.")
	n.Describe(&a.OnDelete, "What the catalog's children do when they are deleted.")
}

// Check refuses a new back end while the old one's children still delete.
func (ImageBackendGuard) Check(ctx context.Context, request infer.CheckRequest) (infer.CheckResponse[guardArgs], error) {
	args, failures, err := infer.DefaultCheck[guardArgs](ctx, request.NewInputs)
	backend, onDelete := request.OldInputs.Get("backend"), request.OldInputs.Get("onDelete")
	if backend.IsString() && backend.AsString() != args.Backend && onDelete.IsString() && onDelete.AsString() != string(catalog.Retain) {
		failures = append(failures, provider.CheckFailure{Reason: fmt.Sprintf(
			"changing the back end from %s to %s would delete the images. First set onDelete to retain and run `pulumi up` "+
				"with the old back end; then change it, with adopt", backend.AsString(), args.Backend)})
	}
	return infer.CheckResponse[guardArgs]{Inputs: args, Failures: failures}, err
}

// Create only records the inputs.
func (ImageBackendGuard) Create(_ context.Context, request infer.CreateRequest[guardArgs]) (infer.CreateResponse[guardArgs], error) {
	return infer.CreateResponse[guardArgs]{ID: "guard", Output: request.Inputs}, nil
}

// Update only records the inputs.
func (ImageBackendGuard) Update(_ context.Context, request infer.UpdateRequest[guardArgs, guardArgs]) (infer.UpdateResponse[guardArgs], error) {
	return infer.UpdateResponse[guardArgs]{Output: request.Inputs}, nil
}

// registerGuard gives the resource that the other children must wait for.
func (p *plan) registerGuard(c *component.Context) (pulumi.Resource, error) {
	guard := &pulumi.CustomResourceState{}
	inputs := map[string]any{"backend": p.backend, "onDelete": p.args.Deletion()}
	return guard, c.RegisterOwn(guardToken, c.Child("backend"), inputs, guard)
}
