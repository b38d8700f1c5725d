import pulumi
import pulumi_openstackx as openstackx

domain = pulumi.Config().require("dnsDomain")

heat = openstackx.HeatService(
    "heat",
    namespace="openstack",
    image_tag="2025.2-ubuntu-noble",
    api={"public_url": f"https://heat.{domain}"},
    cfn={"public_url": f"https://heat-cfn.{domain}"},
    ingress={"cluster_issuer": "letsencrypt"},
    mariadb={"name": "mariadb"},
    rabbitmq={"name": "rabbitmq"},
    purge_after_days=30,
    config={"DEFAULT": {"max_stacks_per_tenant": "500"}},
)

pulumi.export("publicUrl", heat.public_url)
pulumi.export("internalUrl", heat.internal_url)
pulumi.export("cfnPublicUrl", heat.cfn_public_url)
pulumi.export("cfnInternalUrl", heat.cfn_internal_url)
pulumi.export("encryptionKey", heat.encryption_key)
