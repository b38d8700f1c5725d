"""A bastion from stock resources, with the same network, groups and server as BastionStack's."""

import json
from pathlib import Path

import pulumi
from pulumi_openstack import compute, networking

data = json.loads(Path("data.json").read_text())

external = networking.get_network(name=data["externalNetwork"])
network = networking.Network("network")
subnet = networking.Subnet("subnet", network_id=network.id, cidr="192.168.0.0/24")
router = networking.Router("router", external_network_id=external.id)
routed = networking.RouterInterface(
    "interface", router_id=router.id, subnet_id=subnet.id
)

group = networking.SecGroup("ssh")
target = networking.SecGroup("target")
networking.SecGroupRule(
    "ssh",
    security_group_id=group.id,
    remote_ip_prefix=data["allowedCidrs"][0],
    direction="ingress",
    ethertype="IPv4",
    protocol="tcp",
    port_range_min=22,
    port_range_max=22,
)
networking.SecGroupRule(
    "target",
    security_group_id=target.id,
    remote_group_id=group.id,
    direction="ingress",
    ethertype="IPv4",
    protocol="tcp",
    port_range_min=22,
    port_range_max=22,
)

port = networking.Port(
    "port",
    network_id=network.id,
    security_group_ids=[group.id],
    fixed_ips=[networking.PortFixedIpArgs(subnet_id=subnet.id)],
)
after_routing = pulumi.ResourceOptions(depends_on=[routed])
compute.Instance(
    "server",
    flavor_name=data["flavor"],
    image_name=data["image"],
    networks=[compute.InstanceNetworkArgs(port=port.id)],
    user_data="#cloud-config\n"
    + json.dumps({"ssh_authorized_keys": data["sshPublicKeys"]}),
    opts=after_routing,
)
address = networking.FloatingIp("address", pool=data["externalNetwork"])
networking.FloatingIpAssociate(
    "association", floating_ip=address.address, port_id=port.id, opts=after_routing
)

pulumi.export("publicIp", address.address)
