"""The handlers that `onError` generates, on real Camel."""

import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from camel_kit_maven.tools import find_java
from tests.support import wait_until, write_files
from tests.support.harness import HarnessFixture, build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

# A generated project has this property. Without it the client itself repeats a call that gets 429 or 503.
PROJECT = "properties: {camel.component.http.automatic-retries-disabled: true}"
BY_STATUS = """
from: kafka:in
to: {service: "SERVICE_URI", rejected: "kafka:rejected", dead: "kafka:dead"}
onError:
  - {status: 4xx, deadLetter: rejected}
  - {status: [429, 503], retries: unlimited, delay: 30s, backoff: 2}
  - {status: [404, 500], retries: 1, deadLetter: dead}
steps:
  - setBody: {constant: changed}
  - to: {uri: "SERVICE_URI"}
examples:
  - name: a range
    given: {body: a}
    replies: {service: {status: 400}}
    expect: {service: {body: changed}, rejected: {body: a}}
  - name: a code inside another entry's range
    given: {body: a}
    replies: {service: {status: 404}}
    expect: {service: {times: 2}, dead: {body: a}}
  - name: an outage is waited out
    given: {body: a}
    replies: {service: [{status: 503, times: 20}, {status: 429}, {}]}
    expect: {service: {body: changed, times: 22}}
  - name: an outage that ends in a rejection
    given: {body: a}
    replies: {service: [{status: 503}, {status: 400}]}
    expect: {service: {times: 2}, rejected: {body: a}}
  - name: an outage that ends in a status with no entry
    given: {body: a}
    replies: {service: [{status: 503}, {status: 501}]}
    expect: {service: {times: 2}, error: true}
  - name: a status with no entry does not take the previous attempt's dead letter
    given: {body: a}
    replies: {service: [{status: 500}, {status: 501}]}
    expect: {service: {times: 2}, error: true}
"""
WITH_EXCEPTIONS = """
id: outer-flow
from: kafka:in
to: {dead: "kafka:dead", other: "kafka:other", missing: "kafka:missing"}
calls: [inner-flow]
onError:
  - {exception: org.apache.camel.http.base.HttpOperationFailedException, deadLetter: other}
  - {exception: java.io.IOException, status: 5xx, retries: 1, deadLetter: dead}
  - {exception: java.lang.Exception, status: 404, deadLetter: missing}
steps: [{to: {uri: "direct:inner-flow"}}]
examples:
  - name: the status of an entry that has an exception too
    given: {body: a}
    replies: {service: {status: 502}}
    expect: {service: {times: 2}, dead: {body: a}}
  - name: the exception of an entry that has a status too
    given: {body: a}
    replies: {service: {error: connection reset}}
    expect: {service: {times: 2}, dead: {body: a}}
  - name: a status wins over the exception class
    given: {body: a}
    replies: {service: {status: 404}}
    expect: {service: {}, missing: {body: a}}
  - name: another status falls to the exception class
    given: {body: a}
    replies: {service: {status: 400}}
    expect: {service: {}, other: {body: a}}
"""
WRAPPING_SPLIT = """
id: inner-flow
from: direct:inner-flow
to: {service: "http://localhost:8081/a"}
steps:
  - split: {tokenize: {token: ","}, stopOnException: true, steps: [{to: {uri: "http://localhost:8081/a"}}]}
examples: [{name: alone, given: {body: a}, expect: {service: {body: a}}}]
"""
NEVER_RECOVERS = """
from: kafka:in
to: {service: "http://localhost:8081/a"}
onError: {retries: unlimited}
steps: [{to: {uri: "http://localhost:8081/a"}}]
examples: [{name: passes, given: {body: a}, replies: {service: [{status: 503}, {}]}, expect: {service: {times: 2}}}]
"""
RETRYING_FLOW = """
id: NAME-flow
from: file:NAME?delay=50&initialDelay=0
to: {service: "http://127.0.0.1:PORT/a?apiKey={{partner.token}}", dead: "file:dead"}
onError: POLICY
steps:
  - setHeader: {name: Authorization, constant: "Bearer {{partner.token}}"}
  - setHeader: {name: CamelHttpMethod, constant: POST}
  - to: {uri: "http://127.0.0.1:PORT/a?apiKey={{partner.token}}"}
examples: [{name: passes, given: {body: a}, expect: {service: {body: a}}}]
"""
RETRY_POLICIES = {
    "limited": "{retries: 5, delay: 30s, deadLetter: dead}",
    "unlimited": "{retries: unlimited, delay: 30s}",
    "rapid": "{status: 5xx, retries: unlimited, delay: 200ms}",
}


class UnavailableHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(503)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.mark.parametrize("uri", ["http://localhost:8081/a", "netty-http:http://localhost:8081/a"])
def test_on_error_selects_entry_by_status(harness, uri):
    assert harness.get_failures(build_design_text(BY_STATUS.replace("SERVICE_URI", uri), project=PROJECT)) == {}


@pytest.mark.extended
def test_on_error_selects_entry_by_status_for_other_clients(tmp_path):
    schemes = ("vertx-http", "undertow")
    harness = HarnessFixture(
        tmp_path, "4.17.0", extra=[f"org.apache.camel:camel-{scheme}:4.17.0" for scheme in schemes]
    )
    try:
        assert (
            harness.get_failures(
                build_design_text(BY_STATUS.replace("SERVICE_URI", "vertx-http:http://localhost:8081/a"))
            )
            == {}
        )
        # On Camel 4.17 undertow drops the header that counts the retries, so a finite number is never exhausted.
        undertow_design = build_design_text(BY_STATUS.replace("SERVICE_URI", "undertow:http://localhost:8081/a"))
        assert harness.get_failures(undertow_design, only="an outage") == {}
    finally:
        harness.close()


def test_on_error_combines_status_and_exception_when_split_wraps_failure(harness):
    assert harness.get_failures(build_design_text(WITH_EXCEPTIONS, WRAPPING_SPLIT)) == {}


def test_example_fails_when_unlimited_retries_never_succeed(harness):
    failing_step = "- throwException: {exceptionType: java.io.IOException, message: down}\n        - to:"
    assert "The route does not end" in harness.get_failure_message(
        build_design_text(NEVER_RECOVERS), "- to:", failing_step
    )


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_retries_are_logged_and_end_on_sigterm_without_acknowledgement(harness):
    with ThreadingHTTPServer(("127.0.0.1", 0), UnavailableHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        template = RETRYING_FLOW.replace("PORT", str(server.server_port))
        flows = [template.replace("NAME", name).replace("POLICY", policy) for name, policy in RETRY_POLICIES.items()]
        _, root = harness.write_project(build_design_text(*flows))
        write_files(root, {f"{name}/order.txt": "confidential-body" for name in RETRY_POLICIES})
        options = [
            "-XX:TieredStopAtLevel=1",
            "-Dpartner.token=made-up-key",
            "-Dcamel.component.http.automatic-retries-disabled=true",
            "-Dcamel.main.routesIncludePattern=file:src/main/resources/camel/*.yaml",
        ]
        command = [find_java(), *options, "-cp", harness.class_path, "org.apache.camel.main.Main"]
        log_file = root / "application.log"
        with log_file.open("w") as log, subprocess.Popen(command, cwd=root, stdout=log, stderr=log) as application:
            try:
                wait_until(lambda: log_file.read_text().count("On delivery attempt: 0") == len(RETRY_POLICIES), 120)
                application.terminate()
                application.wait(timeout=20)
            finally:
                application.kill()
                server.shutdown()
    log_text = log_file.read_text()
    assert all(" WARN " in line for line in log_text.splitlines() if "On delivery attempt" in line)
    assert "confidential-body" not in log_text
    assert "made-up-key" not in log_text
    assert [name for name in RETRY_POLICIES if not (root / name / "order.txt").is_file()] == []
    assert not (root / "dead/order.txt").exists()
