package bastion

import (
	"context"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// ServerFlavor resizes a server. The stock resource would replace one whose flavor was deleted, and fails where the
// cloud confirms a resize by itself. Deleting this resource changes nothing.
type ServerFlavor struct{}

var (
	_ infer.CustomUpdate[ServerFlavorArgs, ServerFlavorArgs] = ServerFlavor{}
	_ infer.CustomRead[ServerFlavorArgs, ServerFlavorArgs]   = ServerFlavor{}
)

// ServerFlavorArgs are both the inputs and the state.
type ServerFlavorArgs struct {
	Region   string `pulumi:"region,optional"`
	ServerID string `pulumi:"serverId"`
	FlavorID string `pulumi:"flavorId"`
}

func (a ServerFlavorArgs) apply(ctx context.Context, dryRun bool) error {
	if dryRun {
		return nil
	}
	client, err := nova.Connect(ctx, a.Region)
	if err != nil {
		return err
	}
	return client.ResizeServer(ctx, a.ServerID, a.FlavorID)
}

// Create resizes the server.
func (ServerFlavor) Create(
	ctx context.Context, request infer.CreateRequest[ServerFlavorArgs],
) (infer.CreateResponse[ServerFlavorArgs], error) {
	return infer.CreateResponse[ServerFlavorArgs]{ID: "flavor", Output: request.Inputs}, request.Inputs.apply(ctx, request.DryRun)
}

// Update resizes the server.
func (ServerFlavor) Update(
	ctx context.Context, request infer.UpdateRequest[ServerFlavorArgs, ServerFlavorArgs],
) (infer.UpdateResponse[ServerFlavorArgs], error) {
	return infer.UpdateResponse[ServerFlavorArgs]{Output: request.Inputs}, request.Inputs.apply(ctx, request.DryRun)
}

// Read reports the server's flavor.
func (ServerFlavor) Read(
	ctx context.Context, request infer.ReadRequest[ServerFlavorArgs, ServerFlavorArgs],
) (response infer.ReadResponse[ServerFlavorArgs, ServerFlavorArgs], err error) {
	live := request.State
	client, err := nova.Connect(ctx, live.Region)
	if err != nil {
		return response, err
	}
	live.FlavorID, err = client.ServerFlavor(ctx, live.ServerID)
	if err == nil {
		response.ID, response.Inputs, response.State = request.ID, live, live
	}
	return response, openstack.IgnoreNotFound(err)
}
