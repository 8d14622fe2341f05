"""The comparison of a changed route with the steps that examples reach, and of a design with the earlier one."""

import pytest

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import CamelTarget
from camel_kit_core.api import CriterionResult, Evidence, create_context
from camel_kit_design.loader import parse_design
from camel_kit_project.in_place import RouteFileVersions
from camel_kit_routes.loader import parse_route_text
from camel_kit_stages.in_place.behaviour_diff import describe_changed_behaviour, find_dropped_examples
from camel_kit_stages.in_place.coverage import find_unproven_removals, find_unreached_changes

ROUTE = """\
<routes xmlns="http://camel.apache.org/schema/spring"><route id="a"><from uri="direct:a"/>
<choice>
<when><simple>${body} == 'a'</simple>
<to uri="mock:a"/></when>
<when><simple>${body} == 'b'</simple>
<to uri="mock:b"/></when>
</choice>
</route></routes>
"""
SECOND_BRANCH = "<when><simple>${body} == 'b'</simple>\n<to uri=\"mock:b\"/></when>\n"
FIRST_BRANCH_REACHED = Evidence(reached=(("r.xml", 2, "choice"), ("r.xml", 4, "to")))


def parse_versions(root, old, new):
    catalog = open_catalog(CamelTarget("main", "4.22.3"), create_context(root))
    return RouteFileVersions(
        *(parse_route_text(text, catalog, root / "r.xml") for text in (ROUTE, ROUTE.replace(old, new)))
    )


@pytest.mark.parametrize(
    ("old", "new", "expected_lines"),
    [
        ("mock:a", "mock:c", []),
        ("== 'a'", "== 'c'", []),
        ("mock:b", "mock:c", [6]),
        ("== 'b'", "== 'c'", [6]),
        ("</choice>", '<otherwise>\n<filter><header>x</header>\n<log message="x"/></filter></otherwise></choice>', [8]),
        ("<route ", "<onException><exception>java.lang.Exception</exception><stop/></onException><route ", [1]),
    ],
)
def test_coverage_reports_changed_step_that_no_example_reaches(tmp_path, old, new, expected_lines):
    changes = find_unreached_changes(parse_versions(tmp_path, old, new), "r.xml", FIRST_BRANCH_REACHED)
    assert [finding.line for _, finding in changes] == expected_lines


@pytest.mark.parametrize(("unreached_name", "expected_lines"), [("to", [4]), ("toD", [])])
def test_coverage_requires_all_equal_steps_on_one_line(tmp_path, unreached_name, expected_lines):
    versions = parse_versions(tmp_path, '<to uri="mock:a"/>', '<to uri="mock:a"/><to uri="mock:c"/>')
    evidence = FIRST_BRANCH_REACHED + Evidence(unreached_locations=(("r.xml", 4, unreached_name),))
    assert [finding.line for _, finding in find_unreached_changes(versions, "r.xml", evidence)] == expected_lines


def test_coverage_requires_example_for_removed_branch(tmp_path):
    versions = parse_versions(tmp_path, SECOND_BRANCH, "")
    [finding] = find_unproven_removals(versions, "r.xml", lambda: FIRST_BRANCH_REACHED)
    assert "removes the `when` of line 5" in finding.message
    assert find_unproven_removals(versions, "r.xml", lambda: Evidence(reached=(("r.xml", 6, "to"),))) == []


def build_design(*examples):
    return parse_design(
        "```yaml project\nname: p\n```\n```yaml flow\nid: a\ndescription: d\nfrom: direct:a\nrouteFile: r.xml\n"
        f"examples: [{', '.join(examples)}]\n```\n"
    )


def test_behaviour_diff_lists_changed_removed_and_failing_examples():
    kept = "{name: kept, recorded: true, given: {body: k}, expect: {reply: {body: k}}}"
    previous = build_design(
        kept,
        "{name: changed, recorded: true, given: {body: a}, expect: {reply: {body: old}}}",
        "{name: dropped, recorded: true, given: {body: b}, expect: {reply: {body: b}}}",
    )
    design = build_design(
        kept,
        "{name: changed, given: {body: a}, expect: {reply: {body: new}}}",
        "{name: added, given: {body: c}, expect: {reply: {body: d}}}",
    )
    results = [CriterionResult("a/kept", "PASS"), CriterionResult("a/added", "FAIL", "reply: d", "reply: c")]

    lines = [" ".join(line.split()) for line in describe_changed_behaviour(design, previous, results)]

    assert lines[1:] == [
        *("a/added", "- reply: c", "+ reply: d"),
        *("a/changed", "expect:", "- reply: {body: old}", "+ reply: {body: new}"),
        *("a/dropped (removed)", "- given: {body: b}", "- expect:", "- reply: {body: b}"),
    ]
    [finding] = find_dropped_examples(design, previous)
    assert "`dropped` is missing" in finding.message
