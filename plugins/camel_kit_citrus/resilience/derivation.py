"""Decides which fault scenarios apply to a flow, and which of its examples each one runs."""

import json
import re
from itertools import islice
lazy from collections.abc import Iterator, Sequence

from camel_kit_catalog.schemes import (
    CONFIGURABLE_DURABLE_SCHEMES,
    FILE_SCHEMES,
    INTERNAL_SCHEMES,
    MAILBOX_SCHEMES,
    SQL_SCHEMES,
)
from camel_kit_citrus.resilience.model import Scenario
from camel_kit_citrus.resilience.sinks import (
    has_unknown_outputs,
    is_failure,
    list_changed_tables,
    list_failing_sinks,
    profile_sinks,
)
from camel_kit_citrus.resilience.table_polling import is_table_poller
from camel_kit_design.called_flows import remove_call_expectations
from camel_kit_design.endpoints import get_effective_scheme, resolve_with_defaults
from camel_kit_design.model import ExampleMessage, MessageBody, RestartAction, WaitAction
from camel_kit_design.steps import iterate_keys
lazy from camel_kit_citrus.resilience.model import ScenarioKind, SinkProfile
lazy from camel_kit_design.model import Design, Example, Flow

_MAX_CANDIDATE_COUNT = 4  # of the examples that may reach an SQL sink
_MAX_HOSTILE_EXAMPLE_COUNT = 8
_OTHER_READ_LOCK = re.compile(r"[?&]readLock=(?!changed|idempotent-changed)")
_SIZE_LIMIT = re.compile(r"[?&]filterFile=[^&]*file:(size|length)\} *<")
_RECORD_FILE_SUFFIXES = (".csv", ".dat", ".jsonl", ".log", ".ndjson", ".tsv", ".txt", ".xml")
_JSON_STRING_VALUE_END = re.compile(r'"\s*([,\]}]|$)')
_PATH_VALUE = re.compile(r"[^/]/+[^/?]|\?.")  # a query, or a segment after the first, which selects the route
_NAME_FILTER = re.compile(r"[?&](ant)?(in|ex)clude(Ext)?=", re.IGNORECASE)


def derive_scenarios(design: Design, flow: Flow) -> list[Scenario]:
    """Return the scenarios that apply to `flow`. One that no example can run has a `skip_reason`."""
    flow = remove_call_expectations(design, flow)
    examples = sorted((example for example in flow.examples if not example.error), key=_estimate_complexity)
    exposed_names = _list_exposed_sinks(design, flow)
    sinks = [sink for sink in profile_sinks(design, flow) if sink.name in exposed_names]
    names_by_sink = {sink: _select_examples(design, flow, sink, examples) for sink in sinks if sink.can_fail}
    names_by_sink = {sink: names for sink, names in names_by_sink.items() if names or _needs_example(flow, sink)}
    scenarios = [
        _create_sink_scenario(flow, kind, sink, names)
        for sink, names in names_by_sink.items()
        for kind in ("outage", "hang")
    ]
    if has_durable_source(design, flow):
        scenarios += _derive_source_scenarios(design, flow, examples)
    if has_process_scenarios(design, flow):
        scenarios += _derive_process_scenarios(design, flow, names_by_sink)
    if not any(map(_may_have_text, flow.examples)):
        return scenarios
    hostile_names = tuple(example.name for example in _select_hostile_examples(flow))
    return [*scenarios, Scenario(flow=flow.id, kind="hostile-text", examples=hostile_names)]


def has_durable_source(design: Design, flow: Flow) -> bool:
    """Return whether the source of `flow` keeps a failed message and delivers it again, in tests too."""
    return get_effective_scheme(flow.source, design) in CONFIGURABLE_DURABLE_SCHEMES | MAILBOX_SCHEMES


def has_process_scenarios(design: Design, flow: Flow) -> bool:
    """Return whether the input of `flow` outlives the application's process, at its source or in a polled table."""
    return has_durable_source(design, flow) or is_table_poller(design, flow)


