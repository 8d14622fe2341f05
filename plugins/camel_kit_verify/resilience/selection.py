"""Decides which scenarios can run, given the verdicts of the examples that they are derived from."""

lazy from collections.abc import Collection, Iterable

from camel_kit_citrus.resilience.derivation import derive_scenarios
lazy from camel_kit_citrus.resilience.model import Scenario
lazy from camel_kit_core.api import CriterionResult
lazy from camel_kit_design.model import Design, Flow


def list_scenarios(design: Design, flows: Iterable[Flow]) -> list[Scenario]:
    return [scenario for flow in flows for scenario in derive_scenarios(design, flow)]


def list_disabled_scenarios(design: Design, skipped: Collection[str]) -> list[str]:
    """Return the ids of the scenarios of `design` that are in `skipped`, or that run an example that is."""
    flows = [flow for flow in design.flows.values() if any(name.startswith(f"{flow.id}/") for name in skipped)]
    return [
        scenario.id
        for scenario in list_scenarios(design, flows)
        if any(name in skipped for name in (scenario.id, *_list_criteria(scenario)))
    ]


def find_skip_reasons(
    scenarios: Iterable[Scenario], criteria: Iterable[CriterionResult], disabled: Collection[str]
) -> dict[Scenario, str]:
    """Return why each of `scenarios` that cannot run does not, given the results `criteria` and the `disabled` ids."""
    unproven = {criterion.id: criterion for criterion in criteria if criterion.status != "PASS"}
    reasons = {}
    for scenario in scenarios:
        example = next((unproven[name] for name in _list_criteria(scenario) if name in unproven), None)
        if scenario.id in disabled:
            reasons[scenario] = "its example was skipped by the user" if example else "skipped by the user"
        elif example:
            reasons[scenario] = "its example fails" if example.status == "FAIL" else example.actual
        elif scenario.skip_reason:
            reasons[scenario] = scenario.skip_reason
    return reasons


def _list_criteria(scenario: Scenario) -> list[str]:
    return [f"{scenario.flow}/{name}" for name in scenario.examples]
