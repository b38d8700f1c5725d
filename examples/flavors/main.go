// The SCS standard flavors, and two more.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/openstackx/pulumi-openstackx/sdk/go/openstackx"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	flavors, err := openstackx.NewFlavorCatalog(ctx, "flavors", &openstackx.FlavorCatalogArgs{
		Standard: new(openstackx.FlavorStandardRecommended),
		ScsNames: []string{"SCS-8C-32-2x200p_z4h"},
		Flavors: []openstackx.FlavorDefinitionArgs{{
			Name:     "build-runner",
			Vcpus:    pulumi.Int(2),
			Ram:      pulumi.Int(4123),
			Disk:     pulumi.Int(50),
			IsPublic: pulumi.Bool(false),
			Projects: []pulumi.StringInput{pulumi.String("admin")},
		}},
		ExtraSpecs: pulumi.StringMap{"hw_rng:allowed": pulumi.String("True")},
	})
	if err != nil {
		return err
	}

	ctx.Export("ids", flavors.Ids)
	return nil
}