def _needs_example(flow: Flow, sink: SinkProfile) -> bool:
    """Return whether `flow` should deliver to `sink` with no failure. A called flow has its own scenarios."""
    return sink.name in flow.sinks and sink.role != "dead-letter" and not sink.is_fallback


def _list_exposed_sinks(design: Design, flow: Flow) -> set[str]:
    """Return the sinks of `flow` and of the flows that it calls in memory. Any other flow's source keeps a message."""
    flows = {flow.id: flow}
    pending_ids = list(flow.calls)
    for flow_id in pending_ids:
        called = design.flows.get(flow_id)
        if called and flow_id not in flows and get_effective_scheme(called.source, design) in INTERNAL_SCHEMES:
            flows[flow_id] = called
            pending_ids += called.calls
    return {name for exposed in flows.values() for name in exposed.sinks}


def _estimate_complexity(example: Example) -> tuple[int, ...]:
    """Return a sort key that puts first the examples whose outcome a fault leaves easiest to judge."""
    replies = [reply for replies in example.replies.values() for reply in replies]
    file_names = [message.file for message in _list_inputs(example) if message.file]
    return (
        len(list_failing_sinks(example)),
        has_unknown_outputs(example),
        any(map(is_failure, replies)),
        any(isinstance(item, RestartAction) for item in example.given),
        len(file_names) > len(set(file_names)),
        any(isinstance(item, WaitAction) for item in example.given),
        len(replies) > len(example.replies),
        len(example.given),
    )


def _select_examples(design: Design, flow: Flow, sink: SinkProfile, examples: Sequence[Example]) -> tuple[str, ...]:
    """Return the name of an example in which `sink` accepts a message, or of several that may, for an SQL sink."""
    candidates = [example for example in examples if sink.name not in list_failing_sinks(example)]
    if certain := next((example for example in candidates if example.expect.get(sink.name)), None):
        return (certain.name,)
    if sink.scheme not in SQL_SCHEMES:
        return ()
    if sink.role != "lookup":
        uri = next(owner.sinks[sink.name] for owner in design.get_reachable_flows(flow.id) if sink.name in owner.sinks)
        candidates = [example for example in candidates if list_changed_tables(design, uri, example)]
    return tuple(example.name for example in candidates[:_MAX_CANDIDATE_COUNT])


def _create_sink_scenario(flow: Flow, kind: ScenarioKind, sink: SinkProfile, names: tuple[str, ...]) -> Scenario:
    reason = "" if names else f"no example delivers a message to `{sink.name}` without an error"
    return Scenario(flow=flow.id, kind=kind, sink=sink.name, examples=names, skip_reason=reason)


def _derive_source_scenarios(design: Design, flow: Flow, examples: Sequence[Example]) -> Iterator[Scenario]:
    """Yield the scenarios with a bad input. `examples` are those without an error, the simplest first."""
    delivering_examples = [example for example in examples if _has_output(example)] or examples
    yield _create_input_scenario(flow, "poison", delivering_examples, "every example expects an error")
    source = resolve_with_defaults(flow.source, design)
    # With a name filter and another read lock, the design relies on a sender that renames each finished file.
    is_renamed_by_sender = _OTHER_READ_LOCK.search(source) and _NAME_FILTER.search(source)
    if get_effective_scheme(flow.source, design) in FILE_SCHEMES and not is_renamed_by_sender:
        with_content = [example for example in delivering_examples if any(each.body for each in _list_inputs(example))]
        yield _create_input_scenario(flow, "partial-file", with_content, "no example delivers a file with content")


def _create_input_scenario(flow: Flow, kind: ScenarioKind, examples: Sequence[Example], skip_reason: str) -> Scenario:
    names = tuple(example.name for example in examples[:1])
    return Scenario(flow=flow.id, kind=kind, examples=names, skip_reason="" if names else skip_reason)


