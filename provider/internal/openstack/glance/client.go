// Package glance is the part of the Image API v2 that publishing images needs. Each call is safe on a flaky
// connection: a write whose response was lost is not done twice, and a listing is whole or an error.
package glance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/gophercloud/gophercloud/v2"
	"golang.org/x/sync/errgroup"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/retry"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// A Client talks to one image service, through a service client whose transport is a [retry.Transport].
type Client struct {
	Service *gophercloud.ServiceClient
	// Policy bounds what the transport cannot retry by itself.
	Policy retry.Policy
}

// New returns a client for the session's region.
func New(session *openstack.Session) (*Client, error) {
	service, err := session.Image()
	if err != nil {
		return nil, err
	}
	client := &Client{Service: service, Policy: retry.Default}
	if transport, ok := service.HTTPClient.Transport.(*retry.Transport); ok {
		client.Policy = transport.Policy
	}
	return client, nil
}

var succeeded = []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent}

// call sends a request that is harmless to send twice.
func (c *Client) call(ctx context.Context, method, address string, body, reply any) error {
	options := &gophercloud.RequestOpts{JSONBody: body, JSONResponse: reply, OkCodes: succeeded}
	if method == http.MethodPatch {
		options.MoreHeaders = map[string]string{"Content-Type": "application/openstack-images-v2.1-json-patch"}
	}
	_, err := c.Service.Request(retry.Repeatable(ctx), method, address, options)
	return openstack.Explain(err)
}

func (c *Client) imageURL(parts ...string) string {
	return c.Service.ServiceURL(append([]string{"images"}, parts...)...)
}

// Get returns an image, and whether it exists.
func (c *Client) Get(ctx context.Context, id string) (image Image, found bool, err error) {
	err = c.call(ctx, http.MethodGet, c.imageURL(id), nil, &image)
	if openstack.IsNotFound(err) {
		return Image{}, false, nil
	}
	return image, err == nil, openstack.Wrapf(err, "reading image %s", id)
}

// List returns the images that pass a filter and are not hidden.
func (c *Client) List(ctx context.Context, filter url.Values) ([]Image, error) {
	query := url.Values{"limit": {"1000"}}
	maps.Copy(query, filter)
	images, err := openstack.ListAll[Image](ctx, c.Service, "images", "images", query)
	return images, openstack.Wrapf(err, "listing images")
}

// ListOwnedBy returns a project's images that pass a filter, with the hidden ones, which Glance only lists separately.
// It does not rely on Glance to filter by owner.
func (c *Client) ListOwnedBy(ctx context.Context, projectID string, filter url.Values) ([]Image, error) {
	shownFilter := url.Values{"owner": {projectID}}
	maps.Copy(shownFilter, filter)
	hiddenFilter := maps.Clone(shownFilter)
	hiddenFilter.Set("os_hidden", "true")
	var hidden []Image
	var background errgroup.Group
	background.Go(func() (err error) {
		hidden, err = c.List(ctx, hiddenFilter)
		return err
	})
	images, err := c.List(ctx, shownFilter)
	if err := cmp.Or(err, background.Wait()); err != nil {
		return nil, err
	}
	// An image that is hidden or shown between the two requests is in both lists.
	seen := map[string]bool{}
	return slices.DeleteFunc(append(images, hidden...), func(image Image) bool {
		again := seen[image.ID]
		seen[image.ID] = true
		return again || image.Owner != projectID
	}), nil
}

// ErrIDTaken says that an image cannot be created under its ID.
var ErrIDTaken = errors.New("the ID belongs to another project's image or to a deleted one, and Glance never frees an ID")

// Create registers an image under the ID that the caller chose, which makes the call safe to repeat. If an image
// has that ID already, it is returned as it is.
func (c *Client) Create(ctx context.Context, image Image) (Image, error) {
	body := map[string]any{
		"id": image.ID, "name": image.Name, "visibility": image.Visibility, "os_hidden": image.Hidden,
		"disk_format": image.DiskFormat, "container_format": "bare", "min_disk": image.MinDisk, "min_ram": image.MinRAM,
	}
	if slices.Contains([]string{"aki", "ari", "ami"}, image.DiskFormat) {
		body["container_format"] = image.DiskFormat // Glance requires the two to be equal
	}
	for key, value := range image.Properties {
		body[key] = value
	}
	var created Image
	err := c.call(ctx, http.MethodPost, c.imageURL(), body, &created)
	if openstack.IsConflict(err) {
		var found bool
		created, found, err = c.Get(ctx, image.ID)
		if err == nil && !found {
			err = ErrIDTaken
		}
	}
	return created, openstack.Wrapf(err, "creating image %s", image.ID)
}

