// Package usage is the function getUsage, which says who uses each image and flavor.
package usage

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// Offer is what this package adds to the provider.
var Offer = component.Offer{Functions: []infer.InferredFunction{infer.Function(&GetUsage{})}}
