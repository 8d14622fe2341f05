"""The same designs on every runtime, through the real command."""

import json
import re
import shutil
from pathlib import Path

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_design.model import ROUTES_DIRECTORY
from camel_kit_maven.pom import read_pom
from camel_kit_project.runtime_registry import get_runtime
from tests.support import EXAMPLES, servers, write_files
from tests.support.applications import (
    read_mutants,
    run_maven,
    send_request,
    ship_design,
    start_application,
    verify_project,
)
from tests.support.designs import format_design_text
from tests.support.jvm import NEEDS_MAVEN, build_sample_design, replace_in_file, write_generated_project

pytestmark = NEEDS_MAVEN

CORE = {"main": "camel-main", "spring-boot": "camel-spring-boot-starter", "quarkus": "camel-quarkus-core"}


def set_runtime(text, target):
    """Return the design `text` on `target`, such as `spring-boot` or `spring-boot 4.17.0`."""
    runtime, _, version = target.partition(" ")
    keys = f"runtime: {runtime}\n" + (f"camelVersion: {version}\n" if version else "")
    return re.sub(r"(?m)^runtime: .*\n", "", text).replace("```yaml project\n", f"```yaml project\n{keys}")


def copy_example(directory, target, parent):
    root = shutil.copytree(directory, parent / directory.name)
    design = root / "design-spec.md"
    design.write_text(set_runtime(design.read_text(encoding="utf-8"), target), encoding="utf-8")
    return root


def assert_passes(verdict):
    assert verdict["status"] == "PASS", json.dumps([verdict["checks"], verdict["findings"]], indent=1)


def inject_fault(root):
    replace_in_file(root / ROUTES_DIRECTORY / "order-routing.camel.yaml", ">= 1000", "> 1000")


def get_start_command(root, target):
    return get_runtime(target, create_context(root)).start_command


@pytest.fixture(scope="module", params=CORE)
def shipped(request, tmp_path_factory):
    root = copy_example(EXAMPLES / "orders", request.param, tmp_path_factory.mktemp("shipped"))
    ship_design(root, "design-spec.md", "-pmutation.enabled=true", "-pmutation.time=500ms", "-pmutation.builds=0")
    assert CORE[request.param] in {dependency.artifact for dependency in read_pom(root / "pom.xml").dependencies}
    return root


@pytest.fixture
def orders(shipped, tmp_path):
    return shutil.copytree(shipped, tmp_path / "orders")


def test_ship_tests_mutants_within_the_budget(shipped):
    results = {(mutant.status, mutant.reason) for mutant in read_mutants(shipped)}
    assert {("killed", ""), ("not-run", "the time limit was reached (mutation.time=500ms)")} <= results


def test_verify_fails_on_injected_fault_after_ship(orders):
    inject_fault(orders)
    verdict = verify_project(orders)
    assert [criterion["id"] for criterion in verdict["criteria"] if criterion["status"] != "PASS"] == [
        "order-routing/exactly 1000 takes priority"
    ]
    assert verdict["status"] == "FAIL"


@pytest.mark.extended
def test_maven_verify_passes_until_fault_is_injected(orders):
    assert "Tests run: 8, Failures: 0, Errors: 0, Skipped: 0" in run_maven(orders, "verify")
    inject_fault(orders)
    assert "Tests run: 8, Failures: 1, Errors: 0, Skipped: 0" in run_maven(orders, "verify", expected_exit_code=1)


@pytest.mark.extended
@pytest.mark.parametrize("target", CORE)
def test_start_command_serves_shipped_rest_api_with_sql(tmp_path, target):
    root, port = copy_example(EXAMPLES / "accounts-api", target, tmp_path), servers.find_free_port()
    address = f"properties:\n  camel.rest.host: 127.0.0.1\n  camel.rest.port: {port}\n"
    replace_in_file(root / "design-spec.md", "properties:\n", address)
    ship_design(root)
    assert_passes(verify_project(root))
    command = get_start_command(root, target)
    assert f"`{command}`" in (root / "docs/verification-report.md").read_text(encoding="utf-8")
    with (root / "src/main/resources/schema.sql").open("a", encoding="utf-8") as schema:
        schema.write(";\nINSERT INTO accounts SELECT 'A-1', 'Bakery', 5 WHERE NOT EXISTS (SELECT * FROM accounts);\n")
    ready = {"main": "(accounts-api) started in", "quarkus": "Listening on"}.get(target, "Started Application")
    with start_application(root, command, ready):
        transfer = {"id": "T-1", "payer": "A-1", "payee": "A-1", "amount": -1}
        assert send_request(port, "/transfers", json.dumps(transfer).encode())[0] == 409
        status, body = send_request(port, "/accounts/A-1")
        assert (status, json.loads(body)) == (200, {"id": "A-1", "owner": "Bakery", "balance": 5})


@pytest.mark.extended
@pytest.mark.parametrize("target", ["spring-boot", "quarkus"])
def test_application_without_server_stays_running_and_reads_environment(tmp_path, monkeypatch, target):
    text = re.sub(r"  camel\.component\.kafka\..*\n", "", build_sample_design()).replace("kafka:", "seda:")
    text = set_runtime(text, target).replace("  label: heavy\n", "  label: '{{env:LABEL}}'\n")
    late = "- from: {uri: 'timer:late?delay=5000', steps: [{log: 'still {{label}}'}]}\n"
    write_generated_project(tmp_path, text, {f"{ROUTES_DIRECTORY}/late.camel.yaml": late})
    monkeypatch.setenv("LABEL", "running")
    with start_application(tmp_path, get_start_command(tmp_path, target), ready_text="still running"):
        pass


