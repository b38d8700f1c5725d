// Passes what the bastion's example does not: a list of objects with an enum, an output and a secret inside.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/sdk/go/openstackx"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		_, err := openstackx.NewImageCatalog(ctx, "images", &openstackx.ImageCatalogArgs{
			Images: []openstackx.CatalogImageArgs{{
				Name:       "nested",
				File:       pulumi.String("nested.qcow2"),
				Visibility: openstackx.ImageVisibilityPrivate,
				LoginUser:  pulumi.Sprintf("%s-user", "output"),
				Properties: pulumi.StringMap{"note": pulumi.ToSecret("hush-hush").(pulumi.StringOutput)},
			}},
		})
		return err
	})
}
