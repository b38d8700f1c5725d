package images

import (
	"context"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/images/boottest"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// Offer is what this package adds to the provider.
var Offer = component.Offer{
	Components: []infer.InferredComponent{component.Define(makePlan, build)},
	Resources:  []infer.InferredResource{infer.Resource(&ImageBackendGuard{}), infer.Resource(boottest.Sweeper{})},
}

// ImageBackendGuard is in the state of every catalog of release 0.1.0, and has nothing in the cloud. It is served so
// that the engine can refresh and delete it.
type ImageBackendGuard struct{}

type guardState struct {
	Backend  string `pulumi:"backend"`
	OnDelete string `pulumi:"onDelete"`
}

// Create is required by infer, and never called by a catalog.
func (ImageBackendGuard) Create(
	_ context.Context, request infer.CreateRequest[guardState],
) (infer.CreateResponse[guardState], error) {
	return infer.CreateResponse[guardState]{ID: "guard", Output: request.Inputs}, nil
}
