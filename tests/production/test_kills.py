"""Three shipped applications lose nothing through repeated SIGKILL.

Each jar runs unchanged, configured only through the environment. The servers and the assertions follow the
requirements documents in `shipped/`, and share no code with the harness.
"""

import base64
import json
import os
import random
import shutil
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import parse_qsl

import pytest

from camel_kit_maven.tools import find_java
from tests.support import wait_until
from tests.support.applications import run_maven
from tests.support.json_service import run_json_service
from tests.support.jvm import NEEDS_MAVEN
from tests.support.kafka import FAST_START_OPTIONS, run_kafka_broker
from tests.support.servers import start_postgresql
from tests.support.shipped import ship_stored_answers
from tests.support.transfer_servers import run_transfer_servers

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

SCHEMA_FILE = "src/main/resources/db/schema.sql"
KILL_COUNT = 20
SECRET = "ab+cd/e&f=="
SERVICE_LATENCY_SECONDS = 0.03
TIMEOUT_SECONDS = 300


def build_application(name, directory):
    """Ship the stored answers for `name`, and return the project. Its jar is copied to `directory`/application.jar."""
    project = ship_stored_answers(name, directory / "project")
    run_maven(project, "package", "-DskipTests")
    shutil.copy(max(project.glob("target/*.jar"), key=lambda jar: jar.stat().st_size), directory / "application.jar")
    return project


