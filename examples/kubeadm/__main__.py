import pulumi
import pulumi_openstackx as openstackx

config = pulumi.Config()
allowed, keys = [config.require("myAddress")], [config.require("sshPublicKey")]
flavor, image = "SCS-2V-4-20s", "Ubuntu 24.04"

bastion = openstackx.BastionStack(
    "bastion", flavor=flavor, image=image, allowed_cidrs=allowed, ssh_public_keys=keys
)

cluster = openstackx.KubeadmCluster(
    "cluster",
    kubernetes_version="1.34.3",
    image=image,
    control_plane={"count": 3, "flavor": flavor},
    workers=[
        {"name": "general", "count": 2, "flavor": flavor, "labels": {"tier": "general"}}
    ],
    allowed_cidrs=allowed,
    ssh_public_keys=keys,
    subnet=bastion.subnet_id,
    security_groups=[bastion.target_security_group_id],
    bastion_security_group=bastion.security_group_id,
)

pulumi.export("kubeconfig", cluster.kubeconfig)
pulumi.export("nodeIps", cluster.node_ips)
pulumi.export("sshConfig", bastion.ssh_config)
