import pulumi
import pulumi_openstack as openstack

config = pulumi.Config()
network = pulumi.StackReference(config.require("networkStack"))

port = openstack.networking.Port(
    "database",
    network_id=network.require_output("networkId"),
    fixed_ips=[{"subnet_id": network.require_output("subnetId")}],
    security_group_ids=[network.require_output("targetSecurityGroupId")],
)
openstack.compute.Instance(
    "database",
    flavor_name=config.require("flavor"),
    image_name=config.require("image"),
    networks=[{"port": port.id}],
    user_data=network.require_output("targetUserData"),
    # A change in the team, or a new build of the image, must not wipe this server.
    opts=pulumi.ResourceOptions(
        ignore_changes=["userData", "imageName"], delete_before_replace=True
    ),
)

pulumi.export("databaseIp", port.all_fixed_ips[0])
