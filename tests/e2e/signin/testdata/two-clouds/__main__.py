"""An image of ours and a stock one in each of two clouds, through explicit providers."""

import json
import os
from pathlib import Path

import pulumi
import pulumi_openstack as openstack


def catalog(
    name: str, backend: str, note: str, providers: list[pulumi.ProviderResource]
) -> None:
    image = {
        "name": name,
        "file": "disk.raw",
        "diskFormat": "raw",
        "properties": {"note": note},
    }
    inputs = {"backend": backend, "images": [image]}
    options = pulumi.ResourceOptions(providers=providers)
    pulumi.ComponentResource(
        "openstackx:index:ImageCatalog", name, inputs, options, remote=True
    )


for name, cloud in json.loads(Path("clouds.json").read_text()).items():
    password = pulumi.Output.secret(cloud["password"])
    stock = openstack.Provider(
        name,
        auth_url=cloud["url"],
        user_name=cloud["user"],
        password=password,
        tenant_id=cloud["project"],
        cacert_file=cloud["ca"],
    )
    settings = {
        "authUrl": cloud["url"],
        "userName": cloud["user"],
        "password": password,
        "tenantId": cloud["project"],
        "cacertFile": cloud["ca"],
    }
    ours = pulumi.ProviderResource("openstackx", name, settings)
    for backend in ("series", "stock"):
        catalog(f"{name}-{backend}", backend, name, [stock, ours])
    if name == "east" and "ASTRAY" in os.environ:
        catalog("astray", "series", name, [stock])
