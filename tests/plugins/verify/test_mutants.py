from pathlib import Path

import pytest
from ruamel.yaml import YAML

from camel_kit_design.loader import parse_design
from camel_kit_routes.loader import parse_route_text
from camel_kit_verify.mutation.mutants import generate_mutants
from camel_kit_verify.mutation.runner import create_result
from tests.support.designs import format_design_text, format_flow_text
from tests.support.java_routes import format_builder, get_catalog

ROUTE = """\
- route:
    id: parcel-sort
    from:
      uri: direct:sort
      steps:
        - log: {message: "a > b"}
        - filter:
            expression:
              LANGUAGE:
                expression: "CONDITION"
            steps:
              - setBody: {simple: "1 < 2"}
              - to: {uri: "kafka:heavy?key=a"}
"""


def mutate_text(text, sinks=(), name="a.yaml"):
    route_file = parse_route_text(text, get_catalog(), Path(name))
    return list(generate_mutants(route_file, route_file.elements, sinks, get_catalog()))


def list_mutants(kind, condition="${body} > 1", language="simple", sinks=()):
    text = ROUTE.replace("LANGUAGE", language).replace("CONDITION", condition)
    return [mutant for mutant in mutate_text(text, sinks) if mutant.kind == kind]


def get_filter_step(mutant):
    return YAML(typ="safe").load(mutant.text)[0]["route"]["from"]["steps"][1]["filter"]


@pytest.mark.parametrize(
    ("language", "condition", "negated"),
    [
        (
            "simple",
            "${body} >= 1 && ${header.a} == 'x > y'",
            ["${body} < 1 && ${header.a} == 'x > y'", "${body} >= 1 && ${header.a} != 'x > y'"],
        ),
        ("simple", "${body} !contains 'in'", ["${body} contains 'in'"]),
        ("simple", "${header.urgent}", ["${header.urgent} == false"]),
        ("jsonpath", "$[?(@.weight <= 3)]", ["$[?(@.weight > 3)]"]),
        ("xpath", "/a/b = 1", ["not(/a/b = 1)"]),
        ("jq", ".a > 1", ["(.a > 1) | not"]),
    ],
)
def test_generate_mutants_negates_conditions(language, condition, negated):
    mutants = list_mutants("negate-condition", condition, language)
    assert [get_filter_step(mutant)["expression"][language]["expression"] for mutant in mutants] == negated
    assert {mutant.line for mutant in mutants} == {10}


def test_generate_mutants_moves_boundary_only_in_condition():
    assert [mutant.change for mutant in list_mutants("move-boundary")] == ["${body} > 1 -> ${body} >= 1"]


def test_generate_mutants_increments_redelivery_count():
    (mutant,) = mutate_text("- errorHandler: {defaultErrorHandler: {redeliveryPolicy: {maximumRedeliveries: 2}}}", ())
    assert "maximumRedeliveries: 3" in mutant.text


def test_generate_mutants_drops_each_step_except_log():
    mutants = list_mutants("drop-step")
    assert [mutant.line for mutant in mutants] == [7, 12, 13]
    assert get_filter_step(mutants[1])["steps"] == [
        {"removeProperty": {"name": "dropped"}},
        {"to": {"uri": "kafka:heavy?key=a"}},
    ]


def test_generate_mutants_names_subject_of_dropped_step():
    steps = "{setHeader: {name: kind, constant: a}}, {removeHeaders: {pattern: X-*}}, {bean: {ref: b, method: parse}}"
    mutants = mutate_text(f"- from: {{uri: 'direct:a', steps: [{steps}, {{stop: {{}}}}]}}", ())
    assert [mutant.change.removesuffix(" is dropped") for mutant in mutants] == [
        "setHeader kind",
        "removeHeaders X-*",
        "bean parse",
        "stop",
    ]


def test_generate_mutants_swaps_sink_for_static_one():
    (mutant,) = list_mutants("swap-sink", sinks=["kafka:heavy", "http://host/*", "kafka:light"])
    assert get_filter_step(mutant)["steps"][1] == {"to": {"uri": "kafka:light"}}
    assert not list_mutants("swap-sink", sinks=["kafka:heavy"])


def test_generate_mutants_edits_compact_yaml_step():
    text = "- from:\n    uri: direct:a\n    steps:\n      - to: mock:a\n      - to: mock:a\n      - stop: {}\n"
    steps = [YAML(typ="safe").load(mutant.text)[0]["from"]["steps"] for mutant in mutate_text(text)]
    assert [[next(iter(step)) for step in items] for items in steps] == [
        ["removeProperty", "to", "stop"],
        ["to", "removeProperty", "stop"],
        ["to", "to", "removeProperty"],
    ]


def test_generate_mutants_never_swaps_sink_for_log_step():
    assert not list_mutants("swap-sink", sinks=["kafka:heavy", "log:step:parcel-sort"])


XML_ROUTE = """\
<c:routes xmlns:c="http://camel.apache.org/schema/spring"><!-- zoë -->
  <c:onException><c:exception>a.B</c:exception><c:redeliveryPolicy maximumRedeliveries = '2'/></c:onException>
  <c:route><c:from uri="direct:a"/>
    <c:filter><c:simple id="a>b"><![CDATA[${body} > 1]]></c:simple><c:to uri="mock:a"/></c:filter>
  </c:route>
</c:routes>
"""


