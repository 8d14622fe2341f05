"""The handoff: the JSON that `ship --json` prints for the parent agent."""

import json
import os
import shlex
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
lazy from collections.abc import Iterable, Mapping, Sequence
lazy from subprocess import list2cmdline

from camel_kit_core.core_settings import AGENT_SETTINGS, APPROVAL_REQUIRED
from camel_kit_core.requirement_summary import list_unproven_requirements
lazy from camel_kit_core.models import Call, Question, Run, Task

MAX_CHARACTERS = 15_900
MAX_TASK_CHARACTERS = 12_000
MAX_MESSAGE_CHARACTERS = 3_500
MAX_LIST_CHARACTERS = 1_000
MAX_UNPROVEN_CHARACTERS = 2_000


def build_handoff(
    run: Run,
    task_calls: Mapping[str, Call] | None = None,
    question_call: Call | None = None,
    persist_calls: Sequence[Call] = (),
    advice: str = "",
    preface: str = "",
    *,
    is_short: bool = False,
) -> dict[str, Any]:
    """Return the handoff for `run`, shortened to `MAX_CHARACTERS`.

    `task_calls` (by task id), `question_call` and `persist_calls` are tool calls for the agent to make. `advice`
    precedes the `next` text, and `preface` the run's message. With `is_short`, `next` is that of the short handoff.
    """
    calls = task_calls or {}
    tasks = [task for task in run.tasks if task.status == "pending" and run.native]
    result: dict[str, Any] = {
        "schemaVersion": 1,
        "run": _build_run_entry(run, preface),
        "tasks": [build_task_entry(run.id, task, calls.get(task.id)) for task in tasks],
        "question": _build_question_entry(run.question, question_call) if run.question else None,
        "next": " ".join(filter(None, (advice, _format_next_step(run, tasks, calls, question_call, is_short)))),
    }
    with_calls = result | {
        "calls": list(map(_build_call_entry, persist_calls)),
        "next": f"Make each of `calls`. {result['next']}",
    }
    return (
        with_calls
        if persist_calls and len(dump_compact_json(with_calls)) < MAX_CHARACTERS
        else _truncate_handoff(result)
    )


