"""The shape of a route. What it does on Camel is in test_on_camel.py."""

import pytest

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import CamelTarget
from camel_kit_core.api import create_context
from camel_kit_design.loader import parse_design
from camel_kit_project.route_builder import (
    format_designed_route,
    format_route_skeleton,
    is_handler_safeguard,
    list_skeleton_advice,
)
from camel_kit_routes.loader import parse_route_text
from camel_kit_syntax.yaml_tree import convert_to_data, parse_yaml
from tests.support.designs import format_design_text, format_flow_text

DEAD_LETTER = "onError: {retries: 2, delay: 5m, deadLetter: a-out}\n"


def format_route(formatter, more, source="kafka:in"):
    design = parse_design(format_design_text(format_flow_text("a", source=source, extra_keys=more)))
    return formatter(design, design.flows["a"])


def test_designed_route_preserves_step_values():
    steps = "steps:\n  - setBody: {constant: 1.50}\n  - setHeader: {name: on, constant: null}\n  - stop:\n"
    text = format_route(format_designed_route, steps)
    assert text.endswith("- stop:\n")
    assert convert_to_data(parse_yaml(text))[0]["route"]["from"]["steps"][:2] == [
        {"setBody": {"constant": "1.50"}},
        {"setHeader": {"name": "on", "constant": "null"}},
    ]


def test_handler_safeguards_are_only_the_generated_steps(tmp_path):
    steps = "steps:\n  - transacted: {}\n  - removeHeaders: {pattern: '*'}\n  - split: {simple: a, steps: [{log: a}]}\n"
    text = format_route(format_designed_route, DEAD_LETTER + steps)
    catalog = open_catalog(CamelTarget("main", "4.22.3"), create_context(tmp_path))

    nodes = filter(is_handler_safeguard, parse_route_text(text, catalog, tmp_path / "a.camel.yaml").elements)

    assert {(node.get_root().name, node.name) for node in nodes} == {
        ("onException", "removeHeaders"),
        ("onException", "rollback"),
    }


def test_skeleton_has_handler_with_uncapped_long_delay():
    handler, route = convert_to_data(parse_yaml(format_route(format_route_skeleton, DEAD_LETTER)))
    assert route == {"route": {"id": "a", "description": "Pass it on", "from": {"uri": "kafka:in", "steps": []}}}
    assert handler["onException"]["useOriginalMessage"] is True
    delays = {"maximumRedeliveries": 2, "redeliveryDelay": "300000", "maximumRedeliveryDelay": "0"}
    assert handler["onException"]["redeliveryPolicy"].items() >= delays.items()


@pytest.mark.parametrize("source", ["kafka:in", "direct:a"])
@pytest.mark.parametrize("prose", ["Split it.", "Aggregate a batch.", "In parallel.", "Roll back the transaction."])
def test_skeleton_is_unchanged_by_prose(source, prose):
    caller = format_flow_text("b", extra_keys="calls: [a]\nsteps: [{to: {uri: 'direct:a'}}]\n")
    text = format_design_text(format_flow_text("a", source=source, extra_keys=DEAD_LETTER), caller)
    plain, with_prose = parse_design(text), parse_design(text.replace("Some prose.", prose))
    assert format_route_skeleton(with_prose, with_prose.flows["a"]) == format_route_skeleton(plain, plain.flows["a"])


@pytest.mark.parametrize(
    ("step_names", "expected_markers"),
    [
        (["choice"], []),
        (["transacted"], ["rollback"]),
        (["split"], ["claimCheck"]),
        (["aggregate", "transacted"], ["rollback", "claimCheck"]),
    ],
)
def test_skeleton_advice_covers_only_the_given_steps(step_names, expected_markers):
    design = parse_design(format_design_text(format_flow_text("a", source="kafka:in", extra_keys=DEAD_LETTER)))
    advice = list_skeleton_advice(design, design.flows["a"], step_names)
    assert len(advice) == len(expected_markers)
    assert all(marker in line for marker, line in zip(expected_markers, advice, strict=True))


@pytest.mark.parametrize(
    ("caller_steps", "is_private"),
    [
        ("", True),
        ("steps: [{split: {tokenize: ',', parallelProcessing: true, steps: [{to: 'direct:a'}]}}]\n", True),
        ("steps: [{split: {tokenize: ',', steps: [{to: 'direct:a'}]}}]\n", False),
    ],
)
def test_skeleton_uses_private_claim_check_store_when_caller_may_be_concurrent(caller_steps, is_private):
    caller = format_flow_text("b", extra_keys=f"calls: [a]\n{caller_steps}")
    design = parse_design(format_design_text(format_flow_text("a", source="direct:a", extra_keys=DEAD_LETTER), caller))
    assert ("a-claims" in format_route_skeleton(design, design.flows["a"])) is is_private


@pytest.mark.parametrize(("delay", "max_delay"), [("1s", "60000"), ("5m", "300000")])
def test_skeleton_limits_backoff_when_retries_are_unlimited(delay, max_delay):
    on_error = f"onError: {{retries: unlimited, delay: {delay}, backoff: 2}}\n"
    handler, _ = convert_to_data(parse_yaml(format_route(format_route_skeleton, on_error)))
    expected = {
        "maximumRedeliveries": -1,
        "maximumRedeliveryDelay": max_delay,
        "retryAttemptedLogLevel": "WARN",
        "allowRedeliveryWhileStopping": False,
    }
    assert handler["onException"]["redeliveryPolicy"].items() >= expected.items()
