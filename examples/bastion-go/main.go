// A bastion in Go.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/openstackx/pulumi-openstackx/sdk/go/openstackx"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		settings := config.New(ctx, "")

		bastion, err := openstackx.NewBastionStack(ctx, "bastion", &openstackx.BastionStackArgs{
			Flavor:            pulumi.String(settings.Require("flavor")),
			Image:             pulumi.String(settings.Require("image")),
			AllowedCidrs:      pulumi.ToStringArray([]string{settings.Require("allowedCidr")}),
			SshPublicKeyFiles: []string{settings.Require("sshPublicKeyFile")},
		})
		if err != nil {
			return err
		}

		ctx.Export("publicIp", bastion.PublicIp)
		ctx.Export("sshCommand", bastion.SshCommand)
		ctx.Export("knownHosts", bastion.KnownHosts)
		return nil
	})
}
