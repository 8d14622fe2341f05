"""The polling loop of `watch`. Each run is a separate `ship` process, and all share the project's execution slots."""

import re
import time
from collections import Counter
from functools import partial
from typing import NamedTuple
lazy import subprocess
lazy from collections.abc import Sequence
lazy from pathlib import Path

import click
from attrs import Factory, define, evolve

from camel_kit_core.api import EXECUTION_SLOTS, ErrorCode, Refusal, kill_process_tree, start_ship
from camel_kit_github import state
from camel_kit_github.client import GitHubClient, GitHubRequestError, GitHubUnavailableError, Json
from camel_kit_github.issue_tracker.issues import TRIGGER_LABEL, GitHubIssue, list_labelled_issues, read_issue
from camel_kit_github.preparation import connect_to_repository
from camel_kit_github.settings import INTERVAL
from camel_kit_github.text import format_single_line
from camel_kit_github.watch import issue_scheduler
from camel_kit_github.watch.issue_scheduler import RETRY_DELAYS_SECONDS, ShipCommand
lazy from camel_kit_core.api import Context

ALL_ISSUES = 0  # used as the issue number for an error that affects every issue
POLL_INTERVAL_SECONDS = 0.25
MAX_RETRY_DELAY_SECONDS = 300
# The CLI prints an error as `CODE: message`. With these codes, the issue or the answer must change before a retry.
INPUT_ERROR_PATTERN = re.compile(rf"(?ms)^(?:{ErrorCode.INVALID_INPUT}|{ErrorCode.ISSUE_CHANGED}): .*")


class ShipProcess(NamedTuple):
    process: subprocess.Popen[bytes]
    issue: GitHubIssue
    command: ShipCommand
    log_path: Path