def dump_compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _truncate_handoff(result: dict[str, Any]) -> dict[str, Any]:
    """Shorten the question and the message of `result` until it fits. JSON makes non-ASCII text six times as long."""
    question = result["question"] or {}
    if len(dump_compact_json(result)) > MAX_CHARACTERS:
        question.pop("call", None)
    if len(dump_compact_json(result)) > MAX_CHARACTERS:
        for option in question.get("options", ()):  # the id of a worker's option has the same text
            option["label"] = option["label"] if len(option["label"]) <= 40 else f"{option['label'][:37]}..."
    while (
        len(dump_compact_json(result)) > MAX_CHARACTERS
        and len(result["run"]["message"] + question.get("text", "")) > 100
    ):
        for entry, key in ((result["run"], "message"), (question, "text")):
            if key in entry:
                entry[key] = entry[key][: len(entry[key]) // 2] + "..."
    return result


def _build_run_entry(run: Run, preface: str) -> dict[str, Any]:
    """Return the handoff's `run` object, with `preface` before the message."""
    entry: dict[str, Any] = {
        "id": run.id,
        "status": run.status,
        "stage": run.stage,
        "backend": run.backend,
        "ask": run.ask,
        "message": _truncate_message(f"{preface} {run.message}".strip(), is_completed=run.status == "COMPLETED"),
        "report": str(run.report or ""),
        "published": truncate_list(_sort_by_directory_size(run.published)),
        "skipped": truncate_list(run.skipped),
    }
    usage = run.usage
    # Only a completed run has no tasks, and so has room for this list.
    unproven_ids = [item.id for item in list_unproven_requirements(run.evidence) if run.status == "COMPLETED"]
    extras = {
        "unproven": truncate_list(unproven_ids, MAX_UNPROVEN_CHARACTERS),
        "waiting": run.waiting,
        "usage": usage.input_tokens + usage.output_tokens
        and {"inputTokens": usage.input_tokens, "outputTokens": usage.output_tokens, "cost": round(usage.cost, 6)},
        "settings": {
            key: {"value": text[:100], "origin": origin} for key, text, origin in list_overridden_settings(run)
        },
    }
    return entry | {key: value for key, value in extras.items() if value}


def _truncate_message(message: str, *, is_completed: bool) -> str:
    """Shorten `message` to `MAX_MESSAGE_CHARACTERS`. That of a completed run keeps its end, which has the verdict."""
    if is_completed and len(message) > MAX_MESSAGE_CHARACTERS:
        return f"...{message[3 - MAX_MESSAGE_CHARACTERS :]}"
    return message[:MAX_MESSAGE_CHARACTERS]


def _sort_by_directory_size(paths: Sequence[str]) -> list[str]:
    """Sort `paths` by the file count of their directory, so that truncation drops files of the largest first."""
    sizes = Counter(path.rpartition("/")[0] for path in paths)
    return sorted(paths, key=lambda path: sizes[path.rpartition("/")[0]])


def list_overridden_settings(run: Run) -> list[tuple[str, str, str]]:
    """Return the key, value and origin of each agent or approval setting of `run` that is not at its default."""
    values = ((setting.key, run.settings.get_value(setting)) for setting in (*AGENT_SETTINGS, APPROVAL_REQUIRED))
    return [(key, value.text, value.origin) for key, value in values if value.origin != "default"]


def build_task_entry(run_id: str, task: Task, call: Call | None) -> dict[str, Any]:
    """Return the element of the handoff's `tasks` for `task`, with `call` if there is one."""
    entry = {
        "taskId": task.id,
        "runId": run_id,
        "stage": task.stage,
        "role": task.role,
        "flow": task.flow,
        "attempt": task.attempt,
        "inputDigest": task.input_digest,
        "deadline": format_timestamp(task.deadline),
        "workingDirectory": str(task.working_directory),
        "brief": str(task.brief),
        "files": list(task.files),
        "resultPath": str(task.result_path),
    }
    return entry | {"call": _build_call_entry(call)} if call else entry


def format_timestamp(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _build_question_entry(question: Question, call: Call | None) -> dict[str, Any]:
    options = [{"id": option.id, "label": option.label} for option in question.options]
    entry = {"id": question.id, "blocker": question.blocker, "text": question.text, "options": options}
    return entry | {"call": _build_call_entry(call)} if call else entry


def _build_call_entry(call: Call) -> dict[str, Any]:
    return {"tool": call.tool, "arguments": dict(call.arguments)}


def truncate_list(items: Iterable[str], max_characters: int = MAX_LIST_CHARACTERS) -> list[str]:
    """Return the leading `items` that fit into `max_characters` of JSON."""
    shown_items: list[str] = []
    remaining_characters = max_characters
    for item in items:
        if (remaining_characters := remaining_characters - len(dump_compact_json(item))) < 0:
            break
        shown_items.append(item)
    return shown_items


def _format_next_step(
    run: Run, tasks: Sequence[Task], calls: Mapping[str, Call], question_call: Call | None, is_short: bool
) -> str:
    """Return the instruction that tells the agent what to do next with `run`. Its command repeats the output flag."""
    flag = "--short" if is_short else "--json"
    resume_command = format_ship_command(run, "--resume", run.id, flag)
    if run.status == "COMPLETED":
        subject = "all of `run`" if is_short else "`run.message`, `run.report` and `run.published`"
        return f"Tell the user {subject}."
    if run.status == "ABORTED":
        return "Tell the user `run.message`. The run has ended."
    if run.status == "FAILED":
        return f"Show the user `run.message` and wait. When they say to try again, run: {resume_command}"
    if run.question:
        instruction = "Make `question.call`" if question_call else "Show the user `question.text` and its options"
        answer_command = format_ship_command(run, "--resume", run.id, "--answer", "OPTION_ID", flag)
        return (
            f"{instruction}; never answer for them. "
            f"Then run, with --text WORDS for words of their own: {answer_command}"
        )
    if not tasks:
        return f"Run: {resume_command}" if is_short else f"To wait for the checks, run: {resume_command}"
    path = tasks[0].result_path.name if is_short else _format_project_path(run, tasks[0].result_path)
    result_argument = path if len(tasks) == 1 else "RESULT_PATH"
    submit_command = format_ship_command(run, "--submit", run.id, "--result", result_argument, flag)
    if not calls:
        return f"Already dispatched. Save each reply at `resultPath`, and run: {submit_command}"
    if is_short and len(tasks) == 1:
        return f"Make `call` once, save its reply unchanged at `resultPath`, run: {submit_command}"
    return f"Make each `call` once, save its reply unchanged at `resultPath`, and run: {submit_command}"


def _format_project_path(run: Run, path: Path) -> str:
    """Return `path` relative to the project of `run` if it is inside it. `--result` accepts both forms."""
    return str(path.relative_to(run.project) if path.is_relative_to(run.project) else path)


def format_ship_command(run: Run, *arguments: str) -> str:
    """Return `camel-kit ship` with `arguments`, quoted for this platform, with `--project-dir` if `run` needs it."""
    project_option = () if Path.cwd() == run.project else ("--project-dir", str(run.project))
    command_words = ["camel-kit", "ship", *arguments, *project_option]
    if os.name == "nt":
        return list2cmdline(command_words)
    return shlex.join(command_words)