@contextmanager
def run_application(directory, environment):
    command = [find_java(), *FAST_START_OPTIONS, f"-Duser.home={directory}", "-jar", "application.jar"]
    with (
        (directory / "application.log").open("a") as log,
        subprocess.Popen(command, cwd=directory, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def kill_repeatedly(directory, environment, requests, add_work):
    """Call `add_work(index)`, start the application, and kill it once `requests` has grown; KILL_COUNT times."""
    generator = random.Random(7)
    for index in range(KILL_COUNT):
        add_work(index)
        target_count, deadline = len(requests) + generator.randint(1, 6), time.monotonic() + TIMEOUT_SECONDS
        with run_application(directory, environment) as process:
            while len(requests) < target_count:
                assert process.poll() is None, (directory / "application.log").read_text()[-3000:]
                assert time.monotonic() < deadline, (directory / "application.log").read_text()[-3000:]
                time.sleep(0.005)
            time.sleep(generator.uniform(0, 3 * SERVICE_LATENCY_SECONDS))


def test_orders_are_stored_or_dead_lettered(tmp_path):
    project = build_application("orders", tmp_path)
    requests, valid_ids, rejected_values = [], [], set()

    def respond(request):
        requests.append(request)
        time.sleep(SERVICE_LATENCY_SECONDS)
        if request.headers["X-API-Key"] != SECRET:
            return 401, {}
        return (404, {}) if request.path.endswith("unknown") else (200, {"name": "Zoë", "tier": "gold"})

    with (
        run_kafka_broker(tmp_path / "broker") as broker,
        start_postgresql() as (url, run_sql),
        run_json_service(respond) as crm,
    ):
        run_sql((project / SCHEMA_FILE).read_text())

        def send_orders(batch):
            for index in range(12):
                order = {"orderId": f"A-{batch}-{index}", "customerId": "C-7", "amount": 12.5, "currency": "EUR"}
                defect = {2: {"amount": 0}, 4: {"customerId": "unknown"}}.get(index, {})
                value = f"not JSON {batch}" if index == 6 else json.dumps(order | defect)
                broker.send_record("shop.orders", value)
                if defect or index == 6:
                    rejected_values.add(value)
                else:
                    valid_ids.append(order["orderId"])
            broker.send_record("shop.orders", value)  # the shop sometimes sends an order twice

        environment = {
            "CAMEL_COMPONENT_KAFKA_BROKERS": broker.address,
            # After SIGKILL the group waits this long for the dead member; the default is 45 s.
            "CAMEL_COMPONENT_KAFKA_SESSION_TIMEOUT_MS": "2000",
            "CAMEL_COMPONENT_KAFKA_HEARTBEAT_INTERVAL_MS": "500",
            "CRM_HOST": crm,
            "CRM_API_KEY": SECRET,
            **build_database_environment(url),
        }
        kill_repeatedly(tmp_path, environment, requests, send_orders)
        with run_application(tmp_path, environment):
            wait_until(lambda: run_sql(f"select 1 from orders where order_id = '{valid_ids[-1]}'"), TIMEOUT_SECONDS)
        assert sorted(run_sql("select order_id from orders where customer_name = 'Zoë'")) == sorted(valid_ids)
        assert set(broker.read_values("shop.orders.dlq")) == rejected_values
    assert SECRET not in (tmp_path / "application.log").read_text()


def test_price_lists_are_sent_archived_and_reported(tmp_path):
    build_application("csv", tmp_path)
    requests, expected_rows, file_names = [], set(), []

    def respond(request):
        if request.headers["Authorization"] != f"Bearer {SECRET}":
            return 401, {}
        requests.append(json.loads(request.body))
        time.sleep(SERVICE_LATENCY_SECONDS)
        return 200, {}

    with run_transfer_servers(tmp_path / "servers", SECRET) as servers, run_json_service(respond) as partner:
        (inbox := servers.sftp_root / "inbox").mkdir()

        def upload_files(batch):
            for name in (f"prices_{batch}a.csv", f"prices_{batch}b.csv"):
                skus = [f"{name}-{index}" for index in range(3)]
                lines = ["sku;description;price", ";no sku;1,00", *(f'{sku};"Tee; grün";3,49' for sku in skus), ""]
                (inbox / name).write_bytes("\r\n".join(lines).encode("utf-8-sig"))
                os.utime(inbox / name, (0, time.time() - 3600))  # older than the read lock's minimum age
                expected_rows.update((sku, "Tee; grün", 3.49) for sku in skus)
                file_names.append(name)

        environment = {
            "SFTP_HOST": "127.0.0.1",
            "SFTP_PORT": servers.sftp_port,
            "SFTP_PASSWORD": SECRET,
            "MAIL_HOST": "127.0.0.1",
            "MAIL_PORT": servers.smtp_port,
            "PARTNER_HOST": partner,
            "PARTNER_TOKEN": SECRET,
        }
        kill_repeatedly(tmp_path, environment, requests, upload_files)
        with run_application(tmp_path, environment):
            wait_until(lambda: not list(inbox.glob("*.csv")), TIMEOUT_SECONDS)
        assert {(row["sku"], row["description"], row["price"]) for row in requests} == expected_rows
        assert len([path for path in (inbox / "archive").rglob("*") if path.is_file()]) == len(file_names)
        assert set(servers.list_subjects("purchasing@example.com")) == {f"Price list {name}" for name in file_names}


def test_contacts_are_copied_before_the_watermark_moves(tmp_path):
    project = build_application("sync", tmp_path)
    requests, contacts, page_size = [], [], 2

    def respond(request):
        if request.path == "/token":
            basic_credentials = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic "))
            secrets = {
                basic_credentials.decode().partition(":")[2],
                dict(parse_qsl(request.body.decode())).get("client_secret"),
            }
            return (200, {"access_token": "t1", "expires_in": 3600}) if SECRET in secrets else (401, {})
        if request.headers["Authorization"] != "Bearer t1":
            return 401, {}
        requests.append(request)
        time.sleep(SERVICE_LATENCY_SECONDS)
        # Newest first, so a watermark that moves before the last page skips contacts.
        changed = [contact for contact in reversed(contacts) if contact["updatedAt"] > request.query["since"]]
        end = int(request.query["page"]) * page_size
        next_page = int(request.query["page"]) + 1 if end < len(changed) else None
        return 200, {"items": changed[end - page_size : end], "nextPage": next_page}

    def add_contacts(batch):
        for index in range(6 * page_size):
            timestamp = f"2026-01-01T10:{batch:02}:{index:02}Z"
            contacts.append({"id": f"{batch}-{index}", "email": f"{batch}-{index}@example.com", "updatedAt": timestamp})

    with start_postgresql() as (url, run_sql), run_json_service(respond) as crm:
        run_sql((project / SCHEMA_FILE).read_text())
        environment = {
            "CRM_URL": f"http://{crm}",
            "CRM_CLIENT_ID": "marketing",
            "CREDENTIALS": SECRET,
            "SYNC_PERIOD": "500",
            **build_database_environment(url),
        }
        kill_repeatedly(tmp_path, environment, requests, add_contacts)
        with run_application(tmp_path, environment):
            wait_until(lambda: "10:19:11" in " ".join(run_sql("select * from sync_state")), TIMEOUT_SECONDS)
        assert sorted(run_sql("select email from contacts")) == sorted(contact["email"] for contact in contacts)


def build_database_environment(url):
    return {"DB_URL": url, "DB_USERNAME": "admin", "DB_PASSWORD": SECRET}
