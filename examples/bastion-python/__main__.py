import pulumi
import pulumi_openstackx as openstackx

config = pulumi.Config()

bastion = openstackx.BastionStack(
    "bastion",
    flavor=config.require("flavor"),
    image=config.require("image"),
    allowed_cidrs=[config.require("allowedCidr")],
    ssh_public_key_files=[config.require("sshPublicKeyFile")],
)

pulumi.export("publicIp", bastion.public_ip)
pulumi.export("sshCommand", bastion.ssh_command)
pulumi.export("knownHosts", bastion.known_hosts)
