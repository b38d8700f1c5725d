package nova

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// awaitServer polls for as long as the stock provider does.
func awaitServer(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, time.Second, 30*time.Minute, true, done)
}

// DeleteServer deletes a server if it exists, and waits until it is gone and its ports are free.
func (c *Client) DeleteServer(ctx context.Context, id string) error {
	err := openstack.IgnoreNotFound(servers.Delete(ctx, c.at(""), id).Err)
	if err == nil {
		err = awaitServer(ctx, func(ctx context.Context) (bool, error) {
			server, err := c.Server(ctx, id)
			switch {
			case server == nil:
				return true, err
			case server.Status == "SOFT_DELETED":
				// It would keep its ports until the cloud reclaims it.
				return false, openstack.IgnoreNotFound(servers.ForceDelete(ctx, c.at(""), id).Err)
			case server.Status == "ERROR" && server.TaskState == "" && !NeverStarted(*server):
				return false, fmt.Errorf("the deletion failed. Nova's reason: %s", server.Fault.Message)
			}
			return false, nil
		})
	}
	return openstack.Wrapf(err, "deleting server %s", id)
}

// ServerFlavor returns the ID of a server's flavor, which may have been deleted.
func (c *Client) ServerFlavor(ctx context.Context, serverID string) (string, error) {
	server, err := servers.Get(ctx, c.at(""), serverID).Extract()
	if err != nil {
		return "", openstack.Wrapf(err, "reading server %s", serverID)
	}
	flavorID, _ := server.Flavor["id"].(string)
	return flavorID, nil
}

// ResizeServer gives a server the flavor, and confirms that. It takes up a resize that an earlier run has left.
func (c *Client) ResizeServer(ctx context.Context, id, flavorID string) error {
	var requested bool
	err := awaitServer(ctx, func(ctx context.Context) (bool, error) {
		server, err := servers.Get(ctx, c.at(""), id).Extract()
		switch {
		case err != nil:
			return false, err
		case server.Flavor["id"] == flavorID && !strings.Contains(server.Status, "RESIZE"):
			return true, nil
		case server.TaskState != "":
			return false, nil
		case server.Status == "VERIFY_RESIZE":
			// The confirmation may be under way already, ours or the cloud's own.
			err = servers.ConfirmResize(ctx, c.at(""), id).Err
			if openstack.IsConflict(err) || openstack.Status(err) == http.StatusBadRequest {
				err = nil
			}
			return false, err
		case requested:
			return false, fmt.Errorf("it stayed on its old flavor, in the status %s; `openstack server event list %s` shows why",
				server.Status, id)
		}
		requested = true
		return false, servers.Resize(ctx, c.at(""), id, servers.ResizeOpts{FlavorRef: flavorID}).Err
	})
	return openstack.Wrapf(err, "resizing server %s", id)
}
