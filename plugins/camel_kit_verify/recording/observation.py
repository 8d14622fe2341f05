"""What a route did with one input. The texts are not masked, so they must not be shown or stored as they are."""

from typing import Any
lazy from collections.abc import Mapping

from attrs import frozen

from camel_kit_citrus.coverage import list_unreached_steps
from camel_kit_verify.evaluation import get_failure_cause
from camel_kit_verify.execution.requests import MissingResult
from camel_kit_verify.masking.maskers import OBSERVATION_KEY
lazy from camel_kit_citrus.harness_result import StepLocation
lazy from camel_kit_verify.execution.requests import HarnessOutcome

# The harness's names for what is not a sink.
_REPLY, _ERROR, _FILES, _TABLE_PREFIX, _TABLE_CHANGE_PREFIX = "reply", "error", "files left", "table ", "changes to "


@frozen(kw_only=True)
class ObservedMessage:
    """A message that arrived. If it has neither `text` nor `base64`, its body is over the harness's size limit."""

    text: str | None
    base64: str | None
    headers: Mapping[str, str]
    metadata: Mapping[str, str]  # such as method, path, status, key and file
    attachments: tuple[ObservedMessage, ...] = ()


@frozen(kw_only=True)
class Observation:
    cause: str = ""  # why nothing could be observed; masked
    messages: Mapping[str, tuple[ObservedMessage, ...]] = frozendict()  # by sink name, or by URI if it has none
    reply: ObservedMessage | None = None
    has_error: bool = False  # whether a failure reached the source
    rows: Mapping[str, tuple[str, ...]] = frozendict()  # JSON objects, by table
    changed_tables: tuple[str, ...] = ()  # that are not in `rows`
    files: tuple[str, ...] = ()  # that remain in the source's directory
    reached_steps: frozenset[StepLocation] = frozenset()
    unreached_steps: frozenset[StepLocation] = frozenset()
    failed_steps: frozenset[StepLocation] = frozenset()  # that threw an exception, handled or not
    has_run_step: bool = False  # also one that `reached_steps` lacks, because it has no location
    is_holding: bool = False  # whether an aggregator or a resequencer still holds a message


def parse_observation(outcome: HarnessOutcome) -> Observation:
    """Return the observation in `outcome`, the result of a test from `generate_observation_test`."""
    if isinstance(outcome, MissingResult):
        return Observation(cause=get_failure_cause(outcome))
    if outcome.status != "PASS":
        cause = outcome.reason or outcome.timeout_reason or get_failure_cause(outcome)
        is_startup_failure = outcome.status == "FAIL" and outcome.phase == "startup"
        return Observation(
            cause=f"the application does not start: {cause}" if is_startup_failure else cause,
        )
    messages = {name: tuple(map(_parse_message, items)) for name, items in outcome.raw[OBSERVATION_KEY].items()}
    replies, errors, files = (messages.pop(name, ()) for name in (_REPLY, _ERROR, _FILES))
    tables = {name: messages.pop(name) for name in list(messages) if name.startswith(_TABLE_PREFIX)}
    changes = {name: messages.pop(name) for name in list(messages) if name.startswith(_TABLE_CHANGE_PREFIX)}
    unreached_steps = frozenset(list_unreached_steps([outcome]))
    return Observation(
        cause=next((message.send_error for message in outcome.messages if message.send_error), ""),
        messages={name: items for name, items in messages.items() if items},
        reply=replies[-1] if replies else None,
        has_error=bool(errors),
        rows={
            name.removeprefix(_TABLE_PREFIX): tuple(row.text or "{}" for row in rows) for name, rows in tables.items()
        },
        changed_tables=tuple(name.removeprefix(_TABLE_CHANGE_PREFIX) for name in changes),
        files=tuple(sorted(file.metadata["file"] for file in files)),
        reached_steps=frozenset(map(outcome.locate_step, outcome.steps)) - unreached_steps,
        unreached_steps=unreached_steps,
        failed_steps=frozenset(outcome.locate_step(failure.step) for failure in outcome.failures if failure.step),
        has_run_step=bool(outcome.reached_steps),
        is_holding=bool(outcome.held_steps),
    )


def _parse_message(data: Mapping[str, Any]) -> ObservedMessage:
    return ObservedMessage(
        text=data.get("text"),
        base64=data.get("base64"),
        headers=data["headers"],
        metadata=data["metadata"],
        attachments=tuple(map(_parse_message, data.get("attachments", ()))),
    )
