"""Designs that declare a database or a broker, on real servers that these tests start."""

import pytest

from tests.support import servers
from tests.support.harness import build_design_text
from tests.support.harness_designs import POSTGRES, build_order_store_design
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN


@pytest.fixture(scope="module")
def postgresql_server():
    with servers.start_postgresql() as (url, sql):
        sql("create table orders (id int); insert into orders values (99)")
        sql("create user clerk; grant create on database postgres to clerk")
        yield f"database.url={url}", sql


@pytest.mark.parametrize("user", ["admin", "clerk"])
def test_jdbc_fixture_leaves_existing_postgresql_data_unchanged(harness, postgresql_server, user):
    url, sql = postgresql_server
    settings = [url, f"database.user={user}"]
    assert harness.get_failures(build_order_store_design(POSTGRES), settings=settings) == {}
    failure_message = harness.get_failure_message(
        build_order_store_design(POSTGRES), "transacted: {}", "log: {message: x}", settings=settings, only="rolled"
    )
    assert "table orders has 2 rows instead of 1" in failure_message
    assert sql("select id from orders") == ["99"]
    assert sql("select datname from pg_database where datname like 'camelkit%'") == []
    assert sql("select nspname from pg_namespace where nspname like 'camelkit%'") == []


FACTORY = """
properties: {jms.url: "tcp://broker.example:61616"}
beans:
  - name: connectionFactory
    type: org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory
    properties: {brokerURL: "{{jms.url}}"}
"""
SERVICE = "services: [{name: broker, image: 'apache/activemq-artemis:2.44.0'}]"
MESSAGING = build_design_text(
    """
    from: jms:queue:orders?transacted=true
    to: {packed: "jms:topic:packed"}
    steps:
      - validate: {simple: "${header.JMSRedelivered} == true || ${body} != 'flaky'"}
      - setHeader: {name: size, simple: "${header.count}"}
      - to: {uri: "jms:topic:packed"}
    examples:
      - name: carried
        given: [{body: a, headers: {count: 3}}, {body: b, headers: {count: 4}}]
        expect: {packed: [{body: a, headers: {size: 3}}, {body: b}]}
      - name: redelivered by the broker
        given: {body: flaky}
        expect: {packed: [{body: flaky}], error: true}
    """,
    project=FACTORY + SERVICE,
)


@pytest.fixture(scope="module")
def artemis_settings(tmp_path_factory):
    with servers.start_artemis(tmp_path_factory.mktemp("artemis")) as url:
        yield [f"broker.url={url}"]


def test_jms_fixture_runs_examples_on_artemis(harness, artemis_settings):
    example_results = harness.run_examples(MESSAGING, settings=artemis_settings).values()
    assert [str(example_result) for example_result in example_results if example_result.status != "PASS"] == []
    assert all(example_result.result.endpoints["jms:orders"].startswith("real") for example_result in example_results)
    failure_message = harness.get_failure_message(
        MESSAGING, "topic:packed", "topic:lost", settings=artemis_settings, only="carried"
    )
    assert "instead, jms:topic:lost got 2 messages" in failure_message


def test_example_fails_on_unexpected_delivery_delay(harness, artemis_settings):
    failure_message = harness.get_failure_message(
        MESSAGING, "packed", "packed?deliveryDelay=60000", settings=artemis_settings, only="carried"
    )
    assert "it is 60000 ms late" in failure_message


ACCEPTING = """
from: direct:accept
to: {work: "jms:queue:work"}
steps: [{to: {uri: "jms:queue:work", pattern: InOnly}}]
examples: [{name: accepted, given: {body: a}, expect: {work: {body: a}, reply: {body: a}}}]
"""


def test_example_fails_on_request_to_one_way_queue(harness):
    design = build_design_text(ACCEPTING, project=FACTORY)
    assert harness.get_failures(design) == {}
    assert "would time out" in harness.get_failure_message(design, "InOnly", "InOut")
    asking = ACCEPTING.replace(", pattern: InOnly", "").replace("expect:", "replies: {work: {body: a}}, expect:")
    assert harness.get_failures(build_design_text(asking, project=FACTORY)) == {}
