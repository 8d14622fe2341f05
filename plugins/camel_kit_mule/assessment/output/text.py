"""An assessment as text: the details of one application, or a table of many."""

from collections import Counter
lazy from collections.abc import Iterable, Iterator, Sequence

from camel_kit_core.api import format_count
from camel_kit_mule.assessment.classification import Status
lazy from camel_kit_mule.assessment.model import Assessment, ElementAssessment, FlowAssessment, Portfolio

_MAX_ITEMS = 25
_MAX_LOCATIONS = 2
_MAX_REASON_LENGTH = 240
_TABLE_HEADINGS = ("Application", "Flows migrated", "Tests converted", "Scripts", "Decisions", "Unsupported")


def format_text(portfolio: Portfolio) -> str:
    applications = portfolio.applications
    is_single = len(applications) == 1
    lines = [
        f"{applications[0].path.name if is_single else format_count(len(applications), 'Mule application')}:",
        *(f"  {line}" for line in format_totals(applications)),
        *(_format_details(applications[0]) if is_single else _format_table(portfolio)),
        *_format_list(
            "Skipped",
            (f"{portfolio.get_name(item.path)} is {item.unsupported_reason}" for item in portfolio.skipped_sources),
        ),
        "",
        "`--format html` and `--format json` list every element.",
    ]
    return "\n".join(map(replace_control_characters, lines))


def replace_control_characters(line: str) -> str:
    """Return `line` without the characters with which an application's text could control a terminal."""
    return "".join(character if character.isprintable() else " " for character in line)


def format_totals(applications: Sequence[Assessment]) -> list[str]:
    """Return the sentences that summarise `applications`."""
    counts = sum((item.count_statuses() for item in applications), Counter[Status]())
    flows = [flow for item in applications for flow in item.flows]
    tests = [test for item in applications for test in item.tests]
    error_count = sum(problem.is_blocking for item in applications for problem in item.problems)
    warning = f"INCOMPLETE: {format_count(error_count, 'error')}; these counts omit what could not be read."
    return [
        *([warning] if error_count else []),
        f"{sum(flow.is_migrated for flow in flows)} of {format_count(len(flows), 'flow')} can be migrated.",
        (
            f"{format_count(counts.total(), 'element')}: {counts[Status.SUPPORTED]} supported, "
            f"{counts[Status.NEEDS_DECISION]} to decide, {counts[Status.UNSUPPORTED]} unsupported."
        ),
        (
            f"{format_count(sum(len(item.scripts) for item in applications), 'DataWeave script')} and "
            f"{format_count(sum(item.expression_count for item in applications), 'expression')}."
        ),
        (
            f"{sum(test.is_converted for test in tests)} of {format_count(len(tests), 'MUnit test')} can be converted; "
            f"tests may reach {format_count(sum(flow.is_reached_by_tests for flow in flows), 'flow')}."
        ),
    ]


def describe_coverage(flow: FlowAssessment) -> str:
    if flow.tests:
        return format_count(len(flow.tests), "test")
    return "tests of its callers" if flow.is_reached_by_tests else "no test"


def _format_list(title: str, items: Iterable[str]) -> list[str]:
    lines = [f"  {item}" for item in items]
    if len(lines) > _MAX_ITEMS:
        lines[_MAX_ITEMS:] = [f"  and {len(lines) - _MAX_ITEMS} more"]
    return ["", f"{title}:", *lines] if lines else []


def _shorten_reason(reason: str) -> str:
    return reason if len(reason) <= _MAX_REASON_LENGTH else f"{reason[:_MAX_REASON_LENGTH]}..."


def _format_details(assessment: Assessment) -> Iterator[str]:
    problems = sorted(assessment.problems, key=lambda problem: not problem.is_blocking)
    yield from _format_list("Problems", (f"{item.file}:{item.line}: {item.message}" for item in problems))
    groups = assessment.group_open_elements()
    for title, status in (("Unsupported", Status.UNSUPPORTED), ("Needs a decision", Status.NEEDS_DECISION)):
        yield from _format_list(
            title, (_format_group(item) for item in groups if item[0].classification.status is status)
        )
    yield from _format_list(
        "Flows that cannot be migrated",
        (
            f"{item.name}: {_shorten_reason(item.classification.reason)}"
            for item in assessment.flows
            if not item.is_migrated
        ),
    )
    yield from _format_list("Other differences from Mule", assessment.notes)
    yield from _format_list(
        "Connectors",
        (f"{item.name} -> {', '.join(item.counterparts) or 'none'} ({item.status})" for item in assessment.connectors),
    )
    yield from _format_list("Order of migration, callees first", map(_format_flow, assessment.flows))
    yield from _format_list(
        "Tests that cannot be converted",
        (f"{item.name}: {_shorten_reason(item.reason)}" for item in assessment.tests if not item.is_converted),
    )


def _format_group(group: Sequence[ElementAssessment]) -> str:
    result = group[0].classification
    locations = ", ".join(f"{element.file}:{element.line}" for element in group[:_MAX_LOCATIONS])
    remainder = f" and {len(group) - _MAX_LOCATIONS} more" if len(group) > _MAX_LOCATIONS else ""
    counterpart = f" (closest in Camel: {result.counterpart})" if result.counterpart and result.is_omitted else ""
    return f"{group[0].name} at {locations}{remainder}: {_shorten_reason(result.reason)}{counterpart}"


def _format_flow(flow: FlowAssessment) -> str:
    calls = f" -> {', '.join(flow.calls)}" if flow.calls else ""
    return f"{flow.name} ({describe_coverage(flow)}{'' if flow.is_migrated else '; not migrated'}){calls}"


def _format_table(portfolio: Portfolio) -> Iterator[str]:
    rows = [_TABLE_HEADINGS]
    for item in portfolio.applications:
        counts = item.count_statuses()
        rows.append(
            (
                portfolio.get_name(item.path) + ("" if item.is_complete else " (INCOMPLETE)"),
                f"{item.migrated_flow_count}/{len(item.flows)}",
                f"{item.converted_test_count}/{len(item.tests)}",
                str(len(item.scripts)),
                str(counts[Status.NEEDS_DECISION]),
                str(counts[Status.UNSUPPORTED]),
            )
        )
    yield from ("", "Order of migration, easiest first:")
    for name, *cells in rows:
        aligned_cells = (cell.rjust(len(heading)) for cell, heading in zip(cells, _TABLE_HEADINGS[1:], strict=True))
        yield f"  {'  '.join(aligned_cells)}  {name}"
    connectors = Counter(
        f"{connector.name} -> {', '.join(connector.counterparts) or 'none'} ({connector.status})"
        for item in portfolio.applications
        for connector in item.connectors
        if connector.status is not Status.SUPPORTED
    )
    yield from _format_list(
        "Connectors that need work",
        (f"{text}: {format_count(count, 'application')}" for text, count in connectors.most_common()),
    )