@define
class IssueWatcher:
    """Polls the labelled issues, or only `issue_number`, and runs a `ship` command for each that needs one."""

    context: Context
    options: Sequence[str]  # for each new run
    once: bool = False
    issue_number: int | None = None

    ship_processes: dict[int, ShipProcess] = Factory(dict)
    busy_issues: set[int] = Factory(set)  # issues that other processes are working on
    idle_snapshots: dict[int, tuple[Json, float]] = Factory(dict)  # skipped until the issue or its run changes
    rejected_answers: set[tuple[str, ...]] = Factory(set)
    failure_counts: Counter[int] = Factory(Counter)  # consecutive, by issue number
    deferred_until: dict[int, float] = Factory(dict)
    failed_issues: set[int] = Factory(set)

    def watch_issues(self) -> bool:
        """Poll until interrupted. With `once`, stop when nothing is left to do, and return whether no issue failed."""
        project = self.context.project
        github = self._connect_with_retries()
        lock = state.acquire_lock(project, "watch", f"another `camel-kit watch` is running for {project}")
        self.context.progress(f"Watching {github.name} for issues labelled {TRIGGER_LABEL}")
        try:
            while True:
                due_times = self._poll_issues(evolve(github))  # a new client, because write access can be revoked
                if self.once and not (due_times or self.ship_processes or self.busy_issues):
                    return not self.failed_issues
                self._wait_until(
                    min([*due_times, time.time() + max(self.context.settings[INTERVAL], POLL_INTERVAL_SECONDS)])
                )
        finally:
            for ship_process in self.ship_processes.values():
                kill_process_tree(ship_process.process)
            lock.release()

    def _connect_with_retries(self) -> GitHubClient:
        while True:
            try:
                return connect_to_repository(self.context)[0]
            except GitHubUnavailableError as error:
                if not self._defer_issue(ALL_ISSUES, error):
                    raise
                self._wait_until(self.deferred_until[ALL_ISSUES])

    def _poll_issues(self, github: GitHubClient) -> list[float]:
        """Start the commands that can start, and return the times at which deferred work is due."""
        if self.deferred_until.get(ALL_ISSUES, 0) > time.time():
            return [self.deferred_until[ALL_ISSUES]]
        try:
            issues = (
                list_labelled_issues(github)
                if self.issue_number is None
                else self._list_single_issue(github, self.issue_number)
            )
        except (GitHubUnavailableError, GitHubRequestError) as error:
            if not self._defer_issue(ALL_ISSUES, error):
                raise
            return [self.deferred_until[ALL_ISSUES]]
        self.failure_counts[ALL_ISSUES] = 0
        issues = [issue for issue in issues if issue.number not in self.ship_processes]
        self.busy_issues = {issue.number for issue in issues if self._is_busy(issue.number)}
        due_times = [self._schedule_issue(issue) for issue in issues if issue.number not in self.busy_issues]
        return [due_time for due_time in due_times if due_time]

    @staticmethod
    def _list_single_issue(github: GitHubClient, number: int) -> list[GitHubIssue]:
        issue = read_issue(github, number)
        return [issue] if TRIGGER_LABEL in map(str.lower, issue.labels) else []

    def _is_busy(self, number: int) -> bool:
        try:
            return issue_scheduler.is_busy(self.context.project, number)
        except Refusal:
            return False  # its state is damaged, which `_schedule_issue` reports

    def _schedule_issue(self, issue: GitHubIssue) -> float | None:
        """Advance `issue` unless it is deferred or too many runs are active. Returns the time to try again, if any."""
        number = issue.number
        if self.once and self.failure_counts[number] > len(RETRY_DELAYS_SECONDS):
            return None
        if (
            deferred_until := max(self.deferred_until.get(number, 0), self.deferred_until.get(ALL_ISSUES, 0))
        ) > time.time():
            return deferred_until
        # Twice the slots: while some runs execute, as many again can be designed and planned.
        if len(self.ship_processes) + len(self.busy_issues) >= 2 * self.context.settings[EXECUTION_SLOTS]:
            return None
        try:
            return self._advance_issue(issue)
        except Refusal as error:
            return self.deferred_until[number] if self._defer_issue(number, error) else None

    def _advance_issue(self, issue: GitHubIssue) -> float | None:
        """Start the next command for `issue`, or return the time at which it may start."""
        run = state.read_claim(self.context.project, issue.number)[1]
        snapshot = (issue.fields, run.updated if run else 0)
        if self.idle_snapshots.get(issue.number) == snapshot:
            return None
        if (
            self.once
            and self.issue_number
            and (cause := issue_scheduler.report_missing_run(self.context.project, issue))
        ):
            _print_status(issue.number, cause)
            self.failed_issues.add(issue.number)
            return None
        command = issue_scheduler.select_next_command(
            self.context.project, issue, self.options, partial(_print_status, issue.number)
        )
        if command is None or tuple(command.arguments) in self.rejected_answers:
            self.failure_counts[issue.number] = 0
            # An answer shows in the listing as a higher count of comments, once the question itself does.
            if not (run and run.question) or issue.fields.get("comments"):
                self.idle_snapshots[issue.number] = snapshot
        elif command.not_before > time.time():
            return command.not_before
        else:
            self._start_command(issue, command)
        return None

    def _start_command(self, issue: GitHubIssue, command: ShipCommand) -> None:
        _print_status(issue.number, command.description)
        command.record_retry()
        project = self.context.project
        log_path = state.create_state_directory(project) / f"issue-{issue.number}.log"
        process = start_ship(project, command.arguments, log_path)
        self.ship_processes[issue.number] = ShipProcess(process, issue, command, log_path)

    def _wait_until(self, deadline: float) -> None:
        """Sleep until the time `deadline`, or until a process that works on an issue exits."""
        while time.time() < deadline:
            time.sleep(POLL_INTERVAL_SECONDS)
            exited = [
                number
                for number, ship_process in self.ship_processes.items()
                if ship_process.process.poll() is not None
            ]
            for number in exited:
                try:
                    self._handle_process_exit(self.ship_processes.pop(number))
                except Refusal as error:
                    self._defer_issue(number, error)
            if exited or not all(map(self._is_busy, self.busy_issues)):
                return

    def _handle_process_exit(self, ship_process: ShipProcess) -> None:
        """Report the result of `ship_process`. Raises Refusal if it stopped for a reason that a retry may resolve."""
        number, failed = ship_process.issue.number, ship_process.process.returncode != 0
        output = ship_process.log_path.read_text(encoding="utf-8", errors="replace")
        run = state.read_claim(self.context.project, number)[1]
        self.failed_issues = self.failed_issues | {number} if failed else self.failed_issues - {number}
        if run and ship_process.command.has_advanced(run):
            self.failure_counts[number] = 0
            _print_status(number, f"waits for an answer: {run.question.text}" if run.question else run.message)
        elif input_error := INPUT_ERROR_PATTERN.search(output):
            _print_status(number, input_error[0])
            issue_scheduler.report_rejection(
                self.context.project, ship_process.issue, ship_process.command, input_error[0]
            )
            if ship_process.command.question_id:
                self.rejected_answers.add(tuple(ship_process.command.arguments))
        else:
            last_line = output.strip().rpartition("\n")[2] or f"exit code {ship_process.process.returncode}"
            raise Refusal(ErrorCode.RUN_STOPPED, f"{last_line} (see {ship_process.log_path})")

    def _defer_issue(self, number: int, error: Refusal) -> bool:
        """Report `error` and delay issue `number` with backoff. Returns whether it will be retried."""
        failure_count = self.failure_counts[number]
        self.failure_counts[number] += 1
        self.deferred_until[number] = time.time() + (
            RETRY_DELAYS_SECONDS[failure_count]
            if failure_count < len(RETRY_DELAYS_SECONDS)
            else MAX_RETRY_DELAY_SECONDS
        )
        if (
            isinstance(error, GitHubUnavailableError) and error.retry_after_seconds
        ):  # a rate limit applies to every request
            self.deferred_until[ALL_ISSUES] = time.time() + error.retry_after_seconds
        _print_status(number, str(error))
        gives_up = self.once and failure_count >= len(RETRY_DELAYS_SECONDS)
        if gives_up:
            self.failed_issues.add(number)
        return not gives_up


def _print_status(number: int, text: str) -> None:
    """Print the first lines of `text`, prefixed with the issue `number`."""
    for line in text.strip().splitlines()[:12]:
        click.echo(
            f"Issue #{number}: {format_single_line(line, 500)}"
            if number != ALL_ISSUES
            else format_single_line(line, 500)
        )
