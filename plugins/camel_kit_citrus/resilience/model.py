"""A fault scenario, and what the scenarios know about a sink."""

from typing import Literal

from attrs import frozen

ScenarioKind = Literal[
    "outage",
    "hang",
    "poison",
    "partial-file",
    "hostile-text",
    "kill",
    "stop",
    "stop-retrying",
    "downtime",
    "large-file",
]
# An `internal` sink stores nothing, or is the source of a called flow.
SinkRole = Literal["output", "lookup", "dead-letter", "internal"]

PROCESS_KINDS: frozenset[ScenarioKind] = frozenset({"kill", "stop", "stop-retrying", "downtime", "large-file"})


@frozen(kw_only=True)
class Scenario:
    """One fault that is applied to one flow."""

    flow: str
    kind: ScenarioKind
    sink: str = ""  # the name of the sink with the fault; empty if the kind has none
    # The names of the examples to run. `hostile-text` runs all of them; any other kind, the first that reaches `sink`.
    examples: tuple[str, ...] = ()
    skip_reason: str = ""  # why it cannot run, although it applies

    @property
    def name(self) -> str:
        """The name within the flow, such as `outage:partner`."""
        return f"{self.kind}:{self.sink}" if self.sink else self.kind

    @property
    def id(self) -> str:
        """The id by which a person skips the scenario, like an example's criterion."""
        return f"{self.flow}/resilience:{self.name}"

    @property
    def needs_process(self) -> bool:
        """Whether it runs the packaged application, and not one in the test's JVM."""
        return self.kind in PROCESS_KINDS


@frozen(kw_only=True)
class SinkProfile:
    """What a flow's design says about one sink of the flow, or of a flow that it calls."""

    name: str
    scheme: str
    role: SinkRole
    can_fail: bool  # false for a component that reaches nothing outside the JVM
    accepts_loss: bool  # whether each flow that has this sink is at-most-once
    has_handled_failure: bool  # whether an example makes it unavailable and expects no error
    has_reply_body: bool  # whether an example gives it a successful reply with a body
    is_fallback: bool  # whether an example expects a message here after another sink has failed
