"""Writes a node's container images, as archives for `ctr images import`: images.py DEBIAN_ROOT KUBERNETES_BIN OUT.

The control plane's programs and etcd are real. kube-vip, kube-proxy, CoreDNS and the pod network are stand-ins.
"""

import hashlib
import io
import json
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any

Files = dict[str, bytes | str]
Descriptor = dict[str, Any]

REGISTRY = "127.0.0.1:5000"
OCI = "application/vnd.oci.image."
IDLE = "trap exit TERM; sleep 2147483647 & wait"
SCRIPTS = {
    "pause": IDLE,
    "kube-proxy": IDLE,
    "coredns": f"httpd -p 8080 -h /www; httpd -p 8181 -h /www; {IDLE}",
    # It takes the address without an election, so it serves one control-plane node only.
    "kube-vip": f"""ip address add "$address/32" dev "$(ip route | awk '/^default/ {{ print $5; exit }}')"; {IDLE}""",
    "cni": """echo '{"cniVersion": "1.0.0", "name": "lab", "plugins": [{"type": "ptp", "ipam": {"type": "host-local",
"subnet": "10.244.'${HOST##*.}'.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}' >/etc/cni/net.d/10-lab.conflist; """
    + IDLE,
    # An emulated processor is too slow to keep a lease, and they would exit.
    "kube-controller-manager": 'exec /usr/bin/kube-controller-manager "$@" --leader-elect=false',
    "kube-scheduler": 'exec /usr/bin/kube-scheduler "$@" --leader-elect=false',
    # kubeadm writes the flags of etcd 3.6, and Debian has 3.5.
    "etcd": """for flag; do
  shift
  case $flag in
  --feature-gates=*) ;;
  --watch-progress-*) set -- "$@" "--experimental-${flag#--}" ;;
  *) set -- "$@" "$flag" ;;
  esac
done
exec /usr/bin/etcd "$@" """,
}


def tar(files: Files) -> bytes:
    """Bytes make a program, and a string makes a link. Nothing is compressed, to spare the emulated processor."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.mode = 0o755
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


class Archive:
    """Images in the OCI layout."""

    def __init__(self) -> None:
        self.files: Files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}
        self.manifests: list[Descriptor] = []

    def blob(self, kind: str, content: bytes) -> Descriptor:
        digest = hashlib.sha256(content).hexdigest()
        self.files[f"blobs/sha256/{digest}"] = content
        return {
            "mediaType": OCI + kind,
            "digest": f"sha256:{digest}",
            "size": len(content),
        }

    def add(self, reference: str, program: str, *contents: Files) -> None:
        layers = [self.blob("layer.v1.tar", tar(files)) for files in contents]
        config = {
            "architecture": "amd64",
            "os": "linux",
            "config": {
                "Entrypoint": [program],
                "Env": ["PATH=/usr/local/bin:/usr/bin:/bin"],
            },
            "rootfs": {
                "type": "layers",
                "diff_ids": [layer["digest"] for layer in layers],
            },
        }
        manifest = {
            "schemaVersion": 2,
            "mediaType": OCI + "manifest.v1+json",
            "config": self.blob("config.v1+json", json.dumps(config).encode()),
            "layers": layers,
        }
        name = {"annotations": {"io.containerd.image.name": reference}}
        self.manifests.append(
            self.blob("manifest.v1+json", json.dumps(manifest).encode()) | name
        )

    def write(self, path: Path) -> None:
        index = {"schemaVersion": 2, "manifests": self.manifests}
        path.write_bytes(tar(self.files | {"index.json": json.dumps(index).encode()}))


def main() -> None:
    debian, kubernetes, out = map(Path, sys.argv[1:])

    def run_kubeadm(*arguments: str) -> list[str]:
        return subprocess.check_output(
            [kubernetes / "kubeadm", *arguments], text=True
        ).split()

    version = run_kubeadm("version", "--output=short")[0]
    references = run_kubeadm(
        "config",
        "images",
        "list",
        "--kubernetes-version",
        version,
        "--image-repository",
        REGISTRY,
    )

    shell: Files = {
        "bin/busybox": (debian / "usr/bin/busybox").read_bytes(),
        "www/health": b"ok",
        "www/ready": b"ok",
    }
    shell |= {
        f"bin/{name}": "busybox" for name in ("sh", "sleep", "ip", "awk", "httpd")
    }
    shell |= {
        f"usr/local/bin/{name}": f"#!/bin/sh\n{script}\n".encode()
        for name, script in SCRIPTS.items()
    }
    libraries = "usr/lib/x86_64-linux-gnu"
    libc: Files = {
        "lib64/ld-linux-x86-64.so.2": (
            debian / libraries / "ld-linux-x86-64.so.2"
        ).read_bytes()
    }
    libc |= {
        f"{libraries}/{name}": (debian / libraries / name).read_bytes()
        for name in ("libc.so.6", "libresolv.so.2")
    }

    real = {
        name: kubernetes / name
        for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
    }
    real["etcd"] = debian / "usr/bin/etcd"

    every_node, control_plane = Archive(), Archive()
    for reference in [*references, f"{REGISTRY}/kube-vip:1", f"{REGISTRY}/cni:1"]:
        name = reference.rpartition("/")[2].partition(":")[0]
        if name in real:
            control_plane.add(
                reference,
                name,
                libc,
                shell,
                {f"usr/bin/{name}": real[name].read_bytes()},
            )
        else:
            every_node.add(reference, name, shell)
    every_node.write(out / "every-node.tar")
    control_plane.write(out / "control-plane.tar")

    pause = next(reference for reference in references if "/pause:" in reference)
    settings = out / "containerd.toml"
    settings.write_text(settings.read_text().replace("PAUSE_IMAGE", pause))


if __name__ == "__main__":
    main()
