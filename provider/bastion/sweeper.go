package bastion

import (
	"context"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/neutron"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/nova"
)

// A new server has the metadata item recordedKey as notRecorded until the stack's state has it. Any other server that
// outlives its resource was kept on purpose.
const recordedKey, notRecorded = "openstackx_recorded", "false"

func markRecorded(ctx context.Context, client *nova.Client, serverID string) error {
	server, err := client.Server(ctx, serverID)
	if server != nil && server.Metadata[recordedKey] == notRecorded {
		err = client.SetServerMetadata(ctx, serverID, recordedKey, "true")
	}
	if openstack.IsConflict(err) {
		return nil // it is locked or broken, which is no reason to stop
	}
	return err
}

// ServerSweeper is deleted after a server and before its port. If a killed run has left a server there that the state
// lacks, it deletes that.
type ServerSweeper struct{}

var (
	_ infer.CustomUpdate[ServerSweeperArgs, ServerSweeperArgs] = ServerSweeper{}
	_ infer.CustomDelete[ServerSweeperArgs]                    = ServerSweeper{}
)

// ServerSweeperArgs are both the inputs and the state.
type ServerSweeperArgs struct {
	Region string `pulumi:"region,optional"`
	PortID string `pulumi:"portId"`
}

// Create stores the inputs.
func (ServerSweeper) Create(
	_ context.Context, request infer.CreateRequest[ServerSweeperArgs],
) (infer.CreateResponse[ServerSweeperArgs], error) {
	return infer.CreateResponse[ServerSweeperArgs]{ID: "sweeper", Output: request.Inputs}, nil
}

// Update stores the inputs.
func (ServerSweeper) Update(
	_ context.Context, request infer.UpdateRequest[ServerSweeperArgs, ServerSweeperArgs],
) (infer.UpdateResponse[ServerSweeperArgs], error) {
	return infer.UpdateResponse[ServerSweeperArgs]{Output: request.Inputs}, nil
}

// Delete deletes a bastion on the port that was never recorded.
func (ServerSweeper) Delete(ctx context.Context, request infer.DeleteRequest[ServerSweeperArgs]) (response infer.DeleteResponse, _ error) {
	session, err := openstack.Connect(ctx, request.State.Region)
	if err != nil {
		return response, err
	}
	id, err := neutron.DeviceOf(ctx, session, request.State.PortID)
	if id == "" {
		return response, err
	}
	client, err := nova.For(session)
	if err != nil {
		return response, err
	}
	found, err := client.Server(ctx, id)
	if found == nil || found.Metadata[recordedKey] != notRecorded {
		return response, err
	}
	p.GetLogger(ctx).Warningf("deleting the server %s, which an earlier run had created and not recorded", id)
	return response, client.DeleteServer(ctx, id)
}
