import pulumi
import pulumi_openstackx as openstackx

config = pulumi.Config()

bastion = openstackx.BastionStack(
    "bastion",
    moved_from="jump",  # the Pulumi name of the old compute.Instance
    cidr="10.7.0.0/24",  # as the old subnet has them
    dns_nameservers=["192.0.2.53"],
    flavor=config.require("flavor"),
    image=config.require("image"),
    allowed_cidrs=[config.require("allowedCidr")],
    ssh_public_keys=[config.require("sshPublicKey")],
)

pulumi.export("publicIp", bastion.public_ip)
