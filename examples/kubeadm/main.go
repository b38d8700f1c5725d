// A Kubernetes cluster behind a bastion.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/openstackx/pulumi-openstackx/sdk/go/openstackx"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	allowed := pulumi.ToStringArray([]string{config.Require(ctx, "myAddress")})
	keys := pulumi.ToStringArray([]string{config.Require(ctx, "sshPublicKey")})
	flavor, image := pulumi.String("SCS-2V-4-20s"), pulumi.String("Ubuntu 24.04")

	bastion, err := openstackx.NewBastionStack(ctx, "bastion", &openstackx.BastionStackArgs{
		Flavor: flavor, Image: image, AllowedCidrs: allowed, SshPublicKeys: keys,
	})
	if err != nil {
		return err
	}

	cluster, err := openstackx.NewKubeadmCluster(ctx, "cluster", &openstackx.KubeadmClusterArgs{
		KubernetesVersion: pulumi.String("1.34.3"),
		Image:             image,
		ControlPlane:      openstackx.KubeadmControlPlaneArgs{Count: 3, Flavor: flavor},
		Workers: []openstackx.KubeadmWorkerPoolArgs{
			{Name: "general", Count: 2, Flavor: flavor, Labels: pulumi.StringMap{"tier": pulumi.String("general")}},
		},
		AllowedCidrs:         allowed,
		SshPublicKeys:        keys,
		Subnet:               bastion.SubnetId,
		SecurityGroups:       pulumi.StringArray{bastion.TargetSecurityGroupId},
		BastionSecurityGroup: bastion.SecurityGroupId,
	})
	if err != nil {
		return err
	}

	ctx.Export("kubeconfig", cluster.Kubeconfig)
	ctx.Export("nodeIps", cluster.NodeIps)
	ctx.Export("sshConfig", bastion.SshConfig)
	return nil
}
