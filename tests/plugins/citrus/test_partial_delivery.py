"""The generated handler for a partial delivery, on real Camel and JavaMail, without the mail fixture."""

import re
import socketserver
import subprocess
import threading
from itertools import repeat

import pytest

from camel_kit_design.loader import parse_design
from camel_kit_maven.tools import find_java
from camel_kit_project.route_builder import format_designed_route
from tests.support import write_files
from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

FLOW = """
from: timer:once?repeatCount=1&delay=0
to:
  out: "RELAY"
  dead: "log:dead"
steps:
  - setBody: {constant: "ok1,unknown1,unknown2,full;ok2,unknown,deferred;unknown3,unknown4"}
  - split:
      tokenize: ";"
      steps:
        - setBody: {simple: "${body.replace(',', '@example.com,')}@example.com"}
        - toD: {uri: "RELAY&to=${body}"}
        - log: {message: "continued ${body}"}
onError: [{smtpStatus: 5xx, deadLetter: dead}, {retries: 3, delay: 10ms}]
examples: [{name: sent, given: {body: a}, expect: {out: {}}}]
"""


class SmtpSession(socketserver.StreamRequestHandler):
    """Replies to each recipient from `server.rejections`, and appends the accepted ones to `server.envelopes`."""

    def handle(self):
        recipients = []
        self.send_reply("220 relay.example")
        for line in self.rfile:
            reply = "250 OK"
            if match := re.match(r"RCPT TO:<(([a-z]+)\d?)@", line.decode()):
                reply = next(self.server.rejections.get(match[2], iter(())), reply)
                recipients += [match[1]] if reply == "250 OK" else []
            elif line.startswith(b"DATA"):
                self.send_reply("354 Send the mail")
                list(iter(self.rfile.readline, b".\r\n"))
                self.server.envelopes.append(recipients)
            elif line.startswith(b"QUIT"):
                reply = "221 Closing"
            self.send_reply(reply)

    def send_reply(self, text):
        self.wfile.write(f"{text}\r\n".encode())


@pytest.fixture
def relay():
    with socketserver.TCPServer(("127.0.0.1", 0), SmtpSession) as server:
        server.envelopes = []
        server.rejections = {
            "unknown": repeat("550 User unknown"),
            "full": repeat("552 Mailbox full"),
            "deferred": iter(["451 Try again"]),
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_generated_handlers_distinguish_partial_temporary_and_total_rejection(harness, relay, tmp_path):
    uri = f"smtp://127.0.0.1:{relay.server_address[1]}?mail.smtp.localhost=localhost&mail.smtp.sendpartial=true"
    design = parse_design(build_design_text(FLOW.replace("RELAY", uri)))
    write_files(tmp_path, {"mail.yaml": format_designed_route(design, design.flows["trial-run"])})
    options = ["-Dcamel.main.routesIncludePattern=file:mail.yaml", "-Dcamel.main.durationMaxMessages=4"]
    command = [
        find_java(),
        "-XX:TieredStopAtLevel=1",
        *options,
        "-cp",
        harness.class_path,
        "org.apache.camel.main.Main",
    ]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=True).stderr
    assert relay.envelopes == [["ok1"], ["ok2"], ["ok2", "deferred"]], log
    [warning] = [line for line in log.splitlines() if "unknown1@example.com,unknown2@example.com]" in line]
    assert " WARN " in warning
    assert "[full@example.com]" in warning
    assert (log.count(" - continued ok"), log.count(" - continued unknown"), log.count(" dead - ")) == (2, 0, 1)
