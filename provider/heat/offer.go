// Package heat runs Heat, OpenStack's orchestration service, on Kubernetes and registers it in Keystone.
package heat

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
)

// Offer is what this package adds to the provider.
var Offer = component.Offer{
	Components: []infer.InferredComponent{component.Define(makePlan, build)},
	Resources: []infer.InferredResource{
		infer.Resource(&HeatGuard{}), infer.Resource(&HeatJob{}), infer.Resource(&HeatKey{}), infer.Resource(&HeatRole{}),
	},
}
