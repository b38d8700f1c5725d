"""Images from stock resources, which cannot verify a publisher's checksum."""

import json
from pathlib import Path

import pulumi_openstack as openstack

for image in json.loads(Path("data.json").read_text())["images"]:
    openstack.images.Image(
        image["name"],
        name=image["name"],
        image_source_url=image["url"],
        # The default cache would outlive the run, and spare the next one its download.
        image_cache_path=str(Path("cache").resolve()),
        container_format="bare",
        disk_format="raw",
    )
