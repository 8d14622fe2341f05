"""An example fails unless the application sends the embedded broker the login that its properties configure."""

import json

import pytest

from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

ARTEMIS_FACTORY = "org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory"
CLASSIC_FACTORY = "org.apache.activemq.ActiveMQConnectionFactory"
LOGIN = {"jms.username": "{{env:MQ_USER}}", "jms.password": "{{env:MQ_PASSWORD}}"}
FACTORY_LOGIN = {"user": "{{jms.username}}", "password": "{{jms.password}}"}
COMPONENT_LOGIN = {"camel.component.jms.username": "{{mq.name}}", "camel.component.jms.password": "{{env:SECRET}}"}


def build_factory(name="factory", class_name=ARTEMIS_FACTORY, **options):
    return {"name": name, "type": class_name, "properties": {"brokerURL": "tcp://127.0.0.1:1", **options}}


def run_example(harness, properties, beans, source="jms:queue:in", sink="jms:queue:out"):
    flow = f"""
    from: "{source}"
    to: {{out: "{sink}"}}
    steps: [{{to: "{sink}"}}]
    examples: [{{name: relayed, given: {{body: a}}, expect: {{out: {{body: a}}}}}}]
    """
    project = f"properties: {json.dumps(properties)}\nbeans: {json.dumps(beans)}"
    return harness.run_examples(build_design_text(flow, project=project))["relayed"]


def test_example_passes_only_if_factory_sends_configured_login(harness):
    assert run_example(harness, LOGIN, [build_factory(**FACTORY_LOGIN)]).status == "PASS"
    result = run_example(harness, LOGIN, [build_factory()])
    assert result.status == "FAIL"
    assert "only the login of jms.username, but the application connected with no user" in str(result)


@pytest.mark.extended
@pytest.mark.parametrize(
    ("factory", "endpoints", "expected"),
    [
        (build_factory(), {"source": "direct:in"}, "no user"),
        (build_factory(), {"sink": "http://partner"}, "no user"),
        (build_factory(class_name=CLASSIC_FACTORY), {}, "no user"),
        (build_factory(user="{{jms.username}}"), {}, "another password"),
        (build_factory(user="guest", password="{{jms.password}}"), {}, "the user guest"),
    ],
)
def test_example_fails_with_other_login(harness, factory, endpoints, expected):
    result = run_example(harness, LOGIN, [factory], **endpoints)
    assert result.status == "FAIL"
    assert f"connected with {expected}" in str(result)


@pytest.mark.extended
@pytest.mark.parametrize(
    ("properties", "beans", "options"),
    [
        pytest.param(COMPONENT_LOGIN | {"mq.name": "shop"}, [build_factory()], "", id="component"),
        pytest.param(LOGIN, [build_factory()], "?username={{jms.username}}&password=RAW({{jms.password}})", id="uri"),
        pytest.param(
            LOGIN,
            [build_factory(**FACTORY_LOGIN)],
            "?username=other&password=RAW({{env:OTHER_PASSWORD}})",
            id="uri-override",
        ),
        pytest.param(
            LOGIN,
            [build_factory(class_name=CLASSIC_FACTORY, userName="{{jms.username}}", password="{{jms.password}}")],
            "",
            id="classic",
        ),
        pytest.param(
            LOGIN | {"jms.url": "tcp://mq:61616?user={{jms.username}}&password={{jms.password}}"},
            [build_factory(brokerURL="{{jms.url}}")],
            "",
            id="url",
        ),
        pytest.param(
            LOGIN,
            [build_factory(**FACTORY_LOGIN), build_factory("anonymous")],
            "?connectionFactory=#anonymous",
            id="second-factory",
        ),
        pytest.param(LOGIN | {"jms.password": "{{aws:mq}}"}, [build_factory(**FACTORY_LOGIN)], "", id="vault"),
        pytest.param(LOGIN | {"jms.username": "{{env:MQ_USER:}}"}, [build_factory()], "", id="empty-default"),
        pytest.param(
            {"broker.user": "shop", "broker.password": "{{env:SECRET}}"}, [build_factory()], "", id="other-system"
        ),
    ],
)
def test_example_passes_with_valid_connection(harness, properties, beans, options):
    result = run_example(harness, properties, beans, f"jms:queue:in{options}", f"jms:queue:out{options}")
    assert result.status == "PASS", result
