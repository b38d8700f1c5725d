// Package cinder has the calls to the Block Storage API.
package cinder

import (
	"context"
	"net/url"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack"
)

// A Volume is a volume with the image that it was created from.
type Volume struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Status string `json:"status"`
	// ProjectID may be empty in a listing of one project.
	ProjectID   string `json:"os-vol-tenant-attr:tenant_id"`
	Attachments []struct {
		ServerID string `json:"server_id"`
	} `json:"attachments"`
	Image struct {
		// ID is empty unless the volume was created from an image.
		ID string `json:"image_id"`
	} `json:"volume_image_metadata"`
}

// Volumes lists the volumes of the project, or of all projects. Cinder silently ignores allProjects unless the user is
// an administrator.
func Volumes(ctx context.Context, client *gophercloud.ServiceClient, allProjects bool) ([]Volume, error) {
	query := url.Values{}
	if allProjects {
		query.Set("all_tenants", "true")
	}
	volumes, err := openstack.ListAll[Volume](ctx, client, "volumes/detail", "volumes", query)
	return volumes, openstack.Wrapf(err, "listing volumes")
}
