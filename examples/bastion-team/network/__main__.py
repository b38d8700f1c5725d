import json

import pulumi
import pulumi_openstack as openstack
import pulumi_openstackx as openstackx

config = pulumi.Config()
admins = config.require_object("admins")

bastion = openstackx.BastionStack(
    "bastion",
    flavor=config.require("flavor"),
    image=config.require("image"),
    allowed_cidrs=[config.require("allowedCidr")],
    github_url=config.require("githubUrl"),
    users=[
        openstackx.BastionUserArgs(
            name=name.lower(), github_user=name, sudo=name in admins
        )
        for name in admins + config.get_object("members", [])
    ],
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
    user_data=bastion.authorized_keys.apply(
        lambda keys: "#cloud-config\n" + json.dumps({"ssh_authorized_keys": keys})
    ),
    # A change in the team, or a new build of the image, must not wipe this server.
    opts=pulumi.ResourceOptions(
        ignore_changes=["userData", "imageName"], delete_before_replace=True
    ),
)

pulumi.export("appIp", port.all_fixed_ips[0])
pulumi.export("sshAlias", bastion.ssh_alias)
pulumi.export("sshConfig", bastion.ssh_config)
pulumi.export("knownHosts", bastion.known_hosts)

# What other stacks need to put servers behind the bastion.
pulumi.export("networkId", bastion.network_id)
pulumi.export("subnetId", bastion.subnet_id)
pulumi.export("targetSecurityGroupId", bastion.target_security_group_id)
pulumi.export("authorizedKeys", bastion.authorized_keys)
