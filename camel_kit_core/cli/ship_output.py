"""The output of `ship`. `--status` and `--list` import only this module, so its imports must stay few."""

import re
from typing import Any
lazy from collections.abc import Iterator
lazy from pathlib import Path

import click

from camel_kit_core.document_paths import DOCUMENTS
from camel_kit_core.errors import Refusal
from camel_kit_core.models import STAGES
from camel_kit_core.protocol.handoff import (
    MAX_CHARACTERS,
    build_handoff,
    dump_compact_json,
    format_ship_command,
    format_timestamp,
    list_overridden_settings,
)
from camel_kit_core.protocol.views import build_run_view, format_stage_line
from camel_kit_core.storage.run_store import list_run_ids, open_store
from camel_kit_core.util.plurals import format_count
lazy from camel_kit_core.models import Run
lazy from camel_kit_core.protocol.short_handoff import shorten_handoff

MAX_LISTED_PATHS = 12


def replace_control_characters(text: str) -> str:
    """Return `text` with `?` for each control character, so that untrusted text cannot control the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def show_run(run: Run, handoff: dict[str, Any], as_json: bool) -> int:
    """Print `run`, or with `as_json` its `handoff`, and return the exit code."""
    click.echo(
        dump_compact_json(handoff)
        if as_json
        else replace_control_characters("\n".join(_format_run_lines(run, handoff)))
    )
    return int(run.status == "FAILED" or bool(run.question and run.question.blocker))


def show_status(project: Path, run_id: str | None, as_json: bool, is_short: bool) -> int:
    """Print the run `run_id` (None for the latest) with its stages and settings, and return the exit code."""
    store = open_store(project, run_id)
    state = store.load_state()
    run = build_run_view(store, state)
    is_damaged = state.status != "ABORTED" and store.find_damaged_digests(state)
    if as_json and is_damaged:
        raise store.create_damage_error()
    if not as_json:
        lines = [f"Run {run.id}: {run.status} (backend {run.backend}, ask {run.ask})"]
        if state.host_version:
            lines.append(f"Host version: {state.host_version}")
        lines += [f"{path}: {'found' if (run.tree / path).is_file() else 'missing'}" for path in DOCUMENTS.values()]
        lines += [format_stage_line(state, stage) for stage in STAGES]
        lines += [f"{key} = {text} (from {origin})" for key, text, origin in list_overridden_settings(run)]
        if is_damaged:
            lines.append(str(store.create_damage_error()))
        click.echo(replace_control_characters("\n".join(lines)))
    return show_stored_run(run, as_json, is_short)


def show_stored_run(run: Run, as_json: bool, is_short: bool) -> int:
    """Print `run`, which this command has not driven, and return the exit code."""
    handoff = build_handoff(run, is_short=is_short)
    return show_run(run, shorten_handoff(run, handoff, is_status=True) if is_short else handoff, as_json)


def _format_run_lines(run: Run, handoff: dict[str, Any]) -> Iterator[str]:
    if run.question:
        yield run.question.text
        yield from (f"  {option.id}: {option.label}" for option in run.question.options)
        yield f"To answer: {format_ship_command(run, '--resume', run.id, '--answer', 'OPTION_ID')} [--text WORDS]"
        return
    if run.published:
        yield from (f"  {path}" for path in handoff["run"]["published"][:MAX_LISTED_PATHS])
        yield f"Published {format_count(len(run.published), 'file')}. Report: {run.report}"
    elif run.status == "ABORTED" and run.report:
        yield f"Report: {run.report}"
    yield from (f"Skipped: {check}" for check in run.skipped)
    if tokens := run.usage.input_tokens + run.usage.output_tokens:
        yield f"Used {tokens} tokens, ${run.usage.cost:.2f}."
    yield run.message
    for task in handoff["tasks"]:
        yield f"Task {task['taskId']} ({task['role']} {task['flow']}".rstrip() + f"): {task['brief']}"
        yield f"  {format_ship_command(run, '--submit', run.id, '--result', task['resultPath'])}"
        if "call" in task:
            yield f"  call: {dump_compact_json(task['call'])}"
    if run.status == "FAILED":
        yield f"To try again: {format_ship_command(run, '--resume', run.id)}"


def show_list(project: Path, as_json: bool) -> int:
    """Print the runs of `project`, newest first. With `as_json`, print only as many as fit in a handoff."""
    run_ids = list_run_ids(project)
    rows: list[dict[str, Any]] = []
    remaining_characters = MAX_CHARACTERS - 100
    for run_id in reversed(run_ids):
        row = _build_run_row(project, run_id)
        if as_json and (remaining_characters := remaining_characters - len(dump_compact_json(row)) - 1) < 0:
            break
        rows.append(row)
    if as_json:
        click.echo(dump_compact_json({"schemaVersion": 1, "runs": rows, "total": len(run_ids)}))
    else:
        layout = "{id}  {state:<9}  {stage:<10}  {backend:<14}  {title}"
        lines = [layout.format(**row, state="WAITING" if row.get("waiting") else row["status"]) for row in rows]
        click.echo(replace_control_characters("\n".join(lines)) or "No runs yet.")
    return 0


def _build_run_row(project: Path, run_id: str) -> dict[str, Any]:
    """Return the entry of `--list` for `run_id`. An unreadable run is FAILED, with the error code as its title."""
    try:
        store = open_store(project, run_id)
        run = build_run_view(store, store.load_state())
    except Refusal as refusal:
        return {"id": run_id, "status": "FAILED", "stage": "", "backend": "", "title": refusal.code}
    return {
        "id": run.id,
        "status": run.status,
        "stage": run.stage,
        "backend": run.backend,
        "title": " ".join(run.title.split())[:80],
        "started": format_timestamp(run.started),
        "waiting": run.waiting,
    }
