"""Nova's compute driver. A server whose image is bootable gets a real guest, and any other stays a fake."""

import threading
from pathlib import Path
from typing import Any

from nova.api.metadata.base import InstanceMetadata
from nova.image import glance
from nova.virt import block_device, configdrive, fake
from nova.volume import cinder

import lab_metadata
import lab_settings as lab
from lab_qemu import NETWORK_DATA, Guest

SOFT_REBOOT_GRACE = 120  # seconds, as in the libvirt driver


def image_of(context: Any, instance: Any, block_devices: Any) -> tuple[str, str]:
    """Returns the ID and format of the server's image. A volume holds no data, so its guest starts from the image too."""
    if instance.image_ref:
        return instance.image_ref, instance.image_meta.disk_format
    root = next(device for device in block_devices["block_device_mapping"] if device["boot_index"] == 0)
    volume = cinder.API().get(context, block_device.get_volume_id(root["connection_info"]))
    return volume["volume_image_metadata"]["image_id"], volume["volume_image_metadata"]["disk_format"]


class Driver(fake.FakeDriver):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._guests: dict[str, Guest] = {}
        self._downloading = threading.Lock()

    def spawn(self, context: Any, instance: Any, *arguments: Any, **options: Any) -> None:
        super().spawn(context, instance, *arguments, **options)
        if instance.system_metadata.get(f"image_{lab.BOOTABLE}", "").lower() != "true":
            return
        guest = self._guests[instance.uuid] = Guest(instance.uuid)
        image_id, image_format = image_of(context, instance, options["block_device_info"])
        guest.create_disk(self._download(context, image_id), image_format)
        # Only a config drive can describe the emulated link, so the guest gets one whether it asked for it or not.
        metadata = InstanceMetadata(instance, network_info=options["network_info"], network_metadata=NETWORK_DATA)
        with configdrive.ConfigDriveBuilder(metadata) as builder:
            builder.make_drive(str(guest.config_drive))
        self._start(instance)

    def destroy(self, context: Any, instance: Any, *arguments: Any, **options: Any) -> None:
        if guest := self._guests.pop(instance.uuid, None):
            guest.delete()
        super().destroy(context, instance, *arguments, **options)

    def power_off(self, instance: Any, timeout: int = 0, retry_interval: int = 0) -> None:
        self._stop(instance, timeout)
        super().power_off(instance, timeout, retry_interval)

    def power_on(self, context: Any, instance: Any, *arguments: Any, **options: Any) -> None:
        super().power_on(context, instance, *arguments, **options)
        self._start(instance)

    def reboot(self, context: Any, instance: Any, network_info: Any, reboot_type: str, **options: Any) -> None:
        self._stop(instance, SOFT_REBOOT_GRACE if reboot_type == "SOFT" else 0)
        super().reboot(context, instance, network_info, reboot_type, **options)  # calls power_on

    def get_console_output(self, context: Any, instance: Any) -> bytes:
        if guest := self._guests.get(instance.uuid):
            return guest.console.read_bytes()
        raise NotImplementedError  # Nova answers 501

    def _start(self, instance: Any) -> None:
        if guest := self._guests.get(instance.uuid):
            guest.start(instance.flavor.vcpus, instance.flavor.memory_mb, lab_metadata.proxy_command(instance))

    def _stop(self, instance: Any, grace: int) -> None:
        if guest := self._guests.get(instance.uuid):
            guest.stop(grace)

    def _download(self, context: Any, image_id: str) -> Path:
        path = lab.RUN / "guest-images" / image_id
        with self._downloading:
            if not path.exists():
                path.parent.mkdir(exist_ok=True)
                partial = path.with_suffix(".part")
                glance.API().download(context, image_id, dest_path=str(partial))
                partial.rename(path)
        return path
