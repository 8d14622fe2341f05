"""A shipped Kafka flow, run as its own process against a real broker. The design states no Kafka option."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from camel_kit_maven.artifacts import DEPENDENCY_PLUGIN
from camel_kit_maven.tools import find_java
from tests.support import wait_until
from tests.support.applications import run_maven, ship_design
from tests.support.jvm import NEEDS_MAVEN
from tests.support.kafka import FAST_START_OPTIONS, run_kafka_broker
from tests.support.partner import run_partner_service

pytestmark = [*NEEDS_MAVEN, pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")]

DESIGN = Path(__file__).with_name("samples") / "kafka-default-design.md"
TOPIC = "relay.orders"
AUTO_COMMIT_INTERVAL_SECONDS = 5  # Kafka's default; an early commit shows only after it
TIMEOUT_SECONDS = 120


@contextmanager
def run_application(root, broker, partner):
    properties = {
        "camel.component.kafka.brokers": broker.address,
        "partner.host": partner.address,
        # After SIGKILL the group waits this long for the dead member; the default is 45 s.
        "camel.component.kafka.session-timeout-ms": 6000,
        "camel.component.kafka.heartbeat-interval-ms": 1000,
    }
    class_path = os.pathsep.join(["target/classes", (root / "target/jars").read_text()])
    options = [*FAST_START_OPTIONS, *(f"-D{key}={value}" for key, value in properties.items())]
    command = [find_java(), *options, "-cp", class_path, "org.apache.camel.main.Main"]
    with (root / "application.log").open("a") as log, subprocess.Popen(command, cwd=root, stderr=log) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.extended
def test_shipped_flow_loses_no_record_through_start_outage_redeploy_and_kill(tmp_path):
    root = tmp_path / "relay"
    root.mkdir()
    ship_design(root, shutil.copy(DESIGN, root))
    run_maven(
        root,
        "compile",
        f"{DEPENDENCY_PLUGIN}:build-classpath",
        "-DincludeScope=runtime",
        "-Dmdep.outputFile=target/jars",
    )
    sent = []

    with run_kafka_broker(tmp_path / "broker") as broker, run_partner_service() as partner:

        def send_records(phase):
            for value in (f"{phase}-{number}" for number in range(3)):
                broker.send_record(TOPIC, value)
                sent.append(value)

        def wait_until_last_record_is_accepted():
            wait_until(lambda: sent[-1] in partner.accepted, TIMEOUT_SECONDS)

        def hold_next_request(phase):
            """Leave the first of three records in flight, past the time at which Kafka would commit it."""
            partner.status = 503
            partner.may_respond.clear()
            send_records(phase)
            wait_until(lambda: sent[-3] in partner.received, TIMEOUT_SECONDS)
            time.sleep(AUTO_COMMIT_INTERVAL_SECONDS + 0.5)

        send_records("before-first-start")
        with run_application(root, broker, partner) as application:
            wait_until_last_record_is_accepted()

            partner.status = 503
            send_records("outage")
            wait_until(lambda: partner.received.count("outage-0") > 4, TIMEOUT_SECONDS)  # `onError` tries twice
            partner.status = 200
            wait_until_last_record_is_accepted()

            hold_next_request("failing-at-sigterm")
            application.terminate()
            wait_until(lambda: "Waiting as there are still" in (root / "application.log").read_text(), TIMEOUT_SECONDS)
            partner.may_respond.set()
            application.wait(TIMEOUT_SECONDS)

        partner.status = 200
        send_records("redeploy")
        with run_application(root, broker, partner):
            wait_until_last_record_is_accepted()
            hold_next_request("before-sigkill")

        partner.status = 200
        partner.may_respond.set()
        with run_application(root, broker, partner):
            wait_until_last_record_is_accepted()
            assert list(dict.fromkeys(partner.accepted)) == sent
            wait_until(lambda: broker.get_committed_offset("order-relay.order-relay") == len(sent), TIMEOUT_SECONDS)

    assert "On delivery attempt: 0 caught" in (root / "application.log").read_text()