def test_generate_mutants_edits_xml():
    mutants = mutate_text(XML_ROUTE, ["mock:b?a=1&b=2"], "a.xml")
    predicate, step = "<![CDATA[${body} > 1]]>", '<c:to uri="mock:a"/>'
    dropped = '<c:removeProperty name="dropped"/>'
    assert [mutant.text for mutant in mutants] == [
        XML_ROUTE.replace("'2'", '"3"'),
        XML_ROUTE[: XML_ROUTE.index("<c:filter>")] + dropped + XML_ROUTE.partition("</c:filter>")[2],
        XML_ROUTE.replace(predicate, "${body} &lt;= 1"),
        XML_ROUTE.replace(predicate, "${body} &gt;= 1"),
        XML_ROUTE.replace(step, dropped),
        XML_ROUTE.replace(step, '<c:to uri="mock:b?a=1&amp;b=2"/>'),
    ]


@pytest.mark.parametrize(
    ("code", "replacement"),
    [
        ('simple("${body} > " + LIMIT)', 'simple("${body} <= 3")'),
        (
            'header("n").isGreaterThan(LIMIT)',
            '(org.apache.camel.Predicate) org.apache.camel.builder.Builder.simple("${header.n} <= 3")',
        ),
        ("e -> true", "org.apache.camel.builder.PredicateBuilder.not((org.apache.camel.Predicate) (e -> true))"),
    ],
)
def test_generate_mutants_negates_java_predicate(code, replacement):
    text = format_builder('from("direct:zoë").filter(CODE).log("a");', "static final int LIMIT = 3;")
    mutants = mutate_text(text.replace("CODE", code), name="Routes.java")
    assert [mutant.text for mutant in mutants if mutant.kind == "negate-condition"] == [
        text.replace("CODE", replacement)
    ]


def test_generate_mutants_drops_java_processor_with_its_clause():
    step = ".process().body(String.class, System.out::println)"
    text = format_builder(f'from("direct:a"){step}.log("a");')

    (mutant,) = mutate_text(text, name="Routes.java")

    assert mutant.text == text.replace(step, '.removeProperty("dropped")')


def test_generate_mutants_drops_java_block_with_its_end_and_keeps_line_numbers():
    block = '.split(body())\n.streaming().log("a")\n.end()'
    text = format_builder(f'from("direct:a"){block}.log("b");')
    (mutant,) = mutate_text(text, name="Routes.java")
    assert mutant.text == text.replace(block, '.removeProperty("dropped")\n\n')


@pytest.mark.parametrize(
    ("statements", "members"),
    [
        ('add(from("direct:a")); add(from("direct:b"));', 'void add(RouteDefinition r) { r.to("mock:shared"); }'),
        ('var c = from("direct:a").choice(); c.when().body().log("a");', ""),
        ('SplitDefinition s = from("direct:a").split(body()).log("a");', ""),
        ('Library.decorate(from("direct:a"));', ""),
    ],
)
def test_generate_mutants_skips_java_step_that_cannot_be_dropped_alone(statements, members):
    mutants = mutate_text(format_builder(statements, members), name="Routes.java")
    assert [mutant.change for mutant in mutants if mutant.kind == "drop-step"] == []


def test_change_of_mutant_shows_no_secret_of_route():
    text = "- from: {uri: 'direct:a', steps: [to: 'ftp://joe:Zx81kq02Lm@host/in', to: 'ftp:host?password=Zx81kq02Lm']}"
    changes = [mutant.change for mutant in mutate_text(text, ["mock:other"])]
    assert len(changes) == 4
    assert "Zx81kq02Lm" not in "".join(changes)


@pytest.mark.parametrize(
    ("exceptions", "on_error", "is_expected"),
    [
        ("a.InvalidParcel", "{retries: 1}", True),
        ("java.lang.IllegalArgumentException", "{retries: 1}", True),
        ("java.io.IOException", "{retries: 1}", False),
        ("a.InvalidParcel, java.io.IOException", "{retries: 1}", False),
        ("java.lang.Throwable", "[{exception: java.io.IOException, retries: unlimited}]", True),
        ("java.lang.Throwable", "{retries: 1}", False),
    ],
)
def test_retry_that_no_input_shows_is_likely_equivalent(exceptions, on_error, is_expected):
    extra_keys = f"files: [src/main/java/a/InvalidParcel.java]\nonError: {on_error}\n"
    flow = parse_design(format_design_text(format_flow_text("a", extra_keys=extra_keys))).flows["a"]
    handler = f"exception: [{exceptions}], redeliveryPolicy: {{maximumRedeliveries: 0}}"
    [mutant] = mutate_text(f"- onException: {{{handler}}}\n")
    assert create_result(flow, mutant).is_likely_equivalent is is_expected


@pytest.mark.parametrize(("options", "is_expected"), [("?disableReplyTo=true", True), ("", False)])
def test_dropped_in_only_is_likely_equivalent_if_the_source_ignores_reply_to(options, is_expected):
    flow = parse_design(format_design_text(format_flow_text("a"))).flows["a"]
    steps = "[{setExchangePattern: {pattern: InOnly}}, {log: a}]"
    [mutant] = mutate_text(f"- route: {{id: a, from: {{uri: 'jms:in{options}', steps: {steps}}}}}\n")
    assert create_result(flow, mutant).is_likely_equivalent is is_expected
