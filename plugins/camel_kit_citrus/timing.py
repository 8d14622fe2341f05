"""How long a design allows its routes to hold a message, by its `steps`, its `wait` items and its stated durations."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from attrs import frozen

from camel_kit_design.durations import iterate_stated_millis
from camel_kit_design.model import Design, Example, ExampleMessage, Flow, WaitAction


@frozen(kw_only=True)
class Timing:
    """What a flow and the flows that it calls say about time."""

    expects_aggregation: bool
    has_delay_step: bool
    max_wait_millis: int  # the longest total wait of one example
    stated_millis: frozenset[int]  # the lengths of time that the prose gives with a number

    def build_settings(self, example: Example) -> dict[str, object]:
        """Return the `setup` headers that bound the delays in `example`; a false value means no header."""
        final_waits = _get_final_waits(example)
        return {
            "gathers": self.expects_aggregation and "true",
            "delays": self.has_delay_step and not final_waits and "true",
            "maxDelay": _sum_waits(example) if final_waits else self.max_wait_millis,
            "statedDelays": "" if final_waits else ",".join(map(str, sorted(self.stated_millis))),
            "finalWait": final_waits[0] if final_waits else 0,
        }


def compute_timing(design: Design, flow: Flow) -> Timing:
    """Return the timing of `flow` alone, without the flows that it calls."""
    return Timing(
        expects_aggregation=_has_step(flow.steps, "aggregate") or any(map(_implies_aggregation, flow.examples)),
        has_delay_step=_has_step(flow.steps, "delay"),
        max_wait_millis=max(map(_sum_waits, flow.examples), default=0),
        stated_millis=frozenset(map(round, iterate_stated_millis(design, flow))),
    )


def merge_timings(timings: Sequence[Timing]) -> Timing:
    """Return the timing that allows whatever one of `timings` allows."""
    return Timing(
        expects_aggregation=any(timing.expects_aggregation for timing in timings),
        has_delay_step=any(timing.has_delay_step for timing in timings),
        max_wait_millis=max(timing.max_wait_millis for timing in timings),
        stated_millis=frozenset().union(*(timing.stated_millis for timing in timings)),
    )


def _implies_aggregation(example: Example) -> bool:
    """Return whether `example` waits, or expects fewer messages than it gives."""
    minimum_count = min((_count_messages(messages) for messages in example.expect.values()), default=0)
    return any(isinstance(item, WaitAction) for item in example.given) or len(example.given) > max(1, minimum_count)


def _count_messages(messages: Iterable[ExampleMessage]) -> int:
    return sum(message.times for message in messages)


def _sum_waits(example: Example) -> int:
    return sum(item.millis for item in example.given if isinstance(item, WaitAction))


def _get_final_waits(example: Example) -> list[int]:
    """Return the lengths of the waits that end `given`, if a message directly precedes them."""
    waits = list(takewhile(lambda item: isinstance(item, WaitAction), reversed(example.given)))
    earlier_items = example.given[: len(example.given) - len(waits)]
    if not (earlier_items and isinstance(earlier_items[-1], ExampleMessage)):
        return []
    return [wait.millis for wait in reversed(waits) if isinstance(wait, WaitAction)]


def _has_step(value: object, step_name: str) -> bool:
    """Return whether a list of steps in `value`, at any depth, has the step `step_name`."""
    if isinstance(value, dict):
        return any(_has_step(child, step_name) for child in value.values())
    return isinstance(value, list | tuple) and any(
        (isinstance(item, dict) and step_name in item) or _has_step(item, step_name) for item in value
    )