def _derive_process_scenarios(
    design: Design, flow: Flow, names_by_sink: dict[SinkProfile, tuple[str, ...]]
) -> Iterator[Scenario]:
    outputs = {sink: names for sink, names in names_by_sink.items() if sink.role == "output"}
    yield from (_create_sink_scenario(flow, "kill", sink, names) for sink, names in outputs.items())
    for sink, names in islice(((sink, names) for sink, names in outputs.items() if names), 1):
        yield _create_sink_scenario(flow, "stop", sink, names)
        owners = (owner for owner in design.get_reachable_flows(flow.id) if sink.name in owner.sinks)
        if any(policy.retries for owner in owners for policy in owner.on_error):
            yield _create_sink_scenario(flow, "stop-retrying", sink, names)
        yield Scenario(flow=flow.id, kind="downtime", examples=names[:1])
        is_file_source = get_effective_scheme(flow.source, design) in FILE_SCHEMES
        has_size_limit = _SIZE_LIMIT.search(resolve_with_defaults(flow.source, design))
        if is_file_source and not has_size_limit and (example := _find_splitting_example(flow)):
            yield Scenario(flow=flow.id, kind="large-file", examples=(example.name,))


def _find_splitting_example(flow: Flow) -> Example | None:
    """Return an example in which `flow` splits one file, or None if `flow` does not split its input."""
    examples = [example for example in flow.examples if not example.error and _has_output(example)]
    examples = sorted((example for example in examples if _gives_record_file(example)), key=_estimate_complexity)
    for example in examples:
        counts = [sum(message.times for message in messages) for messages in example.expect.values()]
        counts += [len(rows) - len(example.rows_before.get(table, ())) for table, rows in example.rows_after.items()]
        has_retries = any(is_failure(reply) for replies in example.replies.values() for reply in replies)
        if max(counts) > 1 and not has_retries and (flow.steps is None or "split" in iterate_keys(flow.steps)):
            return example
    return examples[0] if examples and "split" in iterate_keys(flow.steps) else None


def _gives_record_file(example: Example) -> bool:
    """Return whether the only input of `example` is XML or has several lines. Camel cannot stream one JSON document."""
    match [message.body for message in _list_inputs(example)]:
        case [MessageBody(kind="xml")]:
            return True
        case [MessageBody(kind="file", text=path)]:
            return path.lower().endswith(_RECORD_FILE_SUFFIXES)
        case [MessageBody(kind="text", text=text)]:
            return text.lstrip().startswith("<") or ("\n" in text.strip() and not _is_json_document(text))
    return False


def _is_json_document(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _select_hostile_examples(flow: Flow) -> list[Example]:
    """Return the examples whose text gets hostile characters: first one for each set of sinks, then the others."""
    first_by_sinks: dict[frozenset[str], Example] = {}
    examples = sorted(flow.examples, key=lambda example: (example.error, _estimate_complexity(example)))
    for example in examples:
        first_by_sinks.setdefault(frozenset([*example.expect, *example.rows_after]), example)
    ordered_examples = {example.name: example for example in (*first_by_sinks.values(), *examples)}
    return list(ordered_examples.values())[: max(_MAX_HOSTILE_EXAMPLE_COUNT, len(first_by_sinks))]


def _may_have_text(example: Example) -> bool:
    """Return false if the inputs, the replies and the initial rows of `example` certainly have no text value."""
    inputs = _list_inputs(example)
    replies = [reply for replies in example.replies.values() for reply in replies]
    bodies = [message.body for message in (*inputs, *replies) if message.body and message.body.kind != "binary"]
    return (
        any(_JSON_STRING_VALUE_END.search(body.text) if body.kind == "json" else body.text for body in bodies)
        or any(message.key or message.file or _PATH_VALUE.search(message.path or "") for message in inputs)
        or any(isinstance(value, str) for message in inputs for value in message.headers.values())
        or any(value.kind == "text" for message in (*inputs, *replies) for value in message.variables.values())
        or any(example.rows_before.values())
    )


def _has_output(example: Example) -> bool:
    return any(example.expect.values()) or any(example.rows_after.values())


def _list_inputs(example: Example) -> list[ExampleMessage]:
    return [item for item in example.given if isinstance(item, ExampleMessage)]
