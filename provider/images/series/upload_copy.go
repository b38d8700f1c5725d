package series

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/openstackx/pulumi-openstackx/provider/internal/fetch/transfer"
	"github.com/openstackx/pulumi-openstackx/provider/internal/openstack/glance"
)

// A sourceImage is the image that an upload copies.
type sourceImage struct {
	glance.Image
	client *glance.Client
}

// openCopy reads the source's image again, which shows that it is still the build that was chosen.
func (s *series) openCopy(ctx context.Context, c *Copy) (*sourceImage, error) {
	session, err := s.cloud.session.In(c.Region).ForReading(ctx, c.Project)
	if err != nil {
		return nil, err
	}
	client, err := glance.New(session)
	if err != nil {
		return nil, err
	}
	image, found, err := client.Get(ctx, c.Build.ID)
	if err == nil && (!found || isRejected(image)) {
		err = fmt.Errorf("the image %s in %s was deleted or rejected a moment ago; run the update again", c.Build.ID, c.Place())
	}
	return &sourceImage{image, client}, err
}

// read makes a request read the image, and verify it against the hash that the catalog saw.
func (source *sourceImage) read(request *transfer.Request, c *Copy) {
	request.Source, request.Format = fmt.Sprintf("the image %s in %s", source.ID, c.Place()), transfer.Format(c.Build.Format)
	request.Checksum, _ = transfer.ParseDigest(c.Build.Hash)
	request.Open = func(ctx context.Context) (io.ReadCloser, int64, error) {
		data, err := source.client.Open(ctx, source.ID)
		return data, source.Size, err
	}
}

// describe gives a draft what the source says about the system on the disk, unless the inputs say it. A copy might not
// boot without that. Other properties stay behind: they are promises of the source's operator, and may be secrets.
func (source *sourceImage) describe(draft glance.Image) glance.Image {
	for key, value := range source.Properties {
		describes := strings.HasPrefix(key, "hw_") || slices.Contains([]string{
			"architecture", "hypervisor_type", "image_description", "image_original_user", "img_config_drive", keyConverted,
			"os_admin_user", "os_command_line", "os_distro", keyPurpose, "os_secure_boot", "os_type", "os_version",
		}, key)
		if _, set := draft.Properties[key]; describes && !set {
			draft.Properties[key] = value
		}
	}
	draft.MinDisk, draft.MinRAM = cmp.Or(draft.MinDisk, source.MinDisk), cmp.Or(draft.MinRAM, source.MinRAM)
	return draft
}
