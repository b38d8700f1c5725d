// A bastion that takes the place of a hand-written jump host.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/openstackx/pulumi-openstackx/sdk/go/openstackx"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	bastion, err := openstackx.NewBastionStack(ctx, "bastion", &openstackx.BastionStackArgs{
		MovedFrom:      pulumi.StringRef("jump"),     // the Pulumi name of the old compute.Instance
		Cidr:           pulumi.String("10.7.0.0/24"), // as the old subnet has them
		DnsNameservers: pulumi.ToStringArray([]string{"192.0.2.53"}),
		Flavor:         pulumi.String(config.Require(ctx, "flavor")),
		Image:          pulumi.String(config.Require(ctx, "image")),
		AllowedCidrs:   pulumi.ToStringArray([]string{config.Require(ctx, "allowedCidr")}),
		SshPublicKeys:  pulumi.ToStringArray([]string{config.Require(ctx, "sshPublicKey")}),
	})
	if err != nil {
		return err
	}

	ctx.Export("publicIp", bastion.PublicIp)
	return nil
}
