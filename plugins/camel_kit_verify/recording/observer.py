"""Runs the inputs of examples on a project, and returns what its routes did."""

import re
lazy from collections.abc import Iterable, Sequence
lazy from pathlib import Path

from attrs import evolve

from camel_kit_catalog.schemes import SQL_SCHEMES, TESTED_FILE_SCHEMES
from camel_kit_citrus.fixtures import select_fixtures
from camel_kit_citrus.generator import load_fixtures
from camel_kit_citrus.test_generator import collect_flow_facts, generate_observation_test
from camel_kit_design.endpoints import get_effective_scheme, resolve_with_defaults
from camel_kit_design.infrastructure import has_database
from camel_kit_design.model import ExampleMessage
from camel_kit_jvm.snapshot import FileContent, read_snapshot
from camel_kit_verify.execution.build_context import prepare_build
from camel_kit_verify.execution.executors import (
    execute_with_progress,
    find_reason_against_daemon,
    open_executor,
    try_requests_in_daemon,
)
from camel_kit_verify.execution.requests import create_example_request
from camel_kit_verify.execution.sources import collect_sources
from camel_kit_verify.recording.observation import Observation, parse_observation
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.model import Design, Example
lazy from camel_kit_verify.execution.requests import HarnessOutcome

_WRITTEN_TABLE = re.compile(r"(?i)\b(?:insert\s+into|merge\s+into|delete\s+from|(?<!for )(?<!do )update)\s+(\w[\w.]*)")


def observe_examples(
    root: Path,
    design: Design,
    examples: Sequence[Example],
    context: Context,
    *,
    shifts_date: Sequence[bool] = (False,),
    prefers_daemon: bool = False,
) -> list[list[Observation]]:
    """Return the observations of each of `examples` on the generated project in `root`. Raises `BuildError`.

    Each example runs once for each item of `shifts_date`, which says whether that run has another date. Only its
    `given`, `replies`, `properties` and `database.before` count, and the tables that `database.after` names.
    With `prefers_daemon`, the daemon is tried even if the tests need the build tool, so the results need a replay.
    """
    inputs = [_request_reports(design, example) for example in examples]
    runs = [(example, is_shifted) for is_shifted in shifts_date for example in inputs]
    outcomes = _run_tests(
        root,
        design,
        [example for example, _ in runs],
        context,
        [shift for _, shift in runs],
        prefers_daemon=prefers_daemon,
    )
    observations = list(map(parse_observation, outcomes))
    return [observations[index :: len(examples)] for index in range(len(examples))]


def replay_examples(root: Path, design: Design, examples: Sequence[Example], context: Context) -> list[HarnessOutcome]:
    """Return the outcome of the ordinary test of each of `examples`, which need not be in `design`."""
    return _run_tests(root, design, examples, context, None)


def _request_reports(design: Design, example: Example) -> Example:
    """Return `example` with expectations that only make the harness report the reply, the rows and the files."""
    flow = design.flows[example.flow_id]
    return evolve(
        example,
        record=False,
        recorded=True,
        expect=dict.fromkeys(example.replies, ()),
        reply=ExampleMessage(),
        error=True,  # a source that waits for a done file gets one only if the example expects a result
        rows_after=dict.fromkeys([*example.rows_after, *_list_written_tables(design, flow.id)], ()),
        files_after=() if get_effective_scheme(flow.source, design) in TESTED_FILE_SCHEMES else None,
    )


def _list_written_tables(design: Design, flow_id: str) -> Iterable[str]:
    uris = (uri for flow in design.get_reachable_flows(flow_id) for uri in flow.sinks.values())
    statements = (
        resolve_with_defaults(uri, design) for uri in uris if get_effective_scheme(uri, design) in SQL_SCHEMES
    )
    return (
        [table.lower() for sql in statements for table in _WRITTEN_TABLE.findall(sql)] if has_database(design) else []
    )


def _run_tests(
    root: Path,
    design: Design,
    examples: Sequence[Example],
    context: Context,
    shifts_date: Sequence[bool] | None,
    *,
    prefers_daemon: bool = False,
) -> list[HarnessOutcome]:
    """Run a test for each of `examples`: an observation with that item of `shifts_date`, or with None a replay."""
    if not examples:
        return []
    tests = [evolve(example, slug=f"recording-{index:05}") for index, example in enumerate(examples)]
    flows = {
        flow.id: evolve(flow, examples=(*flow.examples, *(test for test in tests if test.flow_id == flow.id)))
        for flow in design.flows.values()
    }
    design, flow_ids = evolve(design, flows=flows), dict.fromkeys(test.flow_id for test in tests)
    requests = [create_example_request(flows[test.flow_id], test) for test in tests]
    sources = collect_sources(root, read_snapshot(root), design, context, tested=flow_ids)
    if shifts_date is not None:
        all_facts = collect_flow_facts(design, flow_ids, select_fixtures(design, load_fixtures(context)))
        facts_by_flow = {facts.flow.id: facts for facts in all_facts}
        observation_tests = {
            request.argument: FileContent.from_text(
                generate_observation_test(design, facts_by_flow[test.flow_id], test, shifts_date=is_shifted)
            )
            for request, test, is_shifted in zip(requests, tests, shifts_date, strict=True)
        }
        sources = sources._replace(files=sources.files | observation_tests)
    build = prepare_build(root, sources, context)
    if prefers_daemon and find_reason_against_daemon(build) and (outcomes := try_requests_in_daemon(build, requests)):
        return outcomes
    with open_executor(build) as executor:
        return [outcome for _, outcome in execute_with_progress(build, executor, requests)]
