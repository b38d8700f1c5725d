"""Flavors from stock resources."""

import json
from pathlib import Path

import pulumi_openstack as openstack

for flavor in json.loads(Path("data.json").read_text()):
    openstack.compute.Flavor(
        flavor["name"],
        name=flavor["name"],
        vcpus=flavor["vcpus"],
        ram=flavor["ram"],
        disk=flavor["disk"],
        is_public=True,
        extra_specs=flavor["extraSpecs"],
    )