// Update turns an image into another with one patch, and returns the result. An image that is to be deactivated
// or reactivated changes its status first, so that it never shows under a new name with the wrong one.
func (c *Client) Update(ctx context.Context, from, to Image) (Image, error) {
	if from.Status != to.Status && from.HasData() && to.HasData() {
		action := "reactivate"
		if to.Status == Deactivated {
			action = "deactivate"
		}
		if err := c.call(ctx, http.MethodPost, c.imageURL(from.ID, "actions", action), nil, nil); err != nil {
			return from, openstack.Wrapf(err, "trying to %s image %s", action, from.ID)
		}
		from.Status = to.Status
	}
	changes := Changes(from, to)
	for tries := 1; len(changes) > 0; tries++ {
		var updated Image
		err := c.call(ctx, http.MethodPatch, c.imageURL(from.ID), changes, &updated)
		if err == nil {
			return updated, nil
		}
		switch {
		case !openstack.IsForbidden(err) || to.Visibility == from.Visibility:
		case to.Visibility == Public:
			err = fmt.Errorf("%w. Public images usually need the admin role; choose another visibility, such as shared", err)
		case to.Visibility == Community:
			err = fmt.Errorf("%w. Some clouds let only administrators make community images; choose shared or private", err)
		}
		if !openstack.IsConflict(err) || tries == 2 {
			return from, openstack.Wrapf(err, "updating image %s", from.ID)
		}
		// Removing a property twice is a conflict, as after a lost response.
		now, found, getErr := c.Get(ctx, from.ID)
		if !found {
			return from, errors.Join(openstack.Wrapf(err, "updating image %s", from.ID), getErr)
		}
		from = now
		changes = slices.DeleteFunc(changes, func(change Change) bool {
			_, present := now.Properties[change.Key]
			return change.Value == nil && !present
		})
	}
	return from, nil
}

// Delete deletes an image, if it still exists.
func (c *Client) Delete(ctx context.Context, id string) error {
	err := c.call(ctx, http.MethodDelete, c.imageURL(id), nil, nil)
	return openstack.Wrapf(openstack.IgnoreNotFound(err), "deleting image %s", id)
}

// Members returns the projects that a shared image is shared with, each with its status: pending, accepted or rejected.
func (c *Client) Members(ctx context.Context, id string) (map[string]string, error) {
	var reply struct {
		Members []struct {
			ID     string `json:"member_id"`
			Status string `json:"status"`
		} `json:"members"`
	}
	err := c.call(ctx, http.MethodGet, c.imageURL(id, "members"), nil, &reply)
	members := map[string]string{}
	for _, member := range reply.Members {
		members[member.ID] = member.Status
	}
	return members, openstack.Wrapf(err, "listing the members of image %s", id)
}

// AddMember shares an image with a project.
func (c *Client) AddMember(ctx context.Context, id, project string) error {
	err := c.call(ctx, http.MethodPost, c.imageURL(id, "members"), map[string]string{"member": project}, nil)
	if openstack.IsConflict(err) {
		return nil
	}
	return openstack.Wrapf(err, "sharing image %s with project %s", id, project)
}

// AcceptMember accepts a shared image on the project's behalf, which only an administrator may do.
func (c *Client) AcceptMember(ctx context.Context, id, project string) error {
	err := c.call(ctx, http.MethodPut, c.imageURL(id, "members", project), map[string]string{"status": "accepted"}, nil)
	return openstack.Wrapf(err, "accepting image %s for project %s", id, project)
}

// RemoveMember stops sharing an image with a project.
func (c *Client) RemoveMember(ctx context.Context, id, project string) error {
	err := c.call(ctx, http.MethodDelete, c.imageURL(id, "members", project), nil, nil)
	return openstack.Wrapf(openstack.IgnoreNotFound(err), "removing project %s from the members of image %s", project, id)
}
