"""A PostgreSQL design with no Docker and no server in the settings, on this machine's own installation."""

import contextlib
import json
import signal
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from camel_kit_jvm import cache
from tests.support import run_cli
from tests.support.applications import run_maven
from tests.support.harness_designs import POSTGRES, build_order_store_design
from tests.support.jvm import NEEDS_MAVEN, write_generated_project
from tests.support.processes import wait_for_exit
from tests.support.servers import NEEDS_POSTGRESQL

pytestmark = [*NEEDS_MAVEN, NEEDS_POSTGRESQL]

DESIGN = build_order_store_design(POSTGRES)
CONTACTS = """\
# Contacts

```yaml project
name: contacts
runtime: RUNTIME
properties: {db.url: "jdbc:postgresql://db.example/crm", db.username: crm, db.password: "{{env:DB_PASSWORD}}"}
services: [{name: db, image: "postgres:17"}]
database: {schema: "create table contacts (name text primary key, details jsonb)"}
```

```yaml flow
id: contact-store
description: Store each contact once
from: direct:store
to: {contacts: "sql:insert into contacts values (upper(:#name), '{}') on conflict do nothing"}
steps: [{to: {uri: "sql:insert into contacts values (upper(:#name), '{}') on conflict do nothing"}}]
examples:
  - name: stored once
    given: [{body: a, headers: {name: zoë}}, {restart: true}, {body: b, headers: {name: Zoë}}]
    database: {after: {contacts: [{name: ZOË}]}}
```
"""


def find_postmaster(parent_pid):
    postmasters = []
    for process in psutil.Process(parent_pid).children(recursive=True):
        # A backend process exits when its connection closes.
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.name() == "postgres" and psutil.Process(process.ppid()).name() == "java":
                postmasters.append(process)
    (postmaster,) = postmasters
    return postmaster


def test_examples_share_one_cluster_that_requires_a_password(harness):
    results = harness.run_examples(DESIGN).values()
    assert [str(result) for result in results if result.status != "PASS"] == []
    descriptions = {text for result in results for uri, text in result.result.endpoints.items() if "sql:" in uri}
    assert all("local PostgreSQL" in text and "in place of the image postgres:16" in text for text in descriptions)
    postmaster = find_postmaster(harness.jvm.pid)

    failure_message = harness.get_failure_message(DESIGN, "transacted: {}", "log: {message: x}", only="rolled")
    assert "table orders has 2 rows instead of 1" in failure_message
    assert find_postmaster(harness.jvm.pid) == postmaster

    (listener,) = [connection for connection in postmaster.net_connections("all") if connection.status == "LISTEN"]
    assert (listener.family, listener.laddr.ip) == (socket.AF_INET, "127.0.0.1")
    psql = [Path(postmaster.exe()).with_name("psql"), "-wh127.0.0.1", f"-p{listener.laddr.port}", "-Ucamelkit", "-l"]
    assert "no password supplied" in subprocess.run(psql, capture_output=True, text=True, check=False).stderr


@pytest.mark.parametrize("target", ["postgres", "server process"])
def test_cluster_is_replaced_after_a_kill(harness, target):
    assert harness.get_failures(DESIGN, only="stored") == {}
    postmaster = find_postmaster(harness.jvm.pid)
    if target == "postgres":
        postmaster.send_signal(signal.SIGQUIT)
    else:
        postmaster.parent().kill()
    wait_for_exit(postmaster.pid)
    assert harness.get_failures(DESIGN, only="stored") == {}
    assert find_postmaster(harness.jvm.pid) != postmaster


def test_missing_extension_skips_the_example(harness):
    design = DESIGN.replace("create table ledger", "create extension pg_unheard_of; create table ledger")
    (result,) = harness.run_examples(design, only="stored").values()
    assert result.status == "SKIPPED"
    assert "pg_unheard_of" in result.criterion.actual


def test_missing_installation_skips_examples_but_not_startup(harness, tmp_path):
    settings = [f"database.programs={tmp_path}"]
    results = harness.run_examples(DESIGN, settings=settings).values()
    assert {result.status for result in results} == {"SKIPPED"}
    for result in results:
        assert "test.database.url" in result.criterion.actual
        assert f"initdb and postgres are not in {tmp_path}" in result.criterion.actual
    assert harness.call_harness(harness.write_project(DESIGN)[1], settings=settings).status == "PASS"


@pytest.mark.parametrize("network", ["loopback", pytest.param("open", marks=pytest.mark.extended)])
def test_verify_runs_the_cluster_in_the_sandbox_and_removes_it(tmp_path, network):
    settings = {".camel-kit/config.properties": f"jvm.idle=0\ntest.containers=false\nsandbox.network={network}\n"}
    write_generated_project(tmp_path, CONTACTS.replace("RUNTIME", "main"), settings)
    verified = run_cli("verify", "--json", cwd=tmp_path)
    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert "local PostgreSQL" in str(json.loads(verified.stdout)["endpoints"])
    assert ("never reused" in verified.stdout) == (network == "open")
    assert not list(cache.get_project_directory(tmp_path).glob("tmp/camel-kit-servers-*"))


@pytest.mark.extended
@pytest.mark.parametrize("runtime", ["main", "spring-boot", "quarkus"])
def test_plain_maven_runs_the_cluster(tmp_path, runtime):
    write_generated_project(tmp_path, CONTACTS.replace("RUNTIME", runtime))
    assert "antrun" not in (tmp_path / "pom.xml").read_text(encoding="utf-8")
    output = run_maven(tmp_path, "verify", "-Dcamelkit.containers=false")
    assert "Failures: 0, Errors: 0, Skipped: 0" in output
    assert "local PostgreSQL" in (tmp_path / "target/camel-kit/contact-store/stored-once.json").read_text("utf-8")
