// A team's bastion.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/openstackx/pulumi-openstackx/sdk/go/openstackx"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	bastion, err := openstackx.NewBastionStack(ctx, "bastion", &openstackx.BastionStackArgs{
		Flavor:       pulumi.String("SCS-1V-2"),
		Image:        pulumi.String("Ubuntu 24.04"),
		AllowedCidrs: pulumi.ToStringArray([]string{config.Require(ctx, "allowedCidr")}),
		Users: []openstackx.BastionUserArgs{
			{Name: "ann", SshPublicKeyFiles: []string{"keys/ann.pub"}, Sudo: pulumi.Bool(true)},
			{Name: "ben", SshPublicKeyFiles: []string{"keys/ben.pub"}},
		},
	})
	if err != nil {
		return err
	}

	ctx.Export("publicIp", bastion.PublicIp)
	ctx.Export("sshConfig", bastion.SshConfig)
	ctx.Export("knownHosts", bastion.KnownHosts)
	return nil
}
