"""The jar that `mvn package` leaves, copied to another directory and started with `java -jar`."""

import json
import os
import re
import shutil
import socket
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import URLError

import psutil
import pytest

from camel_kit_design.model import ROUTES_DIRECTORY
from camel_kit_maven.tools import find_java
from tests.support import wait_until, write_files
from tests.support.applications import run_maven, send_request
from tests.support.jvm import NEEDS_MAVEN, write_generated_project
from tests.support.partner import run_partner_service
from tests.support.servers import find_free_port

pytestmark = [*NEEDS_MAVEN, pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")]

DESIGN = Path(__file__).with_name("samples") / "deployment-design.md"
# A file in the directory `stop` stops the route `order-post`.
STOP_FILES = {
    f"{ROUTES_DIRECTORY}/stop.camel.yaml": """\
- beans: [{name: stopper, type: acme.Stopper}]
- from: {uri: "file:stop", steps: [{process: {ref: stopper}}]}
""",
    "src/main/java/acme/Stopper.java": """\
package acme;

public class Stopper implements org.apache.camel.Processor {
    public void process(org.apache.camel.Exchange exchange) throws Exception {
        exchange.getContext().getRouteController().stopRoute("order-post");
    }
}
""",
}
REQUIRED_VARIABLES = {"PARTNER_SECRET": "s+e&c=ret", "TENANT": "acme"}
TIMEOUT_SECONDS = 120
EXTENDED_TARGETS = ("main 4.17.0", "spring-boot 4.22.3", "spring-boot 4.17.0", "quarkus 4.17.0")


@pytest.fixture(
    scope="module",
    params=["main 4.22.3", *(pytest.param(target, marks=pytest.mark.extended) for target in EXTENDED_TARGETS)],
)
def jar(request, tmp_path_factory):
    """The jar that the generated README names, in a directory of its own whose name needs escaping in a URL."""
    runtime, version = request.param.split()
    root, destination = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("deployed") / "a b"
    keys = f"name: order-gateway\nruntime: {runtime}\ncamelVersion: {version}\n"
    design = DESIGN.read_text(encoding="utf-8").replace("name: order-gateway\n", keys)
    write_generated_project(root, design, STOP_FILES)
    for directory in ("docs", "src/test", "test-harness"):  # `.dockerignore` excludes them from the image's build
        shutil.rmtree(root / directory)
    run_maven(root, "-Dmaven.test.skip", "package")
    built_jar = root / re.search(r"java -jar (\S+)", (root / "README.md").read_text(encoding="utf-8"))[1]
    if runtime == "quarkus":
        shutil.copytree(built_jar.parent, destination)
    else:
        destination.mkdir()
        shutil.copy(built_jar, destination)
    shutil.rmtree(root)
    return destination / built_jar.name


@pytest.fixture
def kafka_socket():
    """A listening socket in place of the broker, which shows where the client connects."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(TIMEOUT_SECONDS)
        yield listener


@pytest.fixture
def partner():
    with run_partner_service() as service:
        yield service


@pytest.fixture
def variables(kafka_socket, partner):
    return REQUIRED_VARIABLES | {
        "CAMEL_COMPONENT_KAFKA_BROKERS": f"127.0.0.1:{kafka_socket.getsockname()[1]}",
        "CAMEL_SERVER_PORT": str(find_free_port()),
        "PARTNER_HOST": partner.address,
        "MANAGEMENT_HOST": "127.0.0.1",
    }


@contextmanager
def run_jar(jar, directory, variables):
    command = [find_java(), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", jar]
    with (
        (directory / "application.log").open("w") as log,
        psutil.Popen(command, cwd=directory, env=variables, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()
            sys.stdout.write(read_log(directory)[-4000:])  # pytest shows it on a failure


def read_log(directory):
    return (directory / "application.log").read_text(encoding="utf-8")


def get_status(port, path):
    try:
        return send_request(port, path)[0]
    except URLError:
        return None


def read_metric(port, sample):
    lines = send_request(port, "/observe/metrics")[1].decode().splitlines()
    return dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))[sample]


def test_start_fails_naming_every_missing_variable(jar, tmp_path, variables):
    incomplete = {name: value for name, value in variables.items() if name not in REQUIRED_VARIABLES}
    with run_jar(jar, tmp_path, incomplete) as process:
        assert process.wait(TIMEOUT_SECONDS) == 78
    assert "Required environment variables are not set: PARTNER_SECRET, TENANT\n" in read_log(tmp_path)


def test_start_fails_on_invalid_management_port(jar, tmp_path, variables):
    with run_jar(jar, tmp_path, variables | {"MANAGEMENT_PORT": "http"}) as process:
        assert process.wait(TIMEOUT_SECONDS) == 78
    assert "Cannot listen on MANAGEMENT_PORT=http" in read_log(tmp_path)


def test_application_follows_environment_and_reports_health(jar, tmp_path, variables, partner, kafka_socket):
    port = find_free_port()
    overrides = {
        "MANAGEMENT_PORT": str(port),
        "REGION": "south",
        "CAMEL_COMPONENT_KAFKA_CLIENT_ID": "client-from-environment",  # no file has this property
    }
    with run_jar(jar, tmp_path, variables | overrides) as process:
        wait_until(lambda: process.poll() is not None or get_status(port, "/observe/health") == 200, TIMEOUT_SECONDS)
        assert json.loads(send_request(port, "/observe/health")[1])["status"] == "UP"
        wait_until(lambda: get_status(variables["CAMEL_SERVER_PORT"], "/region"), TIMEOUT_SECONDS)
        assert send_request(variables["CAMEL_SERVER_PORT"], "/region") == (200, b"south")
        with kafka_socket.accept()[0] as connection:
            assert b"client-from-environment" in connection.recv(1000)
        write_files(tmp_path, {"order.txt": "A-1"})
        (tmp_path / "order.txt").rename(tmp_path / "inbox/order.txt")
        wait_until(lambda: read_metric(port, 'camel_exchanges_total{routeId="order-post"}') == "1", TIMEOUT_SECONDS)
        assert partner.accepted == ["A-1"]

        write_files(tmp_path, {"stop/now": "stop"})
        wait_until(lambda: get_status(port, "/observe/health") == 503, TIMEOUT_SECONDS)
        assert {"name": "order-post", "status": "DOWN"} in json.loads(send_request(port, "/observe/health")[1])[
            "checks"
        ]
        assert get_status(port, "/observe/health/live") == 200
    assert re.search(r"(?m)^\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d.*Routes startup", read_log(tmp_path))
    assert REQUIRED_VARIABLES["PARTNER_SECRET"] not in read_log(tmp_path)


@pytest.mark.parametrize("fault", ["hanging call", pytest.param("retries", marks=pytest.mark.extended)])
def test_sigterm_stops_application_within_30_seconds_and_keeps_input(jar, tmp_path, variables, partner, fault):
    partner.status = 503
    if fault == "hanging call":
        partner.may_respond.clear()
    write_files(tmp_path, {"inbox/order.txt": "A-1"})
    variables["PARTNER_TOKEN"] = variables.pop("PARTNER_SECRET")  # the override makes that variable unnecessary
    with run_jar(jar, tmp_path, variables) as process:
        wait_until(lambda: process.poll() is not None or partner.received, TIMEOUT_SECONDS)
        wait_until(lambda: get_status(variables["CAMEL_SERVER_PORT"], "/region") == 200, TIMEOUT_SECONDS)
        listening = {item.laddr.port for item in process.net_connections() if item.status == psutil.CONN_LISTEN}
        assert listening == {int(variables["CAMEL_SERVER_PORT"])}
        start_time = time.monotonic()
        process.terminate()
        process.wait(TIMEOUT_SECONDS)
        assert time.monotonic() - start_time < 30
    assert (tmp_path / "inbox/order.txt").read_text(encoding="utf-8") == "A-1"
