"""Builds the JSON data of the run page and the settings page. The client inserts all of it as text."""

from difflib import unified_diff
from typing import Any

from attrs import asdict

from camel_kit_board.actions import list_text_options
from camel_kit_board.cards import build_card
from camel_kit_board.evidence import build_evidence_view
from camel_kit_core import hookspecs
from camel_kit_core.api import (
    MASK,
    Refusal,
    Settings,
    format_count,
    get_changed_files,
    is_literal_secret,
    list_modified_inputs,
    mask_secrets,
    read_run_documents,
)
lazy from camel_kit_core.api import Context, Setting
lazy from camel_kit_core.models import Run, Task

MAX_DIFF_LINES = 2_000  # for one file


def build_run_details(run: Run, context: Context) -> dict[str, Any]:
    """Return the card of `run` with its question, flows, tasks, evidence and settings."""
    return {
        **build_card(run, context),
        "status": run.status,
        "stage": run.stage,
        "backend": run.backend,
        "native": run.native,
        "message": run.message,
        "question": run.question and asdict(run.question) | {"textOptions": list_text_options(run.question)},
        "modifiedInputs": list_modified_inputs(run) if run.question else [],
        "documents": list(read_run_documents(run)),
        "flows": [asdict(flow) for flow in run.flows],
        "tasks": [_build_task_row(task) for task in run.tasks],
        "evidence": build_evidence_view(run),
        "defaults": run.defaults_taken,
        "settings": build_setting_rows(run.settings, context),
    }


def _build_task_row(task: Task) -> dict[str, Any]:
    fields = {
        name: getattr(task, name) for name in ("role", "flow", "attempt", "status", "backend", "model", "summary")
    }
    return {**fields, "tokens": task.usage.input_tokens + task.usage.output_tokens, "cost": task.usage.cost}


def build_file_diffs(run: Run) -> list[dict[str, Any]]:
    """Return the unified diff and the line counts of each file that `run` changes."""
    files = []
    for path, (before, after) in sorted(get_changed_files(run).items()):
        lines = list(unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]
        added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
        omitted_count = len(lines) - MAX_DIFF_LINES
        truncation_notice = [f"… and {format_count(omitted_count, 'more line')}"] if omitted_count > 0 else []
        files.append(
            {"path": path, "added": added, "removed": removed, "lines": lines[:MAX_DIFF_LINES] + truncation_notice}
        )
    return files


def build_setting_rows(values: Settings, context: Context) -> list[dict[str, str]]:
    """Return each declared setting with its value in `values` and its origin.

    Undeclared keys may hold secrets, and are omitted.
    """
    declared: list[Setting[object]] = context.plugins.collect_items(hookspecs.register_settings)
    members = [
        setting._replace(key=key)
        for setting in declared
        for key in (filter(setting.matches_key, values.values) if "*" in setting.key else [setting.key])
    ]
    return [
        {
            "key": key,
            "value": _mask_setting(key, values.get_value(setting).text),
            "origin": values.get_value(setting).origin,
            "help": setting.help,
        }
        for key, setting in sorted({member.key: member for member in members}.items())
    ]


def list_setting_errors(values: Settings, context: Context) -> dict[str, str]:
    """Return the reason for which `ship` refuses each invalid or misspelled setting in `values`, by key."""
    declared: list[Setting[object]] = context.plugins.collect_items(hookspecs.register_settings)
    errors = {}
    for key, value in values.values.items():
        try:
            Settings({key: value}).validate_values(declared)
        except Refusal as error:
            errors[key] = error.message.replace(repr(value.text), repr(_mask_setting(key, value.text)))
    return errors


def _mask_setting(key: str, text: str) -> str:
    """Return the value `text` of the setting `key` without its secrets. `env:NAME` only refers to one."""
    return MASK if is_literal_secret(key, text) and not text.startswith("env:") else mask_secrets(text)
