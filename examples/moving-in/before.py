import pulumi
from pulumi_openstack import compute, networking

config = pulumi.Config()
external = config.require("externalNetwork")

network = networking.Network("office")
subnet = networking.Subnet(
    "office", network_id=network.id, cidr="10.7.0.0/24", dns_nameservers=["192.0.2.53"]
)
router = networking.Router(
    "office", external_network_id=networking.get_network(name=external).id
)
interface = networking.RouterInterface(
    "office", router_id=router.id, subnet_id=subnet.id
)
group = networking.SecGroup("jump")
networking.SecGroupRule(
    "ssh",
    security_group_id=group.id,
    direction="ingress",
    ethertype="IPv4",
    protocol="tcp",
    port_range_min=22,
    port_range_max=22,
    remote_ip_prefix=config.require("allowedCidr"),
)
port = networking.Port(
    "jump",
    network_id=network.id,
    fixed_ips=[{"subnet_id": subnet.id}],
    security_group_ids=[group.id],
)
compute.Instance(
    "jump",
    flavor_name=config.require("flavor"),
    image_name=config.require("image"),
    networks=[{"port": port.id}],
    user_data=f"#cloud-config\nssh_authorized_keys: [{config.require('sshPublicKey')}]",
)
address = networking.FloatingIp("jump", pool=external)
networking.FloatingIpAssociate(
    "jump",
    floating_ip=address.address,
    port_id=port.id,
    opts=pulumi.ResourceOptions(depends_on=[interface]),
)

pulumi.export("publicIp", address.address)
