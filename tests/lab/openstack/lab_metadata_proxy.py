"""Does the job of Neutron's metadata agent for one connection: lab_metadata_proxy.py PORT HEADER...

QEMU starts it in a guest's folder, with the guest's connection as standard input and output. It adds the headers that
tell Nova who is asking, and passes the request to Nova's metadata service on loopback.
"""

import os
import socket
import sys

OUTAGE = "metadata-outage"  # a test makes this file to take the service away from one guest


def main() -> None:
    port, *headers = sys.argv[1:]
    request = sys.stdin.buffer.readline()
    while sys.stdin.buffer.readline().strip():
        pass  # the guest's own headers
    if os.path.exists(OUTAGE):
        sys.stdout.buffer.write(b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n")
        return
    with socket.socket() as nova:
        nova.connect(("127.0.0.1", int(port)))
        nova.sendall(request + "\r\n".join([*headers, "Host: lab", "Connection: close", "", ""]).encode())
        sys.stdout.buffer.write(nova.makefile("rb").read())


if __name__ == "__main__":
    main()
