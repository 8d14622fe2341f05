"""The gaps of a migration's design that no planner can fill, because the Mule source decides every expectation."""

from attrs import evolve

from camel_kit_design.expectations import find_empty_expectations
from camel_kit_design.loader import DesignError, parse_design
from camel_kit_design.planner import UNREACHED_SINK_RULE
lazy from camel_kit_core.api import DesignSummary, Finding


def accept_unreached_sinks(summary: DesignSummary) -> DesignSummary:
    """Return `summary` with each sink that no example reaches as a suggestion, which the report lists as unproven."""
    gaps = (evolve(gap, severity="suggestion") if gap.rule == UNREACHED_SINK_RULE else gap for gap in summary.gaps)
    return evolve(summary, gaps=tuple(gaps))


def find_blocking_errors(text: str) -> list[Finding]:
    """Return the errors of the design `text`, or if it has none, its examples that assert too little to be accepted."""
    try:
        design = parse_design(text)
    except DesignError as error:
        return list(error.findings)
    findings = (item for flow in design.flows.values() for item in find_empty_expectations(design, flow, "design"))
    return [finding for finding in findings if finding.blocks]