@pytest.mark.extended
@pytest.mark.parametrize("target", [*CORE, "spring-boot 4.17.0", "quarkus 4.16.0"])
def test_properties_bean_names_and_restarts_work_on_each_runtime(tmp_path, target):
    root = copy_example(Path(__file__).with_name("wiring"), target, tmp_path)
    write_generated_project(root, (root / "design-spec.md").read_text(encoding="utf-8"))
    assert_passes(verify_project(root))


@pytest.mark.extended
@pytest.mark.parametrize("target", ["spring-boot", "spring-boot 4.17.0", "quarkus"])
@pytest.mark.parametrize("pool", ["designed", "provided"])
def test_verify_passes_on_real_broker_and_database(tmp_path, tmp_path_factory, target, pool):
    root = copy_example(EXAMPLES / "payment-messaging", target, tmp_path)
    text = (root / "design-spec.md").read_text(encoding="utf-8")
    without_pool = re.sub(r"  - name: database\n.*HikariDataSource\n.*\n", "", text)
    assert without_pool != text
    write_generated_project(root, text if pool == "designed" else without_pool)
    with servers.start_postgresql() as (database, sql), servers.start_artemis(tmp_path_factory.mktemp("jms")) as broker:
        assert_passes(
            verify_project(
                root, f"test.database.url={database}", "test.database.user=admin", f"test.broker.url={broker}"
            )
        )
        assert sql("select count(*) from pg_database where datname like 'camelkit%'") == ["0"]


BOOKING = """\
id: entry-book
description: Book an entry twice
from: direct:book
to: {entries: 'sql:insert into entries values (1)'}
steps: [{transacted: {}}, {to: 'sql:insert into entries values (1)'}, {to: 'sql:insert into entries values (1)'}]
examples: [{name: rolls back, given: {body: a}, expect: {error: true}, database: {after: {entries: []}}}]
"""
LEDGER = """\
name: ledger
database: {schema: 'create table entries (id int primary key)'}
properties:
  db.url: jdbc:h2:mem:ledger
"""
DATA_SOURCES = {
    "properties": "  camel.beans.db: '#class:com.zaxxer.hikari.HikariDataSource'\n"
    "  camel.beans.db.jdbcUrl: '{{db.url}}'\n",
    "beans": "beans: [{name: db, type: org.h2.jdbcx.JdbcDataSource, properties: {url: '{{db.url}}'}}]\n",
}


@pytest.mark.extended
@pytest.mark.parametrize("target", CORE)
@pytest.mark.parametrize("declaration", DATA_SOURCES)
def test_designed_data_source_rolls_back_transaction(tmp_path, target, declaration):
    write_generated_project(
        tmp_path, set_runtime(format_design_text(BOOKING, project=LEDGER + DATA_SOURCES[declaration]), target)
    )
    assert_passes(verify_project(tmp_path))


@pytest.mark.extended
def test_harness_loads_routes_that_application_yaml_names(tmp_path):
    flow = (
        "id: name-greet\ndescription: Greet\nfrom: direct:in\nto: {old: 'direct:old'}\nsteps: [{to: 'direct:old'}]\n"
        "examples: [{name: greets, given: {body: Ada}, expect: {old: [{body: Ada}], reply: {body: Hello Ada}}}]\n"
    )
    user_settings = {
        "src/main/resources/application.yaml": "camel:\n  main.routesIncludePattern: routes/*.yaml,camel/*.yaml\n",
        "src/main/resources/routes/old.yaml": "- route: {id: name-old, description: Old, from: "
        "{uri: 'direct:old', steps: [{setBody: {simple: 'Hello ${body}'}}]}}\n",
    }
    write_generated_project(
        tmp_path, format_design_text(flow, project="name: greeter\nruntime: spring-boot\n"), user_settings
    )
    assert_passes(verify_project(tmp_path))


@pytest.mark.extended
@pytest.mark.parametrize("target", ["spring-boot", "quarkus"])
def test_start_command_serves_rest_on_designed_component(tmp_path, target):
    flow = (
        "id: ping-answer\ndescription: Answer\nfrom: rest:get:/ping\nsteps: [{setBody: {constant: pong}}]\n"
        "examples: [{name: answers, given: {method: GET, path: /ping}, expect: {reply: {body: pong}}}]\n"
    )
    port = servers.find_free_port()
    rest = f"camel.rest.component: netty-http, camel.rest.host: 127.0.0.1, camel.rest.port: {port}"
    user_settings = f"quarkus.http.host: 127.0.0.1, quarkus.http.port: {port}, " if target == "quarkus" else ""
    text = format_design_text(flow, project=f"name: ping\nruntime: {target}\nproperties: {{{user_settings}{rest}}}\n")
    ship_design(write_files(tmp_path, {"design-spec.md": text}))
    ready = {"quarkus": "Installed features"}.get(target, "Started Application")
    with start_application(tmp_path, get_start_command(tmp_path, target), ready):
        assert send_request(port, "/ping") == (200, b"pong")
