"""An HTTP service on loopback that can reject or block requests, and records the bodies that it accepted."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class PartnerService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.status = 200  # read when a request arrives
        self.may_respond = threading.Event()
        self.may_respond.set()
        self.received = []
        self.accepted = []


class _RequestHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        status = self.server.status
        self.server.received.append(body)
        self.server.may_respond.wait()
        if status == 200:
            self.server.accepted.append(body)
        with suppress(ConnectionError):  # a test may have killed the client
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def run_partner_service():
    with PartnerService() as service:
        threading.Thread(target=service.serve_forever, daemon=True).start()
        try:
            yield service
        finally:
            service.may_respond.set()
            service.shutdown()
