// Heat on Kubernetes.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/openstackx/pulumi-openstackx/sdk/go/openstackx"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	domain := config.Require(ctx, "dnsDomain")

	heat, err := openstackx.NewHeatService(ctx, "heat", &openstackx.HeatServiceArgs{
		Namespace:      pulumi.String("openstack"),
		ImageTag:       pulumi.String("2025.2-ubuntu-noble"),
		Api:            openstackx.HeatAPIArgs{PublicUrl: pulumi.String("https://heat." + domain)},
		Cfn:            openstackx.HeatAPIArgs{PublicUrl: pulumi.String("https://heat-cfn." + domain)},
		Ingress:        &openstackx.HeatIngressArgs{ClusterIssuer: pulumi.String("letsencrypt")},
		Mariadb:        &openstackx.HeatBackendArgs{Name: pulumi.String("mariadb")},
		Rabbitmq:       &openstackx.HeatBackendArgs{Name: pulumi.String("rabbitmq")},
		PurgeAfterDays: pulumi.Int(30),
		Config: pulumi.StringMapMap{
			"DEFAULT": pulumi.StringMap{"max_stacks_per_tenant": pulumi.String("500")},
		},
	})
	if err != nil {
		return err
	}

	ctx.Export("publicUrl", heat.PublicUrl)
	ctx.Export("internalUrl", heat.InternalUrl)
	ctx.Export("cfnPublicUrl", heat.CfnPublicUrl)
	ctx.Export("cfnInternalUrl", heat.CfnInternalUrl)
	ctx.Export("encryptionKey", heat.EncryptionKey)
	return nil
}
