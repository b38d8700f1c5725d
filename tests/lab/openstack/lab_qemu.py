"""A guest under QEMU's software emulation, on an emulated link that nothing leaves."""

import contextlib
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import lab_settings as lab

# A range for benchmarks, so that a guest never holds or calls an address that the lab hands out.
LINK = "198.18.0.0/24"
MAC = "52:54:00:00:00:01"
NETWORK_DATA = {
    "links": [{"id": "link", "type": "phy", "ethernet_mac_address": MAC}],
    "networks": [{"id": "link", "link": "link", "type": "ipv4_dhcp"}],
    "services": [],
}
MAX_CPUS = 2
MAX_MEMORY = 4096  # MiB

# QEMU is killed when the thread that started it ends. This one ends with Nova, so no guest outlives the lab.
_starter = ThreadPoolExecutor(max_workers=1)


class Guest:
    """The files of one server's guest. They exist from its creation to its deletion, also while it is off."""

    def __init__(self, server_id: str) -> None:
        self.folder = lab.GUESTS / server_id
        self.disk = self.folder / "disk.qcow2"
        self.config_drive = self.folder / "config-drive.iso"
        self.console = self.folder / "console.log"
        self._process: subprocess.Popen[bytes] | None = None

    def create_disk(self, image: Path, image_format: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        create = ["qemu-img", "create", "-q", "-f", "qcow2", "-F", image_format, "-b", str(image), str(self.disk)]
        subprocess.run(create, check=True)

    def start(self, cpus: int, memory: int, metadata_proxy: list[str]) -> None:
        if self._process and self._process.poll() is None:
            return
        metadata = f"tcp:{lab.METADATA_ADDRESS}:80-cmd:{shlex.join(metadata_proxy).replace(',', ',,')}"
        options = [
            ("-accel", "tcg,thread=multi"),
            ("-cpu", "Westmere"),
            ("-smp", str(min(cpus, MAX_CPUS))),
            ("-m", str(min(memory, MAX_MEMORY))),
            ("-display", "none"),
            ("-chardev", f"file,id=console,path={self.console.name},append=on"),
            ("-serial", "chardev:console"),
            ("-qmp", "unix:monitor,server=on,wait=off"),
            ("-drive", f"if=virtio,format=qcow2,cache=unsafe,file={self.disk.name}"),
            ("-drive", f"if=virtio,format=raw,readonly=on,file={self.config_drive.name}"),
            ("-netdev", f"user,id=link,restrict=on,ipv6=off,net={LINK},guestfwd={metadata}"),
            ("-device", f"virtio-net-pci,netdev=link,mac={MAC},romfile="),
            ("-device", "virtio-rng-pci"),
            ("-pidfile", "qemu.pid"),
        ]
        command = ["setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64", "-nodefaults"]
        command += [word for option in options for word in option]
        process = _starter.submit(lambda: subprocess.Popen(command, cwd=self.folder)).result()
        self._process = process
        while not self.is_running():
            with contextlib.suppress(subprocess.TimeoutExpired):
                raise RuntimeError(f"QEMU exited with status {process.wait(0.1)}; see Nova's log")

    def stop(self, grace: int = 0) -> None:
        """Presses the power button, and pulls the plug after the grace period, in seconds."""
        if not self._process:
            return
        if grace:
            with contextlib.suppress(ConnectionError, FileNotFoundError, subprocess.TimeoutExpired):
                with self._monitor() as run:
                    run("system_powerdown")
                self._process.wait(grace)
        self._process.kill()
        self._process.wait()

    def delete(self) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def is_running(self) -> bool:
        try:
            with self._monitor():
                return True
        except (ConnectionError, FileNotFoundError):
            return False

    def forward(self, port: int) -> int:
        """Returns the loopback port that leads to a TCP port of the guest, and opens one if there is none."""
        listed = re.compile(rf"TCP\[HOST_FORWARD\] +\d+ +{re.escape(lab.HOST)} +(\d+) +\S+ +{port} ")
        with self._monitor() as run:
            if not listed.search(run("info usernet")):
                run(f"hostfwd_add link tcp:{lab.HOST}:0-:{port}")
            return int(listed.findall(run("info usernet"))[0])

    @contextlib.contextmanager
    def _monitor(self) -> Iterator[Callable[[str], str]]:
        """Yields a function that runs a command of QEMU's monitor, which serves one client at a time."""
        folder = os.open(self.folder, os.O_PATH)
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rw") as stream:
            try:
                connection.connect(f"/proc/self/fd/{folder}/monitor")  # the real path may be too long for a socket
            finally:
                os.close(folder)

            def execute(command: str, arguments: dict[str, str]) -> Any:
                print(json.dumps({"execute": command, "arguments": arguments}), file=stream, flush=True)
                for reply in map(json.loads, stream):
                    if "error" in reply:
                        raise RuntimeError(f"QEMU refused {command}: {reply['error']}")
                    if "return" in reply:
                        return reply["return"]
                raise ConnectionError("QEMU closed its monitor")

            execute("qmp_capabilities", {})
            yield lambda line: execute("human-monitor-command", {"command-line": line})
