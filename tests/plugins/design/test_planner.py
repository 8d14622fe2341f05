"""A design's gaps and waves, and merging designs."""

import pytest

from camel_kit_design.loader import parse_design
from camel_kit_design.planner import compute_waves, find_gaps
from camel_kit_design.revision.merger import merge_designs
from tests.support import EXAMPLES
from tests.support.designs import FLOW, PROJECT, format_design_text, format_flow_text


def list_gaps(*flows, project=PROJECT, **known):
    return [
        (gap.rule, gap.flow, gap.fix)
        for gap in find_gaps(parse_design(format_design_text(*flows, project=project)), **known)
    ]


@pytest.mark.parametrize("name", ["orders", "alerts"])
def test_find_gaps_accepts_documented_examples(name):
    assert find_gaps(parse_design((EXAMPLES / name / "design-spec.md").read_text(encoding="utf-8"))) == []


def test_find_gaps_reports_unreached_sink():
    flow = FLOW.replace("to:\n", "to:\n  dead: kafka:dead\n") + "      dead: []\n"
    assert list_gaps(flow) == [("unreached-sink", "order-intake", "add an example that expects a message at `dead`")]


def test_find_gaps_counts_rows_as_reaching_sql_sink():
    flow = FLOW.replace("to:\n", "to:\n  db: sql:delete from t\n")
    assert len(list_gaps(flow)) == 1
    assert list_gaps(f"{flow}    database: {{after: {{t: []}}}}\n") == []


def test_find_gaps_reports_undefined_placeholder():
    flow = format_flow_text("a", source="kafka:{{topic.inn}}", to="kafka:{{env:OUT}}-{{suffix:x}}?key={{?key}}")
    assert list_gaps(flow) == [
        ("undefined-placeholder", "a", "add `topic.inn` to the project's `properties`, or write `topic.in`")
    ]
    assert list_gaps(flow, known_properties={"topic.inn"}) == []


def test_find_gaps_reports_unknown_call():
    flow = format_flow_text("a", extra_keys="calls: [audit]\n")
    assert list_gaps(flow) == [("unknown-call", "a", "add a flow with the id `audit`")]
    assert list_gaps(flow, known_endpoints={"direct://audit?block=false"}) == []


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ({"a": "b, c", "b": "c", "c": "", "d": "unknown"}, [["c", "d"], ["b"], ["a"]]),
        ({"a": "b", "b": "c", "c": "b, d", "d": "d"}, [["d"], ["b", "c"], ["a"]]),
    ],
)
def test_compute_waves_orders_by_calls_and_groups_cycles(calls, expected):
    flows = [format_flow_text(flow_id, extra_keys=f"calls: [{called}]\n") for flow_id, called in calls.items()]
    assert compute_waves(parse_design(format_design_text(*flows))) == expected


EARLIER = format_design_text(
    format_flow_text("a"), format_flow_text("b"), project=f"{PROJECT}  limit: 1.50\ndependencies: [x:y:1, x:z:1]\n"
)


def test_merge_retains_earlier_flows_and_their_definitions():
    later = format_design_text(
        format_flow_text("c"),
        format_flow_text("b", to="kafka:new"),
        project="name: other\nproperties: {topic.in: new}\ndependencies: x:y:2\n",
    )
    merged = parse_design(merge_designs(EARLIER, later, retained_flows={"a", "b"}))
    assert (merged.name, list(merged.flows)) == ("shop", ["a", "b", "c"])
    assert merged.flows["a"].digest == parse_design(EARLIER).flows["a"].digest
    assert merged.sinks["b-out"] == "kafka:new"
    assert merged.properties == {"topic.in": "new", "limit": "1.50"}
    assert merged.dependencies == ("x:y:2", "x:z:1")


def test_merge_accepts_revision_of_one_section():
    section = parse_design(EARLIER).flows["b"].section.replace("kafka:out", "kafka:new")
    merged = merge_designs(EARLIER, f"# Changes\n\n{section}")
    assert merged == EARLIER.replace("b-out: kafka:out", "b-out: kafka:new")


def test_merge_removes_dependency_that_revision_omits():
    merged = parse_design(merge_designs(EARLIER, "```yaml project\nname: shop\ndependencies: [x:z:1]\n```\n"))
    assert (list(merged.flows), merged.dependencies, merged.properties["limit"]) == (["a", "b"], ("x:z:1",), "1.50")


def test_merge_retains_earlier_tables():
    earlier, later = (
        format_design_text(format_flow_text(flow_id), project=f"{PROJECT}database:\n  schema: {schema}\n")
        for flow_id, schema in {
            "a": "CREATE TABLE a (x INT); CREATE TABLE b (x INT);",
            "b": "create table B (y INT)",
        }.items()
    )
    assert (
        parse_design(merge_designs(earlier, later, retained_flows={"a"})).schema
        == "CREATE TABLE a (x INT);\ncreate table B (y INT)"
    )


def test_merge_drops_flows_that_are_not_retained():
    assert list(
        parse_design(merge_designs(EARLIER, format_design_text(format_flow_text("c")), retained_flows={"b"})).flows
    ) == ["b", "c"]


@pytest.mark.parametrize(
    ("later", "retained_flows"),
    [
        (format_design_text(format_flow_text("b"), format_flow_text("a")).replace("\n", "\r\n"), None),
        (format_design_text(format_flow_text("c")), ()),
        (format_design_text("id: [\n"), None),
        ("no design at all", None),
        (format_design_text(format_flow_text("c", extra_keys="typo: 1\n")), {"a"}),
    ],
    ids=["has every flow", "none may stay", "unreadable", "no blocks", "has an error"],
)
def test_merge_returns_later_text_when_nothing_is_retained(later, retained_flows):
    assert merge_designs(EARLIER, later, retained_flows) == later
