"""A parent agent and its workers without a model. It drives a native run through the real CLI."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from camel_kit_core.util.processes import CLI_COMMAND, run_process

type JsonObject = dict[str, Any]
type AgentScript = Callable[[JsonObject], str] | Mapping[str, str | Sequence[str]]


def answer(task: JsonObject, files: Mapping[str, str] | None = None, **head: object) -> str:
    """Return a worker's result for the handoff's `task`, with `files` by path.

    `head` sets its header fields, such as `status`, `summary` and `findings`.
    """
    lines = [f"=== camel-kit result {task['taskId']}"]
    lines += [f"{key}: {json.dumps(value)}" for key, value in {"status": "done", **head}.items()]
    for path, text in (files or {}).items():
        lines += [f"=== file {path}", text.removesuffix("\n")]
    return "\n".join([*lines, "=== end", ""])


class ShipOutcome(NamedTuple):
    """The result of one call of the CLI. After a refusal, `handoff` is empty and `stderr` has the cause."""

    code: int
    handoff: JsonObject
    stderr: str

    @property
    def status(self) -> str:
        """The run's status, or "" after a refusal."""
        return str(self.handoff.get("run", {}).get("status", ""))


class ScriptedAgent:
    """Drives runs of `backend` in `project`, with `env` added to the environment.

    `script` is a function from a task to its result, or a mapping from a file's path to its text. With a mapping, a
    task's result has those of its `files` that are in the mapping, so a review passes. A list of texts supplies one for
    each request of that file, and then repeats the last.
    """

    def __init__(
        self, project: Path, backend: str, script: AgentScript, *, env: Mapping[str, str] | None = None
    ) -> None:
        self.project = project
        self.backend = backend
        self.tasks: list[JsonObject] = []  # as first listed, so with `call`
        self.outcomes: list[ShipOutcome] = []
        self._script = script
        self._env = {**os.environ, **(env or {})}
        self._request_counts: Counter[str] = Counter()
        self._submitted_task_ids: set[str] = set()

    def ship(self, *arguments: object) -> ShipOutcome:
        """Start a run with `arguments`, and answer its tasks until it pauses, ends or refuses."""
        return self.drive_run(self.call(*arguments, "--backend", self.backend))

    def resume(self, *arguments: object) -> ShipOutcome:
        """Resume a run with `arguments`, and answer its tasks until it pauses, ends or refuses."""
        return self.drive_run(self.call("--resume", *arguments))

    def drive_run(self, outcome: ShipOutcome) -> ShipOutcome:
        """Answer the tasks of `outcome`, and of each later outcome, until the run is no longer RUNNING."""
        while outcome.status == "RUNNING":
            tasks = outcome.handoff.get("tasks")
            if tasks and tasks[0]["taskId"] in self._submitted_task_ids:
                raise AssertionError(f"task {tasks[0]['taskId']} is still pending after its answer was accepted")
            outcome = self.submit_result(tasks[0]) if tasks else self.call("--resume", outcome.handoff["run"]["id"])
        return outcome

    def submit_result(self, task: JsonObject, text: str | None = None) -> ShipOutcome:
        """Save `text`, or else the script's result, for `task`, and submit it."""
        result = Path(task["resultPath"])
        result.parent.mkdir(parents=True, exist_ok=True)
        result.write_text(self._build_result(task) if text is None else text, encoding="utf-8")
        outcome = self.call("--submit", task["runId"], "--result", result)
        if outcome.handoff:
            self._submitted_task_ids.add(task["taskId"])
        return outcome

    def call(self, *arguments: object) -> ShipOutcome:
        """Run `camel-kit ship ARGUMENTS --json` once."""
        command = [*CLI_COMMAND, "ship", *map(str, arguments), "--json"]
        result = run_process(command, cwd=self.project, timeout=900, env=self._env)
        outcome = ShipOutcome(result.exit_code, json.loads(result.stdout or "{}"), result.stderr + result.stop_reason)
        self.outcomes.append(outcome)
        self.tasks += [task for task in outcome.handoff.get("tasks") or () if task.get("call")]
        return outcome

    def _build_result(self, task: JsonObject) -> str:
        if callable(self._script):
            return _call_planner_script(self._script, task) if task["role"] == "planner" else self._script(task)
        files = {}
        for path in task["files"]:
            if (texts := self._script.get(path)) is not None:
                files[path] = (
                    texts if isinstance(texts, str) else texts[min(self._request_counts[path], len(texts) - 1)]
                )
                self._request_counts[path] += 1
        return answer(task, files)


def _call_planner_script(script: Callable[[JsonObject], str], task: JsonObject) -> str:
    """Return the result of `script` for the planner's `task`, or one with no file if `script` does not handle it.

    A design that does not trace its statements causes such a task, which accepts a result with no file.
    """
    try:
        text = script(task)
    except LookupError, StopIteration:
        return answer(task)
    paths = re.findall(r"^=== file (.+)$", text or "", re.MULTILINE)
    return text if text and set(paths) <= set(task["files"]) else answer(task)
