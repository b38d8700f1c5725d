package cinder

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// Get returns a volume, or nil if it has been deleted.
func Get(ctx context.Context, client *gophercloud.ServiceClient, id string) (*Volume, error) {
	var response struct{ Volume *Volume }
	_, err := client.Get(ctx, client.ServiceURL("volumes", id), &response, nil)
	return response.Volume, openstack.Wrapf(openstack.IgnoreNotFound(err), "reading volume %s", id)
}

// EnsureFromImage starts to make a volume of so many GiB, unless one has the name, as after an attempt whose response was lost.
func EnsureFromImage(ctx context.Context, client *gophercloud.ServiceClient, name, imageID string, size int) (id string, err error) {
	err = retry.Default.Do(ctx, func() error {
		existing, err := openstack.ListAll[Volume](ctx, client, "volumes", "volumes", url.Values{"name": {name}})
		if i := slices.IndexFunc(existing, func(volume Volume) bool { return volume.Name == name }); i >= 0 {
			id = existing[i].ID
		}
		if id != "" || err != nil {
			return err
		}
		volume, err := volumes.Create(ctx, client, volumes.CreateOpts{Name: name, ImageID: imageID, Size: size}, nil).Extract()
		if err == nil {
			id = volume.ID
		}
		return err
	})
	return id, openstack.Wrapf(err, "creating the volume")
}

// Delete deletes a volume if it exists, and waits until it is gone. Cinder refuses while the volume is being filled or
// detached, so it waits for that too, for as long as ctx lasts.
func Delete(ctx context.Context, client *gophercloud.ServiceClient, id string) error {
	var status string
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		volume, err := Get(ctx, client, id)
		if volume == nil {
			return true, err
		}
		switch status = volume.Status; status {
		case "error_deleting":
			return false, fmt.Errorf("it is in the status %s, which only an administrator can reset", status)
		case "available", "error":
			// After a 400, the server's deletion has got there first.
			if err := volumes.Delete(ctx, client, id, nil).Err; openstack.Status(err) != http.StatusBadRequest {
				return false, openstack.IgnoreNotFound(err)
			}
		}
		return false, nil
	})
	if wait.Interrupted(err) && status != "" {
		err = fmt.Errorf("it is still in the status %s", status)
	}
	return openstack.Wrapf(err, "deleting volume %s", id)
}
