"""The schema of the JSON that `camelkit.resilience.ScenarioResult` writes for one scenario."""

from typing import Any, Literal, NamedTuple
lazy from collections.abc import Mapping

from attrs import field, frozen

lazy from camel_kit_citrus.resilience.model import ScenarioKind


class DeliveryCounts(NamedTuple):
    """`sent` and `blocked` count inputs. The others count outputs: messages at sinks, and rows."""

    sent: int = 0
    delivered: int = 0
    duplicated: int = 0
    dead_lettered: int = 0
    lost: int = 0
    blocked: int = 0  # waiting at the source behind a message that always fails


@frozen(kw_only=True)
class ScenarioResult:
    flow: str
    kind: ScenarioKind
    sink: str = ""
    status: Literal["PASS", "FAIL", "SKIPPED"]
    reason: str = ""  # what happened; a PASS has one if messages were blocked, rejected or lost by design
    fix: str = ""
    counts: DeliveryCounts = field(factory=DeliveryCounts)
    timeline: tuple[str, ...] = ()
    is_stuck: bool = False  # whether the application failed to stop, so that its JVM cannot be reused
    is_infrastructure_missing: bool = False  # whether it was skipped for lack of a server


def parse_scenario_result(data: Mapping[str, Any]) -> ScenarioResult:
    """Convert the harness's JSON object `data`."""
    counts = data["counts"]
    return ScenarioResult(
        flow=data["flow"],
        kind=data["kind"],
        sink=data["sink"],
        status=data["status"],
        reason=data["reason"],
        fix=data["fix"],
        counts=DeliveryCounts(
            sent=counts["sent"],
            delivered=counts["delivered"],
            duplicated=counts["duplicated"],
            dead_lettered=counts["deadLettered"],
            lost=counts["lost"],
            blocked=counts["blocked"],
        ),
        timeline=tuple(data["timeline"]),
        is_stuck=data.get("stuck", False),
        is_infrastructure_missing=data.get("infrastructureMissing", False),
    )
