"""The two example designs pass, and each fault injected into the orders routes gives a descriptive finding."""

import pytest

from camel_kit_citrus.coverage import list_unreached_steps
from camel_kit_citrus.results import merge_endpoints
from tests.support import EXAMPLES
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

# The routes below get no generated defaults, and the HTTP client would repeat a call that gets 503.
ORDERS = (
    (EXAMPLES / "orders" / "design-spec.md")
    .read_text(encoding="utf-8")
    .replace("\nproperties:\n", "\nproperties:\n  camel.component.http.automatic-retries-disabled: true\n", 1)
)
ROUTES = {
    "src/main/resources/camel/order-intake.camel.yaml": """
- route:
    id: order-intake
    from:
      uri: kafka:{{topic.orders}}
      steps:
        - setVariable: {name: order, simple: "${body}"}
        - unmarshal: {json: {}}
        - choice:
            when:
              - simple: "${body[id]} == null || ${body[amount]} <= 0.0"
                steps:
                  - setHeader: {name: reject-reason, constant: invalid}
                  - setBody: {variable: order}
                  - to: kafka:{{topic.rejected}}
            otherwise:
              steps:
                - setBody: {variable: order}
                - to: direct:order-routing
""",
    "src/main/resources/camel/order-routing.camel.yaml": """
- route:
    id: order-routing
    errorHandler:
      deadLetterChannel:
        deadLetterUri: kafka:{{topic.dead}}
        useOriginalMessage: true
        redeliveryPolicy: {maximumRedeliveries: 2, redeliveryDelay: 10m}
    from:
      uri: direct:order-routing
      steps:
        - setVariable: {name: text, simple: "${body}"}
        - unmarshal: {json: {}}
        - setVariable: {name: order, simple: "${body}"}
        - toD: "http://{{customers.host}}/customers/${variable.order[customer]}?httpMethod=GET"
        - unmarshal: {json: {}}
        - setHeader: {name: customer-tier, simple: "${body[tier]}"}
        - setBody: {variable: text}
        - choice:
            when:
              - simple: "${header.customer-tier} == 'gold' || ${variable.order[amount]} >= 1000.0"
                steps:
                  - to: kafka:{{topic.priority}}
            otherwise:
              steps:
                - to: kafka:{{topic.standard}}
""",
}
PRIORITY = "- to: kafka:{{topic.priority}}"
INDENT = "\n" + " " * 18
OVERRIDE = "- setHeader: {name: CamelKafkaOverrideTopic, constant: x}" + INDENT + PRIORITY
LATE = """- wireTap: {uri: "seda:late"}
            otherwise:
              steps:
                - to: kafka:{{topic.standard}}
- from:
    uri: seda:late
    steps:
      - threads: {}
      - delay: {constant: 3600000}
      - to: kafka:{{topic.priority}}
"""
END = ROUTES["src/main/resources/camel/order-routing.camel.yaml"].partition(PRIORITY)[2]
HOLD = (
    "- aggregate: {correlationExpression: {constant: x}, completionSize: 2, steps: [{to: 'kafka:{{topic.priority}}'}],"
    " aggregationStrategy: '#class:org.apache.camel.processor.aggregate.UseLatestAggregationStrategy'}"
)


def test_alerts_examples_pass(harness):
    assert harness.get_failures((EXAMPLES / "alerts" / "design-spec.md").read_text(encoding="utf-8")) == {}


def test_orders_examples_pass_with_full_coverage(harness):
    example_results = harness.run_examples(ORDERS, files=ROUTES)
    assert [str(example_result) for example_result in example_results.values() if example_result.status != "PASS"] == []
    results = [example_result.result for example_result in example_results.values()]
    assert list_unreached_steps(results) == []
    endpoints = merge_endpoints(results)
    assert endpoints["kafka:orders-dead"].startswith("real: on a Kafka broker")
    assert endpoints["http://localhost:8081"].startswith("real")
    assert example_results["service stays down"].criterion.actual.startswith(
        "customers: 3 x GET /customers/c7; dead: {"
    )


def test_coverage_lists_unreached_step(harness):
    example_results = harness.run_examples(ORDERS, files=ROUTES, only="gold")
    [step] = list_unreached_steps([example_result.result for example_result in example_results.values()])
    assert str(step) == "src/main/resources/camel/order-routing.camel.yaml:26 to kafka:{{topic.standard}}"


