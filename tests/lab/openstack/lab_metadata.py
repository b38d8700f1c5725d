"""Nova's metadata service, in Nova's process. Only guests use it, so it takes any free loopback port."""

import functools
import hashlib
import hmac
import sys
import threading
from pathlib import Path
from typing import Any

from paste import deploy

import lab_http
import lab_settings as lab


@functools.cache
def port() -> int:
    """Starts the service when the first guest needs it."""
    app = deploy.loadapp(f"config:{lab.PACKAGED_ETC}/nova/api-paste.ini", name="metadata")
    server = lab_http.make_server(app, lab.HOST, 0, threads=4)
    server.prepare()
    threading.Thread(target=server.serve, daemon=True).start()
    return server.bind_addr[1]


def proxy_command(instance: Any) -> list[str]:
    """Returns the command that serves one connection of this server's guest."""
    signature = hmac.new(lab.PASSWORD.encode(), instance.uuid.encode(), hashlib.sha256).hexdigest()
    headers = {"X-Instance-ID": instance.uuid, "X-Tenant-ID": instance.project_id, "X-Instance-ID-Signature": signature}
    proxy = [sys.executable, "-IS", str(Path(__file__).with_name("lab_metadata_proxy.py")), str(port())]
    return proxy + [f"{name}: {value}" for name, value in headers.items()]
