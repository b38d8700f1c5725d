"""The services' web server: Cheroot, which streams request bodies, adapted to Glance's uploads."""

import io
import sys
import time
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from cheroot import wsgi

THREADS = 100  # an open connection that has sent nothing yet holds one
IDLE_TIMEOUT = 600  # seconds
BLOCK = 1 << 20


class Body(io.RawIOBase):
    """A request's body. Glance closes it after an upload, which must not close the connection."""

    def __init__(self, source: Any) -> None:
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Gateway(wsgi.Gateway_10):
    def get_environ(self) -> WSGIEnvironment:
        return {**super().get_environ(), "wsgi.input": io.BufferedReader(Body(self.req.rfile), BLOCK)}

    def start_response(self, status: str, headers: Any, exc_info: Any = None) -> Any:
        # One line a request, at a fraction of what the services' own INFO logs cost.
        sys.stdout.write(f"{time.strftime('%F %T')} {self.req.method.decode()} {self.req.uri.decode()} {status}\n")
        if self.req.chunked_read:
            self._discard_chunks()
        return super().start_response(status, headers, exc_info)

    def _discard_chunks(self) -> None:
        """Cheroot would take the rest of a refused upload for the next request."""
        try:
            while self.req.rfile.read(BLOCK):
                pass
            list(self.req.rfile.read_trailer_lines())
        except (OSError, ValueError):  # the client gave up
            self.req.close_connection = True


def make_server(app: WSGIApplication, host: str, port: int, threads: int = THREADS) -> Any:
    server = wsgi.Server((host, port), app, numthreads=threads, request_queue_size=512, timeout=IDLE_TIMEOUT)
    server.gateway = Gateway
    server.keep_alive_conn_limit = None
    return server
