"""Arranges the results of the resilience scenarios for the report: one row for each flow, one column for each kind."""

from typing import NamedTuple
lazy from collections.abc import Sequence

from camel_kit_verify.evidence import get_worst_verdict
lazy from camel_kit_core.api import ScenarioResult

MAX_LISTED_SCENARIOS = 3  # for one note


class ScenarioTable(NamedTuple):
    kinds: list[str]
    cells_by_flow: dict[str, list[str]]  # one cell for each of `kinds`
    notes: list[str]  # why a scenario did not pass, or what its pass leaves open


def build_scenario_table(scenarios: Sequence[ScenarioResult]) -> ScenarioTable:
    """Return the table of `scenarios`. A cell sums the scenarios of one flow and kind, one for each sink."""
    kinds = list(dict.fromkeys(scenario.kind for scenario in scenarios))
    groups: dict[str, dict[str, list[ScenarioResult]]] = {}
    for scenario in scenarios:
        groups.setdefault(scenario.flow, {kind: [] for kind in kinds})[scenario.kind].append(scenario)
    cells_by_flow = {flow: list(map(_format_cell, by_kind.values())) for flow, by_kind in groups.items()}
    return ScenarioTable(kinds, cells_by_flow, _list_notes(scenarios))


def _format_cell(scenarios: Sequence[ScenarioResult]) -> str:
    if not scenarios:
        return "-"
    verdict = get_worst_verdict([scenario.status for scenario in scenarios])
    counts = [
        (scenario.delivered, scenario.duplicated, scenario.dead_lettered, scenario.lost)
        for scenario in scenarios
        if scenario.status != "SKIPPED"
    ]
    totals = "/".join(str(sum(column)) for column in zip(*counts, strict=True))
    return totals if verdict == "PASS" else f"{verdict} {totals}".strip()


def _list_notes(scenarios: Sequence[ScenarioResult]) -> list[str]:
    """Return one note for each distinct reason. Those of passes come last."""
    ids_by_outcome: dict[tuple[str, str], list[str]] = {}
    for scenario in sorted(scenarios, key=lambda scenario: scenario.status == "PASS"):
        if scenario.reason:
            ids_by_outcome.setdefault((scenario.status, scenario.reason), []).append(scenario.id)
    notes = []
    for (status, reason), ids in ids_by_outcome.items():
        more = f" and {len(ids) - MAX_LISTED_SCENARIOS} more" if len(ids) > MAX_LISTED_SCENARIOS else ""
        notes.append(f"{status} {', '.join(ids[:MAX_LISTED_SCENARIOS])}{more}: {reason}")
    return notes
