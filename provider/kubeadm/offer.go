// Package kubeadm is the component KubeadmCluster, a Kubernetes cluster on OpenStack servers, and the function checkCloud.
package kubeadm

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/server"
)

// Offer is what this package adds to the provider.
var Offer = component.Offer{
	Components: []infer.InferredComponent{component.Define(makePlan, build)},
	Resources:  []infer.InferredResource{infer.Resource(Node{}), infer.Resource(ServerGroup{}), infer.Resource(server.Guard{})},
	Functions:  []infer.InferredFunction{infer.Function(&CheckCloud{})},
}
