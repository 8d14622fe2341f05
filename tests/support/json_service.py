"""An HTTP service on loopback whose JSON responses a function computes."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit


class ServiceRequest(NamedTuple):
    path: str
    query: dict
    headers: object
    body: bytes


@contextmanager
def run_json_service(respond):
    """Yield the service's `host:port`. `respond` takes a `ServiceRequest` and returns the status and the JSON value."""

    class RequestHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, length = urlsplit(self.path), int(self.headers["Content-Length"] or 0)
            with suppress(ConnectionError):  # a test may have killed the client
                if len(body := self.rfile.read(length)) < length:
                    return
                status, value = respond(ServiceRequest(url.path, dict(parse_qsl(url.query)), self.headers, body))
                content = json.dumps(value).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        do_POST = do_GET  # noqa: N815

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
