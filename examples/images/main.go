// The SCS standard images, as raw disks.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/sdk/go/openstackx"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	images, err := openstackx.NewImageCatalog(ctx, "images", &openstackx.ImageCatalogArgs{
		Standard:  new(openstackx.ImageStandardRecommended),
		ConvertTo: openstackx.ImageConversionRaw,
	})
	if err != nil {
		return err
	}

	ctx.Export("ids", images.Ids)
	return nil
}
