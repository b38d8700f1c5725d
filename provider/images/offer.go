package images

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// Offer is what this package adds to the provider.
var Offer = component.Offer{
	Components: []infer.InferredComponent{component.Define(planCatalog, buildCatalog)},
	Resources:  []infer.InferredResource{infer.Resource(&ImageBackendGuard{})},
}
