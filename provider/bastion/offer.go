// Package bastion is the component BastionStack: a jump host, and the private network behind it.
package bastion

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/bastion/live"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// Offer is what this package adds to the provider.
var Offer = component.Offer{
	Components: []infer.InferredComponent{component.Define(makePlan, build)},
	Resources: []infer.InferredResource{
		infer.Resource(ServerFlavor{}), infer.Resource(BootCheck{}), infer.Resource(live.BastionAccess{}), infer.Resource(ServerSweeper{}), infer.Resource(server.Sweeper{}),
	},
}
