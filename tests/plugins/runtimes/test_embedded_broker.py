"""A design with JMS endpoints and no connection factory connects to a real broker on every runtime."""

import json
import re

import pytest

from camel_kit_project.layout import PROPERTIES_FILE
from tests.support import run_cli
from tests.support.applications import verify_project
from tests.support.designs import format_design_text
from tests.support.jvm import NEEDS_MAVEN, replace_in_file, write_generated_project

pytestmark = [*NEEDS_MAVEN, pytest.mark.extended]

ACCEPTING = """\
id: order-accept
description: Queue an order
from: rest:post:/orders
to: {orders: "SCHEME:queue:orders"}
calls: [order-forward]
steps: [{convertBodyTo: {type: String}}, {to: {uri: "SCHEME:queue:orders", pattern: InOnly}}]
examples: [{name: queued, given: {body: a}, expect: {orders: {body: a}, out: {body: a}, reply: {status: 200}}}]
"""
FORWARDING = """\
id: order-forward
description: Forward an order
from: SCHEME:queue:orders?transacted=true
to: {out: "SCHEME:topic:out"}
steps: [{to: "SCHEME:topic:out"}]
examples:
  - name: redelivered
    given: [{body: a}, {restart: true}, {body: b}]
    replies: {out: [{error: connection lost}, {}]}
    expect: {out: [{body: a, times: 2}, {body: b}], error: true}
"""
RELAY = """\
id: order-relay
description: Relay an order
from: SCHEME:queue:orders?transacted=true
to: {out: "SCHEME:queue:out"}
steps: [{to: "SCHEME:queue:out"}]
examples: [{name: relayed, given: {body: a}, expect: {out: {body: a}}}]
"""
CLIENTS = [
    pytest.param("runtime: main", "activemq", id="main-activemq"),
    pytest.param("camelVersion: 4.17.0", "amqp", id="main-4.17.0-amqp"),
    pytest.param("runtime: quarkus", "jms", id="quarkus-jms"),
]


def write_project(root, target, scheme, *flows):
    text = format_design_text(*flows, project=f"name: orders\n{target}\n")
    write_generated_project(root, text.replace("SCHEME", scheme))


@pytest.mark.parametrize(("target", "scheme"), [("runtime: main", "jms"), ("runtime: spring-boot", "jms"), *CLIENTS])
def test_examples_pass_with_generated_connection(tmp_path, target, scheme):
    write_project(tmp_path, target, scheme, ACCEPTING, FORWARDING)
    criteria = verify_project(tmp_path)["criteria"]
    assert [criterion["status"] for criterion in criteria] == ["PASS", "PASS"], criteria


@pytest.mark.parametrize(("target", "scheme"), CLIENTS)
def test_scenarios_pass_with_generated_connection(tmp_path, target, scheme):
    write_project(tmp_path, target, scheme, RELAY)
    result = run_cli("verify", "--resilience", "--json", cwd=tmp_path)
    statuses = {scenario["kind"]: scenario["status"] for scenario in json.loads(result.stdout)["scenarios"]}
    kinds = ["outage", "hang", "poison", "hostile-text", "kill", "stop", "downtime"]
    assert statuses == dict.fromkeys(kinds, "PASS"), result.stdout


@pytest.mark.parametrize(("target", "scheme"), [("runtime: spring-boot", "jms"), *CLIENTS])
def test_examples_pass_with_broker_url_from_environment(tmp_path, target, scheme):
    target += f"\nproperties: {{{scheme}.url: '{{{{env:LEDGER_MQ_URL}}}}'}}"
    write_project(tmp_path, target, scheme, RELAY)
    result = verify_project(tmp_path)
    assert [criterion["status"] for criterion in result["criteria"]] == ["PASS"], result


COMPONENT_LOGIN = "properties: {camel.component.jms.username: shop, camel.component.jms.password: '{{env:MQ_SECRET}}'}"


@pytest.mark.parametrize("runtime", ["main", "spring-boot", "quarkus"])
def test_examples_pass_with_component_login(tmp_path, runtime):
    write_project(tmp_path, f"runtime: {runtime}\n{COMPONENT_LOGIN}", "jms", RELAY)
    result = verify_project(tmp_path)
    assert [criterion["status"] for criterion in result["criteria"]] == ["PASS"], result


def test_examples_fail_if_connection_factory_rejects_component_login(tmp_path):
    write_project(tmp_path, f"runtime: spring-boot\n{COMPONENT_LOGIN}", "jms", RELAY)
    replace_in_file(tmp_path / PROPERTIES_FILE, "spring.jms.cache.enabled=false", "spring.jms.cache.enabled=true")
    result = run_cli("verify", cwd=tmp_path)
    assert result.returncode == 1
    assert "does not support custom username and password" in result.stdout


FACTORY_LOGIN = "properties: {jms.url: 'tcp://mq:61616', jms.user: shop, jms.password: '{{env:MQ_PASSWORD}}'}"


@pytest.mark.parametrize(("target", "scheme"), [("runtime: spring-boot", "jms"), *CLIENTS])
def test_examples_pass_only_if_generated_connection_sends_login(tmp_path, target, scheme):
    login = FACTORY_LOGIN.replace("jms.", "amqp.").replace("tcp:", "amqp:") if scheme == "amqp" else FACTORY_LOGIN
    write_project(tmp_path, f"{target}\n{login}", scheme, RELAY)
    result = verify_project(tmp_path)
    assert [criterion["status"] for criterion in result["criteria"]] == ["PASS"], result
    path = tmp_path / PROPERTIES_FILE
    text, removed_count = re.subn(
        r"(?m)^(camel|spring|quarkus)\..*\.(user|username|password)=.*\n", "", path.read_text()
    )
    assert removed_count == 2
    path.write_text(text)
    failure = run_cli("verify", cwd=tmp_path)
    assert failure.returncode == 1
    assert "the application connected with no user" in failure.stdout
