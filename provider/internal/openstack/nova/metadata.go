package nova

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/limits"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

var metadataLocks sync.Map

// lockMetadata makes writes to one server's metadata take turns. Nova saves all items at once, so one could undo another.
func lockMetadata(serverID string) (unlock func()) {
	stored, _ := metadataLocks.LoadOrStore(serverID, &sync.Mutex{})
	lock := stored.(*sync.Mutex)
	lock.Lock()
	return lock.Unlock
}

// MetadataLimit returns how many metadata items a server of the project may have. It is below 1 if the cloud names no limit.
func (c *Client) MetadataLimit(ctx context.Context) (int, error) {
	found, err := limits.Get(ctx, c.at(""), nil).Extract()
	if err != nil {
		return -1, openstack.Wrapf(err, "reading the limit on metadata")
	}
	return found.Absolute.MaxServerMeta, nil
}

// ReplaceMetadata makes items the only ones of a server whose keys are ours. Nova refuses that while the server is
// busy, as with a reboot or a snapshot, so it waits that long for the task to end.
func (c *Client) ReplaceMetadata(ctx context.Context, id string, ours func(key string) bool, items map[string]string, patience time.Duration) error {
	for started := time.Now(); ; {
		server, err := c.Server(ctx, id)
		if server == nil {
			return cmp.Or(err, errors.New("the server has been deleted"))
		}
		err = c.replaceMetadata(retry.Repeatable(ctx), server, ours, items)
		if openstack.IsConflict(err) && server.Locked != nil && *server.Locked {
			return errors.New("somebody has locked it, so Nova refuses to change its metadata; run `openstack server unlock " + id + "`")
		}
		if !openstack.IsConflict(err) || time.Since(started) > patience || retry.Sleep(ctx, 2*time.Second) != nil {
			return openstack.Wrapf(err, "setting the server's metadata")
		}
	}
}

// replaceMetadata deletes first, because the surplus counts against the limit.
func (c *Client) replaceMetadata(ctx context.Context, server *Server, ours func(string) bool, items map[string]string) error {
	defer lockMetadata(server.ID)()
	for key := range server.Metadata {
		if _, stays := items[key]; ours(key) && !stays {
			if err := openstack.IgnoreNotFound(servers.DeleteMetadatum(ctx, c.at(""), server.ID, url.PathEscape(key)).Err); err != nil {
				return err
			}
		}
	}
	return servers.UpdateMetadata(ctx, c.at(""), server.ID, servers.MetadataOpts(items)).Err
}
