import pulumi
import pulumi_openstackx as openstackx

operator = openstackx.ShellOperator(
    "redis-operator",
    namespace=pulumi.Config().get("namespace", "redis"),
    hooks=[{"path": "hooks"}],
    crds=["crds"],
    env={"REDIS_IMAGE": "docker.io/library/redis:7.4"},
    # Reading Redis objects follows from the hook's binding.
    rules=[{"resources": ["deployments"], "verbs": ["create", "patch", "delete"]}],
)

pulumi.export("namespace", operator.namespace)
pulumi.export("serviceAccountName", operator.service_account_name)
pulumi.export("metricsUrl", operator.metrics_url)
