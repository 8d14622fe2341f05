"""The generated catch-all handler excludes the exception classes that other `onError` entries name."""

import pytest

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import CamelTarget
from camel_kit_core.bootstrap import create_context
from camel_kit_design.catch_all import build_exclusion_predicate, parse_excluded_classes
from camel_kit_design.error_policies import build_reply_failure, select_policy
from camel_kit_design.loader import parse_design
from camel_kit_design.model import ErrorPolicy, ExampleMessage, StubbedError
from camel_kit_project.route_builder import build_route_definitions, format_designed_route, is_handler_safeguard
from camel_kit_routes.loader import parse_route_text
from tests.support.defaults import FLOW_ID, format_design, format_flow
from tests.support.routes import validate_route

DATA_ACCESS_EXCEPTION = "org.springframework.dao.DataAccessException"
NAMED_ENTRY = {"exception": DATA_ACCESS_EXCEPTION, "deadLetter": "dead"}
PREDICATE = build_exclusion_predicate([DATA_ACCESS_EXCEPTION])


def parse_flow(*entries):
    sinks = {"out": "kafka:out", "dead": "kafka:dead"}
    source = "kafka:in?groupId=g&autoOffsetReset=earliest"
    design = parse_design(format_design(format_flow(source, to=sinks, onError=entries, steps=[{"to": "kafka:out"}])))
    return design, design.flows[FLOW_ID]


@pytest.mark.parametrize(
    ("entries", "expected_predicates"),
    [
        ([NAMED_ENTRY, {"deadLetter": "dead"}], [None, PREDICATE]),
        ([{"exception": "java.lang.Exception", "deadLetter": "dead"}, NAMED_ENTRY], [PREDICATE, None]),
        ([{"exception": DATA_ACCESS_EXCEPTION, "retries": "unlimited"}], [None, PREDICATE]),
        ([NAMED_ENTRY], [None]),
        ([{"deadLetter": "dead"}], [None]),
    ],
)
def test_only_catch_all_beside_named_class_gets_predicate(entries, expected_predicates):
    handlers = [item["onException"] for item in build_route_definitions(*parse_flow(*entries), [])[:-1]]
    conditions = [handler.get("onWhen") for handler in handlers]
    assert [each and each["expression"]["simple"]["expression"] for each in conditions] == expected_predicates


def test_policy_for_wrapper_superclass_takes_precedence_over_catch_all():
    failure = build_reply_failure(ExampleMessage(error=StubbedError("connection reset")), "sql")
    expected_policy = ErrorPolicy(exceptions=(DATA_ACCESS_EXCEPTION,))
    assert select_policy([ErrorPolicy(), expected_policy], failure) is expected_policy


def test_predicate_with_further_condition_is_no_exclusion():
    assert parse_excluded_classes(build_exclusion_predicate(["a.B", "a.C$D"])) == ["a.B", "a.C$D"]
    assert parse_excluded_classes(f"{PREDICATE} && ${{body}} == null") == []


def test_predicate_is_exempt_from_mutation(tmp_path):
    text = format_designed_route(*parse_flow(NAMED_ENTRY, {"deadLetter": "dead"}))
    catalog = open_catalog(CamelTarget("main", "4.22.3"), create_context(tmp_path))
    expressions = parse_route_text(text, catalog, tmp_path / "a.camel.yaml").expressions
    assert [each.text for each in expressions if is_handler_safeguard(each.element)] == [PREDICATE]


def test_validate_accepts_exclusion_only_if_another_handler_has_the_class(tmp_path):
    def collect_rules(text):
        return {violation.rule for violation in validate_route(tmp_path, text)} - {"missing-dependency"}

    expected_rules = collect_rules(format_designed_route(*parse_flow({"deadLetter": "dead"})))
    text = format_designed_route(*parse_flow(NAMED_ENTRY, {"deadLetter": "dead"}))
    assert collect_rules(text) == expected_rules
    unhandled_text = text.replace(PREDICATE, build_exclusion_predicate(["java.io.IOException"]))
    assert collect_rules(unhandled_text) - expected_rules == {"kafka-failed-record"}
