package orc

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/orcobjects"
)

// Offer is what this package adds to the provider.
var Offer = component.Offer{
	Resources: []infer.InferredResource{infer.Resource(&orcobjects.OrcObject{})},
}
