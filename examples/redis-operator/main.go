// An operator in bash that keeps a Deployment for each Redis object.
package main

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/openstackx/pulumi-openstackx/sdk/go/openstackx"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	operator, err := openstackx.NewShellOperator(ctx, "redis-operator", &openstackx.ShellOperatorArgs{
		Namespace: cmp.Or(config.Get(ctx, "namespace"), "redis"),
		Hooks:     []openstackx.ShellOperatorHookArgs{{Path: new("hooks")}},
		Crds:      []string{"crds"},
		Env:       map[string]pulumi.StringInput{"REDIS_IMAGE": pulumi.String("docker.io/library/redis:7.4")},
		// Reading Redis objects follows from the hook's binding.
		Rules: []openstackx.ShellOperatorRuleArgs{
			{Resources: []string{"deployments"}, Verbs: []string{"create", "patch", "delete"}},
		},
	})
	if err != nil {
		return err
	}

	ctx.Export("namespace", operator.Namespace)
	ctx.Export("serviceAccountName", operator.ServiceAccountName)
	ctx.Export("metricsUrl", operator.MetricsUrl)
	return nil
}
