"""Lists what a run does not prove, for the top of its report."""

lazy from collections.abc import Iterator, Mapping, Sequence

from camel_kit_core.api import (
    BROWSER_CHECK,
    describe_stand_ins,
    describe_unproven_requirements,
    format_count,
    list_unproven_requirements,
)
lazy from camel_kit_core.api import Evidence, StageContext

MAX_LISTED_MUTANTS = 5  # the report's details have them all
MAX_REQUIREMENTS_WITHOUT_INDEX = 20
IDS_PER_LINE = 40


def list_unproven_items(case: StageContext, required: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Yield a line of plain text for each thing that the run `case` does not prove, the most important first.

    `required` has the covering criteria of each name that the run's issue requires.
    """
    assert case.outline is not None
    evidence = case.run.evidence
    yield from _describe_requirements(evidence)
    proven = {criterion.id for criterion in evidence.criteria if criterion.status == "PASS"}
    for name, criteria in required.items():
        if not (criteria and proven.issuperset(criteria)):
            yield f"Required by the issue: {name}"
    yield from _describe_skipped_checks(case)
    yield from describe_stand_ins(evidence.stand_ins)
    yield from _describe_mutants(evidence)
    yield from (f"No example: {gap}" for gap in case.outline.gaps if not gap.blocks)
    if evidence.unreached:
        yield f"No test reached {format_count(len(evidence.unreached), 'step')}; the details list them."


def _describe_requirements(evidence: Evidence) -> Iterator[str]:
    """Yield each unproven requirement. Many start with their ids, which a truncated pull request then still has."""
    unproven = list_unproven_requirements(evidence)
    if not unproven:
        yield from describe_unproven_requirements(evidence)
    if len(unproven) > MAX_REQUIREMENTS_WITHOUT_INDEX:
        for start in range(0, len(unproven), IDS_PER_LINE):
            yield f"Requirements {', '.join(item.id for item in unproven[start : start + IDS_PER_LINE])}"
    for item in unproven:
        yield f"{'Statement' if item.is_untraced else 'Requirement'} {item.id}: {item.text} ({item.reason})"


def _describe_skipped_checks(case: StageContext) -> Iterator[str]:
    """Yield each check, criterion and browser check that the run `case` skipped, with the reason."""
    evidence = case.probe + case.run.evidence
    reasons = {check.id: check.reason for check in evidence.checks if check.status == "SKIPPED"}
    browser_reasons = {
        f"{BROWSER_CHECK}/{check.name}": check.reason for check in evidence.browser_checks if check.status == "SKIPPED"
    }
    for skip_id in dict.fromkeys([*case.run.skipped, *browser_reasons]):
        yield f"Skipped: {skip_id}: {(reasons | browser_reasons).get(skip_id, 'skipped by the user')}"


def _describe_mutants(evidence: Evidence) -> Iterator[str]:
    survivors = [mutant for mutant in evidence.mutants if mutant.status == "survived"]
    yield from (f"Surviving mutant, which no example detects: {mutant}" for mutant in survivors[:MAX_LISTED_MUTANTS])
    if len(survivors) > MAX_LISTED_MUTANTS:
        yield f"{format_count(len(survivors) - MAX_LISTED_MUTANTS, 'more mutant')} survived."
    if reasons := [mutant.reason for mutant in evidence.mutants if mutant.status == "not-run"]:
        yield f"{format_count(len(reasons), 'mutant')} did not run: {'; '.join(dict.fromkeys(reasons))}"
