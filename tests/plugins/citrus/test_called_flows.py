"""Examples that stub a called flow or count its calls, and examples of polled files."""

import json

import pytest

from camel_kit_citrus.resilience.derivation import derive_scenarios
from camel_kit_citrus.resilience.plan import generate_plan
from camel_kit_citrus.test_generator import collect_flow_facts
from camel_kit_design.loader import DesignError, parse_design
from camel_kit_design.planner import find_gaps
from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN
from tests.support.resilience import assert_all_pass, run_scenarios

CALLER = """
id: order-intake
from: direct:intake
calls: [order-price]
steps:
  - filter: {simple: "${body} != 'free'", steps: [{to: {uri: "direct:price"}}]}
  - setBody: {simple: "${body}/${header.currency}"}
examples:
"""
CALLED = """
id: order-price
from: direct:price
to: {audit: "mock:audit", ledger: "file:ledger"}
steps:
  - to: {uri: "mock:audit"}
  - to: {uri: "file:ledger"}
  - setBody: {constant: priced}
examples: [{name: prices, given: {body: a}, expect: {audit: {body: a}, ledger: {body: a}}}]
"""
SINKS = "audit: {body: a}, ledger: {body: a}"
STUBBED = "{name: stubbed, given: {body: a}, replies: {order-price: {body: b}}, expect: {reply: {body: b/}}}"
COUNTED = f"{{name: counted, given: {{body: a}}, expect: {{order-price: {{times: 1}}, {SINKS}}}}}"
POLLS = """
from: direct:shelves
to:
  upper: file:shelves?fileName=upper.txt&noop=true&idempotent=false
  lower: file:shelves?fileName=lower.txt&noop=true&idempotent=false
steps:
  - multicast:
      parallelProcessing: true
      shareUnitOfWork: true
      aggregationStrategy: "#class:org.apache.camel.processor.aggregate.StringAggregationStrategy"
      steps:
        - pipeline:
            steps:
              - poll: {uri: "file:shelves?fileName=upper.txt&noop=true&idempotent=false", timeout: 0}
              - setBody: {simple: "(${bodyAs(String)})"}
        - pipeline:
            steps:
              - poll: {uri: "file:shelves?fileName=lower.txt&noop=true&idempotent=false", timeout: 0}
              - setBody: {simple: "(${bodyAs(String)})"}
examples:
  - name: both files
    given: {body: x}
    replies: {upper: {body: a}, lower: {body: b}}
    expect: {upper: {file: upper.txt}, lower: {file: lower.txt}, reply: {body: (a)(b)}}
  - name: a missing file
    given: {body: x}
    replies: {upper: {body: a}, lower: {}}
    expect: {upper: {file: upper.txt}, lower: {}, reply: {body: (a)()}}
  - name: a read error
    given: {body: x}
    replies: {upper: {body: a}, lower: {error: disk failure}}
    expect: {upper: {}, lower: {}, error: true}
"""


def format_design(*examples, caller=CALLER, called=CALLED):
    return build_design_text(caller + "".join(f"  - {example}\n" for example in examples), called)


class TestOnCamel:
    pytestmark = NEEDS_MAVEN

    def test_replies_stub_a_called_flow(self, harness):
        text = format_design(
            STUBBED,
            "{name: no body, given: {body: a}, replies: {order-price: {headers: {currency: EUR}}},"
            " expect: {order-price: {body: a}, reply: {body: a/EUR}}}",
            "{name: sequence, given: [{body: a}, {body: a}], replies: {order-price: [{body: b}, {body: c}]},"
            " expect: {order-price: {times: 2}, reply: {body: c/}}}",
            "{name: failure, given: {body: a}, replies: {order-price: {error: down}}, expect: {error: true}}",
        )
        assert harness.get_failures(text) == {}

    def test_expect_counts_and_inspects_the_calls_of_a_real_flow(self, harness):
        text = format_design(
            COUNTED,
            "{name: never, given: {body: free}, expect: {order-price: {times: 0}, reply: {body: free/}}}",
            f"{{name: too few, given: {{body: a}}, expect: {{order-price: {{times: 2}}, {SINKS}}}}}",
            f"{{name: too many, given: {{body: a}}, expect: {{order-price: [], {SINKS}}}}}",
            f"{{name: other body, given: {{body: a}}, expect: {{order-price: {{body: b}}, {SINKS}}}}}",
        )
        failures = harness.get_failures(text)
        assert failures.keys() == {"too few", "too many", "other body"}
        assert all("order-price" in message for message in failures.values()), failures

    def test_scenarios_pass_with_stubbed_and_counted_flows(self, harness):
        assert_all_pass(run_scenarios(harness, format_design(STUBBED, COUNTED)))

    def test_parallel_polls_get_a_file_no_file_or_an_error(self, harness):
        assert harness.get_failures(build_design_text(POLLS)) == {}


def test_scenarios_prefer_an_example_without_a_stub_and_ignore_call_counts():
    design = parse_design(format_design(STUBBED, COUNTED, caller=CALLER.replace("direct:intake", "kafka:orders")))
    scenarios = {scenario.name: scenario for scenario in derive_scenarios(design, design.flows["order-intake"])}
    assert scenarios["hostile-text"].examples == ("counted", "stubbed")
    plan = json.loads(generate_plan(design, next(collect_flow_facts(design, ["order-intake"], []))))
    assert [list(example["expected"]) for example in plan["examples"]] == [["reply"], ["audit", "ledger"]]
    assert not plan["dropsInput"]


def test_call_count_is_no_gap():
    assert find_gaps(parse_design(format_design(COUNTED))) == []


def test_named_route_outside_the_design_is_a_gap():
    caller = CALLER.replace("[order-price]", "[order-price, legacy]")
    design = parse_design(format_design(COUNTED.replace("order-price", "legacy"), caller=caller))
    assert [gap.rule for gap in find_gaps(design, known_endpoints=["direct:legacy"])] == ["unknown-call"]


@pytest.mark.parametrize(
    ("sinks", "source", "cause"),
    [("to: {next: 'direct:price'}\n", "direct:price", "the sink `next`"), ("", "kafka:price", "neither `direct` nor")],
)
def test_flow_whose_calls_cannot_be_intercepted_is_rejected(sinks, source, cause):
    caller, called = CALLER.replace("calls:", f"{sinks}calls:"), CALLED.replace("direct:price", source)
    with pytest.raises(DesignError, match=cause):
        parse_design(format_design(STUBBED, caller=caller, called=called))
