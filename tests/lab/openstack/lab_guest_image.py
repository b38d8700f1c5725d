"""Puts a disk into Glance as the public, bootable image lab-guest, unless it is there: lab_guest_image.py FILE."""

import hashlib
import sys
from pathlib import Path

import lab_settings as lab
from lab_api import Client

NAME = "lab-guest"


def main() -> None:
    admin = Client("admin")
    with Path(sys.argv[1]).open("rb") as disk:
        digest = hashlib.file_digest(disk, "sha512").hexdigest()
        for image in admin.call("GET", "glance", f"/v2/images?name={NAME}&visibility=public")["images"]:
            if image["status"] == "active" and image["os_hash_value"] == digest:
                print(f"Glance already has {NAME}")
                return
            admin.call("DELETE", "glance", f"/v2/images/{image['id']}")

        fields = {"name": NAME, "visibility": "public", "disk_format": "qcow2", "container_format": "bare"}
        properties = {lab.BOOTABLE: "true", "lab_metadata_address": lab.METADATA_ADDRESS}
        image = admin.call("POST", "glance", "/v2/images", {**fields, **properties})
        disk.seek(0)
        admin.upload("glance", image["file"], disk)
    print(f"Glance has {NAME}")


if __name__ == "__main__":
    main()
