import pulumi
import pulumi_openstackx as openstackx

bastion = openstackx.BastionStack(
    "bastion",
    flavor="SCS-1V-2",
    image="Ubuntu 24.04",
    allowed_cidrs=[pulumi.Config().require("allowedCidr")],
    users=[
        {"name": "ann", "ssh_public_key_files": ["keys/ann.pub"], "sudo": True},
        {"name": "ben", "ssh_public_key_files": ["keys/ben.pub"]},
    ],
)

pulumi.export("publicIp", bastion.public_ip)
pulumi.export("sshConfig", bastion.ssh_config)
pulumi.export("knownHosts", bastion.known_hosts)
