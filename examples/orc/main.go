// The OpenStack Resource Controller, managing a flavor and an image.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/sdk/go/openstackx"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	orc, err := openstackx.NewOrcBootstrap(ctx, "orc", &openstackx.OrcBootstrapArgs{
		CredentialGeneration: pulumi.Int(1),
	})
	if err != nil {
		return err
	}

	flavors, err := openstackx.NewFlavorCatalog(ctx, "flavors", &openstackx.FlavorCatalogArgs{
		Orc: orc.CredentialsRef,
		Flavors: []openstackx.FlavorDefinitionArgs{
			{Name: "orc-example", Ram: pulumi.Int(4123), Vcpus: pulumi.Int(2), Disk: pulumi.Int(50)},
		},
	})
	if err != nil {
		return err
	}

	images, err := openstackx.NewImageCatalog(ctx, "images", &openstackx.ImageCatalogArgs{
		Orc: orc.CredentialsRef,
		Images: []openstackx.CatalogImageArgs{{
			Name:       "orc-example",
			Url:        pulumi.String("https://github.com/cirros-dev/cirros/releases/download/0.6.3/cirros-0.6.3-x86_64-disk.img"),
			Checksum:   pulumi.String("sha256:7d6355852aeb6dbcd191bcda7cd74f1536cfe5cbf8a10495a7283a8396e4b75b"),
			Properties: pulumi.StringMap{"architecture": pulumi.String("x86_64")},
		}},
	})
	if err != nil {
		return err
	}

	ctx.Export("flavorId", flavors.Ids.MapIndex(pulumi.String("orc-example")))
	ctx.Export("imageId", images.Ids.MapIndex(pulumi.String("orc-example")))
	return nil
}
