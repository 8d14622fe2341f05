"""JMS on embedded Artemis: redelivery, transactions, selectors, topics and request-reply."""

import pytest

from tests.support.defaults import FLOW_ID, format_route, open_defaults
from tests.support.harness import HarnessFixture, build_design_text
from tests.support.jvm import NEEDS_MAVEN
from tests.support.resilience import assert_all_pass, run_scenarios

pytestmark = NEEDS_MAVEN

ARTEMIS_FACTORY = "org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory"
FACTORY = f"beans: [{{name: factory, type: {ARTEMIS_FACTORY}, properties: {{brokerURL: 'tcp://127.0.0.1:1'}}}}]\n"
SERVICE = "services: [{name: broker, image: 'apache/activemq-artemis:2.44.0'}]\n"
FORWARDING = """
from: SCHEME:queue:in?transacted=true
to: {partner: "http://partner", out: "SCHEME:queue:out"}
steps: [{to: "SCHEME:queue:out"}, {to: "http://partner"}]
examples:
  - name: committed
    given: [{body: a, headers: {X-Size: 3}}, {restart: true}, {bodyBase64: 4uPP0w==}]
    expect: {out: [{body: a, headers: {X-Size: 3}}, {bodyBase64: 4uPP0w==}], partner: {times: 2}}
  - name: rolled back and redelivered
    given: [{body: a}, {body: b}]
    replies: {partner: [{status: 500}, {}]}
    expect: {partner: [{body: a}, {body: a}, {body: b}], out: [{body: a}, {body: b}], error: true}
  - name: redelivery not shown
    given: {body: a}
    replies: {partner: {status: 500}}
    expect: {partner: {body: a}, error: true}
"""


def get_failures(harness, *flows, project=FACTORY, **options):
    return harness.get_failures(build_design_text(*flows, project=project), **options)


def test_transaction_commits_or_rolls_back_its_sends(harness):
    flow = FORWARDING.replace("SCHEME", "jms")
    assert get_failures(harness, flow) == {}
    failures = get_failures(harness, flow, change=("?transacted=true", ""), only="rolled back")
    assert "partner" in failures["rolled back and redelivered"]


@pytest.mark.parametrize("project", [FACTORY, FACTORY + SERVICE], ids=["unlisted", "listed"])
def test_broker_stops_redelivering_after_ten_attempts(harness, project):
    flow = """
    from: jms:queue:in?acknowledgementModeName=CLIENT_ACKNOWLEDGE
    to: {partner: "http://partner"}
    steps: [{to: "http://partner"}]
    examples:
      - {name: ten, given: {}, replies: &no {partner: {status: 500}}, expect: {partner: {times: 10}, error: true}}
      - {name: eleven, given: {body: a}, replies: *no, expect: {partner: {times: 11}, error: true}}
    """
    assert list(get_failures(harness, flow, project=project)) == ["eleven"]


@pytest.mark.extended
def test_fault_scenarios_lose_no_message_of_transacted_source(harness):
    flow = FORWARDING.replace("SCHEME", "jms").replace("//partner", "//partner?responseTimeout=30000")
    design = build_design_text(flow, project=FACTORY)
    assert_all_pass(run_scenarios(harness, design))
    results = run_scenarios(harness, design, change=("?transacted=true", ""))
    assert "FAIL" in {result.status for result in results.values()}


def test_selector_rejects_message(harness):
    flow = """
    from: jms:queue:in?selector=size > 5
    to: {out: "jms:queue:out"}
    steps: [{to: "jms:queue:out"}]
    examples:
      - name: selected
        given: [{body: a, headers: {size: 3}}, {body: b, headers: {size: 7}}, {body: c}]
        expect: {out: {body: b}}
    """
    assert get_failures(harness, flow) == {}
    assert "Invalid filter" in get_failures(harness, flow, change=("size > 5", "size > > 5"))["selected"]


def test_topic_reaches_each_subscriber(harness):
    publisher = """
    id: order-publish
    from: direct:publish
    to: {orders: "jms:topic:orders"}
    calls: [order-bill, order-ship]
    steps: [{to: "jms:topic:orders"}]
    examples:
      - name: both
        given: [{body: a}, {restart: true}, {body: b}]
        expect: {orders: &both [{body: a}, {body: b}], bills: *both, parcels: *both}
    """
    subscriber = """
    id: order-{0}
    from: jms:topic:orders{2}
    to: {{{1}: "jms:queue:{1}"}}
    steps: [{{to: "jms:queue:{1}"}}]
    examples: [{{name: {1}, given: {{body: a}}, expect: {{{1}: {{body: a}}}}}}]
    """
    durable = "?clientId=shop&durableSubscriptionName=shipping"
    flows = (publisher, subscriber.format("bill", "bills", ""), subscriber.format("ship", "parcels", durable))
    assert get_failures(harness, *flows) == {}


