"""Each JMS client and component is pointed at the test's broker, or refused."""

import pytest

from tests.support import servers
from tests.support.harness import HarnessFixture, build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

RELAY = """
from: SCHEME:queue:in
to: {out: "SCHEME:queue:out"}
steps: [{to: {uri: "SCHEME:queue:out"}}]
examples: [{name: relayed, given: {body: a, headers: {size: 3}}, expect: {out: {body: a, headers: {size: 3}}}}]
"""
CLASSIC_SERVICE = "services: [{name: broker, image: 'apache/activemq-classic:6.1.7'}]\n"
CLASSIC_FACTORY = """
beans:
  - {name: factory, type: org.apache.activemq.ActiveMQConnectionFactory, properties: {brokerURL: "tcp://127.0.0.1:1"}}
"""


def assert_relays_on_broker(harness, scheme, project, broker_url):
    example_result = harness.run_examples(
        build_design_text(RELAY.replace("SCHEME", scheme), project=project), settings=[f"broker.url={broker_url}"]
    )
    assert example_result["relayed"].status == "PASS", example_result["relayed"]
    assert example_result["relayed"].result.endpoints[f"{scheme}:out"].startswith("real")


@pytest.fixture(scope="module")
def classic_url(tmp_path_factory):
    with servers.start_activemq_classic(tmp_path_factory.mktemp("classic")) as url:
        yield url


def test_jms_relays_on_activemq_classic(harness, classic_url):
    assert_relays_on_broker(harness, "jms", CLASSIC_SERVICE + CLASSIC_FACTORY, classic_url)


def test_jms_source_replies_on_activemq_classic(harness, classic_url):
    flow = """
    from: jms:queue:in
    steps: [{setBody: {constant: pong}}]
    examples: [{name: replies, given: {body: ping}, expect: {reply: {body: pong}}}]
    """
    design = build_design_text(flow, project=CLASSIC_SERVICE + CLASSIC_FACTORY)
    assert harness.get_failures(design, settings=[f"broker.url={classic_url}"]) == {}


def test_jms_source_is_delivered_once_with_default_client_acknowledgement(harness, classic_url):
    flow = """
    from: jms:queue:in
    to: {out: "http://partner"}
    examples: [{name: fails, given: {body: a}, replies: {out: {status: 500}}, expect: {out: {body: a}, error: true}}]
    """
    route = "- from: {uri: 'jms:queue:in?acknowledgementModeName=CLIENT_ACKNOWLEDGE', steps: [{to: 'http://partner'}]}"
    design = build_design_text(flow, project=CLASSIC_SERVICE + CLASSIC_FACTORY)
    files = {"src/main/resources/camel/trial-run.camel.yaml": route}
    assert harness.get_failures(design, files=files, settings=[f"broker.url={classic_url}"]) == {}


def test_connection_factory_without_url_setter_is_refused(harness, classic_url):
    factory = "beans: [{name: factory, type: org.springframework.jms.connection.SingleConnectionFactory}]"
    design = build_design_text(RELAY.replace("SCHEME", "jms"), project=CLASSIC_SERVICE + factory)
    example_result = harness.run_examples(design, settings=[f"broker.url={classic_url}"])["relayed"]
    assert example_result.status == "SKIPPED"
    assert "SingleConnectionFactory cannot be pointed at the test's broker" in example_result.criterion.actual


@pytest.mark.extended
def test_sjms_components_relay_on_the_test_broker(tmp_path, classic_url):
    harness = HarnessFixture(
        tmp_path,
        "4.17.0",
        extra=["org.apache.camel:camel-sjms2:4.17.0"],
        without=["artemis-jakarta-client", "netty-http"],
    )
    try:
        for scheme in ("sjms", "sjms2"):
            assert_relays_on_broker(harness, scheme, CLASSIC_SERVICE + CLASSIC_FACTORY, classic_url)
    finally:
        harness.close()


@pytest.mark.extended
def test_activemq_component_with_default_url_relays_on_the_test_broker(tmp_path, classic_url):
    harness = HarnessFixture(tmp_path, extra=["org.apache.camel:camel-activemq:4.22.3"], without=["activemq-client"])
    try:
        project = CLASSIC_SERVICE + "properties: {camel.component.activemq.usePooledConnection: false}"
        assert_relays_on_broker(harness, "activemq", project, classic_url)
    finally:
        harness.close()
