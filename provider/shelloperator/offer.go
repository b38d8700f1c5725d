// Package shelloperator runs scripts as a Kubernetes operator, on Flant's shell-operator.
package shelloperator

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// Offer is what this package adds to the provider.
var Offer = component.Offer{
	Components: []infer.InferredComponent{component.Define(makePlan, build)},
	Resources:  []infer.InferredResource{infer.Resource(&ShellOperatorDefinition{})},
}