REQUESTING = """
from: SCHEME:queue:in
to: {prices: "SCHEME:queue:prices?requestTimeout=60000"}
steps: [{to: "SCHEME:queue:prices?requestTimeout=60000"}]
examples:
  - name: answered
    given: {body: a}
    replies: {prices: {body: "9", headers: {currency: EUR}, delay: 59s}}
    expect: {prices: {body: a, headers: {JMSReplyTo: "@ignore@"}}, reply: {body: "9", headers: {currency: EUR}}}
  - name: too slow
    given: {body: a}
    replies: {prices: {body: "9", delay: 61s}}
    expect: {prices: {body: a}, error: true}
"""


@pytest.mark.extended
def test_route_with_defaults_answers_request_and_sends_to_jms(harness, tmp_path):
    flow = f"""
    id: {FLOW_ID}
    from: jms:queue:in
    to: {{out: "jms:queue:out"}}
    examples: [{{name: answered, given: {{body: a}}, expect: {{out: {{body: a}}, reply: {{body: a}}}}}}]
    """
    defaults = open_defaults(tmp_path, build_design_text(flow, project=FACTORY))
    designed_flow = defaults.design.flows[FLOW_ID]
    route = format_route("jms:queue:in", "to: {uri: 'jms:queue:out', pattern: InOnly}")
    files = {designed_flow.route_file: defaults.patch_route(designed_flow, route)}
    assert get_failures(harness, flow, files=files) == {}
    files = {designed_flow.route_file: route.replace("queue:in", "queue:in?disableReplyTo=true")}
    assert "reply" in get_failures(harness, flow, files=files)["answered"]


def test_request_gets_reply_through_broker(harness):
    flow = REQUESTING.replace("SCHEME", "jms")
    assert get_failures(harness, flow) == {}
    assert "answered" in get_failures(harness, flow, change=("60000", "60000&disableReplyTo=true"), only="answered")


def test_request_to_called_flow_gets_its_reply_or_times_out(harness):
    caller = """
    id: price-ask
    from: direct:ask
    to: {prices: "jms:queue:prices"}
    calls: [price-answer]
    steps: [{to: "jms:queue:prices"}]
    examples:
      - {name: answered, given: {body: a}, expect: {prices: {body: a}, reply: {body: a costs 9}}}
      - {name: unanswered, given: {body: bad}, expect: {prices: {body: bad}, error: true}}
    """
    responder = """
    id: price-answer
    from: jms:queue:prices
    steps: [{validate: {simple: "${body} != 'bad'"}}, {setBody: {simple: "${body} costs 9"}}]
    examples: [{name: priced, given: {body: b}, expect: {reply: {body: b costs 9}}}]
    """
    assert get_failures(harness, caller, responder) == {}


@pytest.mark.extended
@pytest.mark.parametrize(
    ("scheme", "version", "project", "without"),
    [
        ("sjms2", "4.17.0", FACTORY, "netty-http"),
        ("amqp", "4.17.0", "beans: [{name: factory, type: org.apache.qpid.jms.JmsConnectionFactory}]", "netty-http"),
        ("activemq", "4.22.3", FACTORY.replace("artemis.jms.client.", ""), "activemq-client"),
    ],
    ids=["sjms2", "amqp", "activemq"],
)
def test_other_components_use_embedded_broker(tmp_path, scheme, version, project, without):
    extra = [f"org.apache.camel:camel-{scheme}:{version}", "org.messaginghub:pooled-jms:3.2.6"]
    harness = HarnessFixture(tmp_path, version, extra=extra, without=[without])
    try:
        # An sjms producer does not join the consumer's transaction.
        forwarding = FORWARDING.partition("  - name: rolled back")[0] if scheme == "sjms2" else FORWARDING
        for flow in (forwarding, REQUESTING, forwarding.replace("queue:in", "topic:in")):
            assert get_failures(harness, flow.replace("SCHEME", scheme), project=project) == {}
    finally:
        harness.close()


@pytest.mark.extended
def test_component_with_user_name_uses_embedded_broker(tmp_path):
    extra = ["org.apache.camel:camel-activemq:4.22.3", "org.messaginghub:pooled-jms:3.2.6"]
    harness = HarnessFixture(tmp_path, extra=extra, without=["activemq-client"])
    login = 'camel.component.activemq.username: shop, camel.component.activemq.password: "{{env:BROKER_PASSWORD}}"'
    project = FACTORY.replace("artemis.jms.client.", "") + f"properties: {{{login}}}"
    try:
        flow = FORWARDING.partition("  - name: rolled back")[0].replace("SCHEME", "activemq")
        assert get_failures(harness, flow, project=project) == {}
    finally:
        harness.close()
