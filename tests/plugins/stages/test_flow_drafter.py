"""The flows and the inputs that code derives from existing routes."""

import json

import pytest

from camel_kit_core.api import create_context
from camel_kit_design.loader import parse_design
from camel_kit_stages.recording.flow_drafter import DesignDraft
from camel_kit_stages.recording.inputs import InputGenerator
from camel_kit_stages.recording.project_routes import ProjectRoutes
from camel_kit_verify.recording.observation import Observation
from tests.support import run_cli
from tests.support.existing_projects import copy_project

FILES = {
    "src/main/resources/application.properties": "in.uri=kafka:orders?groupId=private-group\nlimit=100\nvip.tier=gold\n"
    "admin.password=0pen-Sesame\n",
    "src/main/resources/camel/shop.xml": """\
<routes xmlns="http://camel.apache.org/schema/xml-io">
  <route id="Order intake">
    <from uri="{{in.uri}}"/>
    <setHeader name="total"><simple>${body[amount]}</simple></setHeader>
    <filter>
      <simple>${header.total} &gt; {{limit}}</simple>
      <toD uri="https://bob:hunter2secret@stock.example/items/${header.sku}?apiKey=k3y-value"/>
    </filter>
    <to uri="direct:archive"/>
  </route>
  <route id="archive">
    <from uri="direct:archive"/>
    <to uri="sftp://carol:s3cr3t-pw@files.example/in?password=0ther-pw&amp;fileName=a.txt"/>
  </route>
  <route id="lottery">
    <from uri="timer:lottery"/>
    <setHeader name="number"><simple>${random(0, 10)}</simple></setHeader>
    <filter>
      <simple>${header.number} &gt; 2</simple>
      <to uri="bean:prizes?method=select"/>
      <to uri="bean:mailer?method=send"/>
    </filter>
  </route>
</routes>
""",
    "src/main/java/com/acme/orders/Computed.java": """\
package com.acme.orders;

public class Computed extends org.apache.camel.builder.RouteBuilder {
    public void configure() {
        from(System.getenv("SOURCE")).routeId("computed").to("mock:computed");
        rest("/items").get("/{sku}").to("direct:item");
        onException(IllegalStateException.class).to("mock:dead");
        from("direct:flags").routeId("flags")
                .filter(header("urgent")).filter(simple("${header.tier} == '{{vip.tier}}' || ${header.note} != null"))
                .filter(simple("${header.code} == '{{admin.password}}'"))
                .to("mock:flagged");
        from("direct:item").routeId("item").setBody(header("sku"));
    }
}
""",
}


@pytest.fixture
def draft(tmp_path):
    root = copy_project("main-java", tmp_path, FILES)
    return DesignDraft("", ProjectRoutes(root, create_context(root)), "shop")


def add_flows(draft, *names):
    return draft.add_flows(route for route in draft.project_routes.routes if route.name in names)


def list_seeds(draft, flow_id, samples=frozendict()):
    generator = InputGenerator(flow_id, draft.routes[flow_id], draft.project_routes)
    return generator, [seed.example for seed in generator.generate_seeds(samples)]


def test_drafted_flows_have_no_option_or_password(draft):
    causes = add_flows(draft, "Order intake", "archive", "computed")
    for flow_id in draft.flows:
        draft.add_examples(flow_id, list_seeds(draft, flow_id)[1])

    flows = parse_design(draft.format_text()).flows

    assert causes == {"computed": "code computes the URI of its source"}
    assert {flow.id: (flow.source, [*flow.sinks.values()], flow.calls) for flow in flows.values()} == {
        "order-intake": ("kafka:orders", ["https://stock.example/items/*"], ("archive",)),
        "archive": ("direct:archive", ["sftp:carol@files.example/in"], ()),
    }


def test_caller_takes_over_sinks_of_callee_that_gets_no_example(draft):
    add_flows(draft, "Order intake", "archive")
    callee_sinks = draft.flows["archive"].sinks
    draft.add_examples("order-intake", list_seeds(draft, "order-intake")[1])

    assert draft.remove_empty_flows() == ["archive"]

    assert draft.flows["order-intake"].calls == ()
    assert callee_sinks.items() < draft.flows["order-intake"].sinks.items()


