from typing import Any

import pulumi
import pulumi_openstack as openstack
import pulumi_openstackx as openstackx

config = pulumi.Config()


def person(name: str, **settings: Any) -> openstackx.BastionUserArgs:
    return openstackx.BastionUserArgs(name=name.lower(), github_user=name, **settings)


admins = [person(name, sudo=True) for name in config.require_object("admins")]
members = [person(name) for name in config.get_object("members", [])]
# Guests can only open tunnels to databases, and only until their last day.
guests = [
    person(name, permit_open=["*:5432"], expires=last_day)
    for name, last_day in config.get_object("guests", {}).items()
]

bastion = openstackx.BastionStack(
    "bastion",
    flavor=config.require("flavor"),
    image=config.require("image"),
    allowed_cidrs=[config.require("allowedCidr")],
    github_url=config.require("githubUrl"),
    users=admins + members + guests,
    trusted_user_ca_keys=config.get_object("userCaKeys"),
    target_ports=[22, 5432],
    reboot_time="03:30",
    create_before_delete=True,
    live_access=config.require_bool("liveAccess"),
)

port = openstack.networking.Port(
    "app",
    network_id=bastion.network_id,
    fixed_ips=[{"subnet_id": bastion.subnet_id}],
    security_group_ids=[bastion.target_security_group_id],
)
openstack.compute.Instance(
    "app",
    flavor_name=config.require("flavor"),
    image_name=config.require("image"),
    networks=[{"port": port.id}],
    user_data=bastion.target_user_data,
    # A change in the team, or a new build of the image, must not wipe this server.
    opts=pulumi.ResourceOptions(
        ignore_changes=["userData", "imageName"], delete_before_replace=True
    ),
)

pulumi.export("appIp", port.all_fixed_ips[0])
pulumi.export("sshAlias", bastion.ssh_alias)
pulumi.export("sshConfig", bastion.ssh_config)
pulumi.export("knownHosts", bastion.known_hosts)
pulumi.export("ansibleSshArgs", bastion.ansible_ssh_args)

# What other stacks need to put servers behind the bastion.
pulumi.export("networkId", bastion.network_id)
pulumi.export("subnetId", bastion.subnet_id)
pulumi.export("targetSecurityGroupId", bastion.target_security_group_id)
pulumi.export("targetUserData", bastion.target_user_data)
