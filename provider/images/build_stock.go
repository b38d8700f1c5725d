package images

import (
	"fmt"
	"net/url"

	stock "github.com/pulumi/pulumi-openstack/sdk/v4/go/openstack/images"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/provider/internal/catalog"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component"
	"github.com/openstackx/pulumi-openstackx/provider/internal/component/input"
)

// buildStock registers plain pulumi-openstack resources.
func (p *plan) buildStock(c *component.Context, current currentImages) error {
	for _, e := range p.entries {
		options := []pulumi.ResourceOption{c.Parent()}
		// Only ever switched on, so that a retainOnDelete on the component still reaches the image.
		if e.OnDelete.V == catalog.Retain {
			options = append(options, pulumi.RetainOnDelete(true))
		}
		image, err := stock.NewImage(c.Context, c.Child(e.Name), e.stockArgs(p.args), options...)
		if err != nil {
			return err
		}
		if e.md5 != "" {
			c.UnmetAfter(pulumi.All(image.DiskFormat, image.Checksum).ApplyT(e.checkStockUpload).(pulumi.StringArrayOutput))
		}
		for _, project := range e.projectIDs {
			args := &stock.ImageAccessArgs{
				ImageId: image.ID(), MemberId: pulumi.String(project), Region: input.StringPtr(p.args.Region),
			}
			// Only an administrator can accept a shared image for its members.
			if p.session != nil && p.session.HasRole("admin") {
				args.Status = pulumi.String("accepted")
			}
			// Never retained: removing a project must take its access away.
			_, err := stock.NewImageAccess(c.Context, c.Child(e.Name, project), args,
				c.Parent(), input.DependsOn(e.Projects), pulumi.RetainOnDelete(false))
			if err != nil {
				return err
			}
		}
		current[e.Name] = e.asCurrent(image.ID().ToStringOutput())
	}
	return nil
}

// checkStockUpload compares what Glance got with what the plan has read. The stock resource has a download of its own,
// and takes any file from its cache, also one that was cut short.
func (e entry) checkStockUpload(formatAndMD5 []any) []string {
	if stored := formatAndMD5[1]; formatAndMD5[0] != e.format.V || stored == "" || stored == e.md5 {
		return nil // Glance has converted it, or reports no MD5
	}
	return []string{fmt.Sprintf("%s (%s): the stock resource has uploaded other bytes than the source has, probably from its cache. "+
		"Delete the image and the folder ~/.terraform/image_cache, and run `pulumi up --refresh`", e.Name, e.place)}
}

func (e entry) stockArgs(settings *Args) *stock.ImageArgs {
	v := e.Versions[0]
	args := &stock.ImageArgs{
		Name: pulumi.String(e.Name), Region: input.StringPtr(settings.Region),
		ContainerFormat: pulumi.String("bare"), DiskFormat: input.String(e.format),
		Visibility: input.StringPtr(e.visibilityOf(v)), Hidden: pulumi.Bool(v.Hidden), Protected: input.BoolPtr(e.Protected),
		MinDiskGb: input.IntPtr(e.MinDisk), MinRamMb: input.IntPtr(e.MinRAM),
		Tags: input.Strings(e.allTags()), Properties: input.StringMap(e.stockProperties()),
		LocalFilePath: input.StringPtr(v.File),
	}
	if v.ID != "" {
		args.ImageId = pulumi.String(v.ID)
	}
	if settings.Transfer.Unknown || settings.Transfer.V == webDownloadTransfer {
		args.WebDownload = input.BoolPtr(input.Derive(true, settings.Transfer))
	}
	// The stock provider quotes the URL in its errors and names its cache after it.
	address := v.URL
	if parsed, err := url.Parse(address.V); err == nil && parsed.User != nil {
		password, _ := parsed.User.Password()
		args.ImageSourceUsername = input.StringPtr(input.Derive(parsed.User.Username(), address))
		args.ImageSourcePassword = input.StringPtr(input.Derive(password, address))
		parsed.User = nil
		address.V = parsed.String()
	}
	args.ImageSourceUrl = input.StringPtr(address)
	return args
}