@pytest.mark.parametrize(("tokens", "expected"), [([";"], "one;two"), ([r"\n", ","], "one,two\nthree,four")])
def test_default_body_has_two_parts_for_each_splitter(tmp_path, tokens, expected):
    splitters = "".join(f'<split><tokenize token="{token}"/>' for token in tokens)
    route = f'<route id="parts"><from uri="direct:parts"/>{splitters}<to uri="mock:part"/>{"</split>" * len(tokens)}'
    routes = f'<routes xmlns="http://camel.apache.org/schema/xml-io">{route}</route></routes>'
    root = copy_project("main-java", tmp_path, {"src/main/resources/camel/parts.xml": routes})
    draft = DesignDraft("", ProjectRoutes(root, create_context(root)), "shop")
    add_flows(draft, "parts")

    _, (seed, *_) = list_seeds(draft, "parts")

    assert seed.given[0].body.text == expected


def test_variations_set_compared_member_on_both_sides_of_its_limit(draft):
    add_flows(draft, "Order intake")
    generator, (sample, *_) = list_seeds(draft, "order-intake", {"a.json": b'{"order": {"amount": 5}}'})

    variations = list(generator.generate_variations(sample, Observation(), {}))

    assert sample.given[0].headers == {"sku": "1"}
    assert {
        json.loads(item.example.given[0].body.text)["order"]["amount"]: bool(item.boundary) for item in variations
    } == {100: True, 101: False, 99: False}


def test_variations_set_tested_headers_and_throw_handled_exceptions(draft):
    add_flows(draft, "flags")
    generator, (seed, *_) = list_seeds(draft, "flags")

    variations = generator.generate_variations(seed, Observation(messages={"out": ()}), {"out": "mock:flagged"})

    assert [item.example.name.removeprefix(f"{seed.name}, ") for item in variations] == [
        *("urgent true", "urgent false", "tier gold", "tier other", "note 1"),
        *("out fails", "out throws IllegalStateException"),
    ]


def test_variations_set_random_value_around_limit_and_at_ends_of_range(draft):
    add_flows(draft, "lottery")
    generator, (seed,) = list_seeds(draft, "lottery")

    variations = generator.generate_variations(seed, Observation(), {})

    assert seed.random_value == 5
    assert {item.example.random_value: bool(item.boundary) for item in variations} == {2: True} | dict.fromkeys(
        (3, 1, 0, 9), False
    )


def test_only_bean_endpoint_that_ends_branch_is_sink(draft):
    add_flows(draft, "lottery")

    assert draft.flows["lottery"].sinks == {"bean-mailer": "bean:mailer"}


def test_route_behind_rest_operation_gets_its_request(draft):
    add_flows(draft, "item")

    (seed,) = list_seeds(draft, "item", {"a.txt": b"unused"})[1]

    assert (seed.given[0].method, seed.given[0].path, seed.given[0].headers) == ("GET", "/items/1", {})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["order-intak"], "the project has no route order-intak; write order-intake"),
        (["--sample", "missing.json"], "--sample missing.json is not a file"),
        (["--sample", "large.txt"], "--sample large.txt is over the limit of 100,000 bytes"),
        (["--sample", ".env"], "--sample .env holds secrets"),
    ],
)
def test_adopt_refuses_bad_argument_before_run_exists(tmp_path, arguments, message):
    root = copy_project("main-java", tmp_path, {"large.txt": "x" * 100_001, ".env": "A=b"})

    result = run_cli("adopt", *arguments, cwd=root)

    assert result.returncode == 1
    assert message in result.stderr
    assert not list(root.glob(".camel-kit/runs/*/state.json"))


@pytest.mark.parametrize(("attribute", "step_sinks"), [("", []), ('routeConfigurationId="errors"', ["log:step:tick"])])
def test_route_with_configuration_records_log_steps_of_its_error_handler(tmp_path, attribute, step_sinks):
    route = f'<routes><route id="tick" {attribute}><from uri="timer:tick"/><to uri="log:out"/></route></routes>'
    root = copy_project("main-java", tmp_path, {"src/main/resources/camel/tick.xml": route})
    project_routes = ProjectRoutes(root, create_context(root))

    (route,) = (route for route in project_routes.routes if route.name == "tick")

    assert project_routes.list_sink_uris(route) == ["log:out", *step_sinks]


def test_flow_calls_route_that_only_a_run_revealed(draft):
    add_flows(draft, "item", "archive", "flags")
    for flow_id in ("item", "archive"):
        draft.add_examples(flow_id, list_seeds(draft, flow_id)[1])

    draft.add_observed_calls("item", set(draft.routes.values()))

    assert draft.remove_empty_flows() == ["flags"]
    assert parse_design(draft.format_text()).flows["item"].calls == ("archive",)