@pytest.mark.parametrize(
    ("example", "before", "after", "expected_text"),
    [
        ("exactly", ">= 1000.0", "> 1000.0", "priority has 0 messages instead of 1; instead, standard got 1 message"),
        ("gold", "topic.priority", "topic.rejected", "instead, kafka:orders-rejected got 1 message"),
        ("gold", PRIORITY, PRIORITY + INDENT + PRIORITY, "priority has 2 messages instead of 1"),
        ("gold", END, INDENT + LATE, "priority has 2 messages instead of 1"),
        ("gold", PRIORITY, "- delay: {constant: 5000}" + INDENT + PRIORITY, "it is 5000 ms late"),
        ("gold", PRIORITY, "- delay: {constant: 9, asyncDelayed: false}" + INDENT + PRIORITY, "it is 9 ms late"),
        ("gold", PRIORITY, "- setHeader: {name: kafka.OVERRIDE_TOPIC, constant: x}" + INDENT + OVERRIDE, "kafka:x got"),
        ("gold", PRIORITY, PRIORITY + INDENT + "- throwException: {exceptionType: java.lang.Exception}", "dead has 1"),
        ("gold", PRIORITY, PRIORITY + INDENT + "- wireTap: {uri: 'ftp://audit/in'}", "ftp:audit/in has 1 message"),
        ("gold", PRIORITY, PRIORITY + INDENT + "- wireTap: {uri: 'seda:nobody'}", "seda:nobody has 1 message"),
        ("gold", PRIORITY, PRIORITY + INDENT + "- wireTap: {uri: 'direct:nobody'}", "direct:nobody has 3 messages"),
        ("gold", PRIORITY, PRIORITY + INDENT + "- to: https://spy.example/x", "https://spy.example/x has 1 message"),
        ("missing id", "name: reject-reason", "name: reason", "header reject-reason is missing, not 'invalid'"),
        (
            "smallest",
            "- to: direct:order-routing",
            "- setHeader: {name: Reject-Reason, constant: none}\n                - to: direct:order-routing",
            "header reject-reason is 'none', but must be absent",
        ),
        ("gold", "- setBody: {variable: text}", "- setBody: {variable: order}", "it is not JSON"),
        ("gold", "- setBody: {variable: text}", "- marshal: {json: {}}", "$.tier is not expected"),
        ("gold", "httpMethod=GET", "httpMethod=HEAD", "the method is 'HEAD', not 'GET'"),
        ("gold", "/customers/$", "/clients/$", "the path is '/clients/c1', not '/customers/c1'"),
        ("gold", "?httpMethod", "?debug=1&httpMethod", "the path is '/customers/c1?debug=1'"),
        ("gold", "http://{{", "https://{{", "instead, https://localhost:8081/customers/c1 got 1 message"),
        ("stays down", "maximumRedeliveries: 2", "maximumRedeliveries: 1", "customers has 2 messages instead of 3"),
        ("stays down", "maximumRedeliveries: 2", "maximumRedeliveries: 3", "customers has 4 messages instead of 3"),
        ("stays down", "maximumRedeliveries: 2", "maximumRedeliveries: -1", "The route does not end"),
        ("stays down", "kafka:{{topic.dead}}", "log:dead", "The last failure at order-routing:15 toD"),
        ("stays down", "useOriginalMessage: true", "useOriginalMessage: false", "dead, message 1: the body differs"),
        ("gold", PRIORITY, HOLD, "still held at order-routing:23"),
        (
            "gold",
            PRIORITY,
            PRIORITY + INDENT + HOLD.replace("Size: 2", "Timeout: 2000"),
            "priority has 2 messages instead of 1, once an aggregator's time is up",
        ),
        ("missing id", "id: order-intake", "id: order-intake\n    autoStartup: false", "order-intake is not running"),
        ("gold", PRIORITY, "- toD: kafka:${header.customer-tier}", "instead, kafka:gold got 1 message"),
        ("missing id", "kafka:{{topic.orders}}", "kafka:{{topic.dead}}", "No route consumes from kafka:orders"),
        ("missing id", "constant: invalid", "simple: '${body.nope}'", "a failure reached the source"),
        ("gold", PRIORITY, "- to: kafka:{{topic.priority}}?acks=1&nope=1", "The application did not start"),
        ("gold", PRIORITY, "- loop: {doWhile: true, constant: true, steps: [{setBody: {constant: x}}]}", "not end"),
    ],
    ids=lambda value: value[:24],
)
def test_injected_fault_fails_example(harness, example, before, after, expected_text):
    [example_result] = harness.run_examples(ORDERS, files=ROUTES, change=(before, after), only=example).values()
    [finding] = example_result.findings
    assert expected_text in finding.message
    assert example in finding.criterion
    assert finding.expected
    assert finding.actual
    assert finding.actual != finding.expected
    assert not example_result.result.is_stuck


def test_finding_has_trace_and_location(harness):
    [example_result] = harness.run_examples(
        ORDERS, files=ROUTES, change=(">= 1000.0", "> 1000.0"), only="exactly"
    ).values()
    [finding] = example_result.findings
    assert finding.trace[-2:] == ("order-routing:19 choice", "order-routing:26 to kafka:{{topic.standard}}")
    assert (finding.file, finding.line) == ("src/main/resources/camel/order-routing.camel.yaml", 26)
    assert 'priority: nothing; standard: {"id":"A-5","customer":"c7","amount":1000}' in finding.actual


def test_disabled_example_is_skipped(harness):
    criterion = "order-routing/gold customer takes priority"
    [example_result] = harness.run_examples(ORDERS, files=ROUTES, disabled=[criterion], only="gold").values()
    assert (example_result.status, example_result.criterion.actual) == ("SKIPPED", "the test is disabled")


def test_harness_loads_only_reachable_flows(harness):
    broken = ROUTES | {"src/main/resources/camel/order-intake.camel.yaml": "- route: {nonsense: 1}"}
    assert harness.get_failures(ORDERS, files=broken, only="gold") == {}
    started = harness.call_harness(harness.write_project(ORDERS, files=broken)[1])
    assert (started.status, started.phase) == ("FAIL", "startup")
    assert harness.call_harness(harness.write_project(ORDERS, files=ROUTES)[1]).status == "PASS"


def test_harness_loads_user_route_file_without_firing_its_timer(harness):
    user_route = "- from: {uri: 'timer:tick?delay=1&period=1', steps: [{to: 'kafka:ticks'}]}"
    [example_result] = harness.run_examples(
        ORDERS, files=ROUTES | {"src/main/resources/camel/user.yaml": user_route}, only="gold"
    ).values()
    assert example_result.status == "PASS"
    assert "kafka:ticks" in example_result.result.endpoints
