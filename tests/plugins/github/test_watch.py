import contextlib
import shutil
import subprocess
import time

import psutil
import pytest

from camel_kit_core import api
from camel_kit_core.run_queries import is_run_driven, load_run
from tests.support import CLI_PATH, EXAMPLES, run_cli, wait_until, write_files
from tests.support.github import InjectedFailure, format_relay_design, occupy_slot, run_git

pytestmark = pytest.mark.jvm
ONE_SLOT = ("-p", "execution.slots=1")
HOSTILE = '--force $(touch pwned) `id`; <img src=x> "@everyone" fixes #1 [skip ci]\n../..'


def run_watch_once(project, *options):
    return run_cli("watch", "--once", *options, cwd=project, timeout=3000)


def load_runs(project):
    return [load_run(project, run_id) for run_id in api.list_run_ids(project)]


def count_waiting_runs(project):
    return sum(run.waiting and is_run_driven(run) for run in load_runs(project))


@contextlib.contextmanager
def start_watcher_then_kill(project, *options, kill_runs):
    process = psutil.Popen([CLI_PATH, "watch", *options], cwd=project, stdin=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.suspend()
        for target_process in [*(process.children() if kill_runs else ()), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                target_process.kill()
        process.wait()


def is_building(ship):
    with contextlib.suppress(psutil.NoSuchProcess):
        return any("verify" in child.cmdline() for child in ship.children(recursive=True))
    return False


def assert_one_pull_request_per_issue(github, numbers):
    assert sorted(pull["body"].partition("\n")[0] for pull in github.pulls) == sorted(f"Closes #{n}" for n in numbers)
    assert [run.status for run in load_runs(github.project)] == ["COMPLETED"] * len(numbers)
    assert len(github.list_branches()) == len(numbers)
    phases = [[label for label in github.list_labels(number) if ":phase:" in label] for number in numbers]
    assert phases == [["camel-kit:phase:done"]] * len(numbers)
    assert len(run_git(github.project, "worktree", "list").splitlines()) == 1


@pytest.mark.extended
def test_watch_ships_each_issue_once_when_killed_twice(github):
    numbers = [github.open_issue(f"Relay {name}", format_relay_design(name)) for name in ("orders", "alerts")]
    github.page_size = 1
    github.injected_failures = [
        InjectedFailure("GET /issues", 429, (("Retry-After", "1"),)),
        InjectedFailure("POST /pulls", 403),
    ]

    with occupy_slot(github.project):
        with start_watcher_then_kill(github.project, *ONE_SLOT, kill_runs=True):
            wait_until(lambda: count_waiting_runs(github.project) == 2)
            assert "another `camel-kit watch`" in run_watch_once(github.project).stderr
        wait_until(lambda: count_waiting_runs(github.project) == 0)
        with start_watcher_then_kill(github.project, *ONE_SLOT, kill_runs=False):
            wait_until(lambda: count_waiting_runs(github.project) == 2)
    result = run_watch_once(github.project, *ONE_SLOT)

    assert result.returncode == 0, result.stdout + result.stderr
    assert_one_pull_request_per_issue(github, numbers)
    assert all("waiting" in github.list_phases(number) for number in numbers)
    assert run_watch_once(github.clone_repository(github.project.with_name("elsewhere"))).stdout == ""


def test_watch_only_lists_issues_when_idle_and_terminates_runs_when_stopped(github):
    number = github.open_issue("Relay", format_relay_design("orders"), ("camel-kit", "camel-kit:agent:approval"))
    github.open_issue("Labelled without write access", format_relay_design("a"), labeller="triager")
    command = [CLI_PATH, "watch", "--interval", "500ms", *ONE_SLOT]
    with occupy_slot(github.project), subprocess.Popen(command, cwd=github.project) as watcher:
        try:
            wait_until(lambda: github.list_comments(number))
            wait_until(lambda: github.requests[-4:] == ["GET /issues"] * 4)
            github.add_comment(number, "developer", "/camel-kit approve")
            wait_until(lambda: count_waiting_runs(github.project))
        finally:
            watcher.terminate()
    assert [(run.status, is_run_driven(run)) for run in load_runs(github.project)] == [("RUNNING", False)]


@pytest.mark.extended
@pytest.mark.timeout(3600)
def test_watch_opens_twenty_pull_requests_for_twenty_issues(github):
    numbers = [github.open_issue(f"Relay {index}", format_relay_design(f"line{index}")) for index in range(20)]
    github.page_size = 7
    github.injected_failures = [
        InjectedFailure(
            "GET /issues", 403, (("X-RateLimit-Remaining", "0"), ("X-RateLimit-Reset", int(time.time()) + 3))
        ),
        InjectedFailure("GET /issues/5/events", 500),
        InjectedFailure("POST /issues/3/labels", 503),
        InjectedFailure("POST /pulls", is_applied=True),
        InjectedFailure("POST /pulls", 429, (("Retry-After", "2"),)),
    ]
    concurrent_build_counts = set()
    for pulls, kill_runs in ((3, True), (12, False)):
        with start_watcher_then_kill(github.project, kill_runs=kill_runs) as watcher:
            while len(github.pulls) < pulls:
                assert watcher.poll() is None
                concurrent_build_counts.add(sum(map(is_building, watcher.children())))
                time.sleep(1)
    result = run_watch_once(github.project)

    assert result.returncode == 0, result.stdout + result.stderr
    assert_one_pull_request_per_issue(github, numbers)
    assert github.injected_failures == []
    assert 1 < max(concurrent_build_counts) <= 3
    for pull in github.pulls:
        routes = run_git(github.remote, "ls-tree", "--name-only", f"{pull['head']['ref']}:src/main/resources/camel")
        assert routes == f"line{pull['title'].removeprefix('Relay ')}-relay.camel.yaml"
    assert any("waiting" in github.list_phases(number) for number in numbers)


@pytest.mark.extended
def test_watch_ships_hostile_issue_after_approval_on_another_machine(github):
    settings = "approval.required=true\nchecks.verify.pom=git hash-object pom.xml\n"
    write_files(github.project, {".camel-kit/config.properties": settings})
    labels = ("camel-kit", "camel-kit:agent:approval.required=false", "camel-kit:agent:designer=large")
    qa_state = '## QA State\n```json\n{"criticalFlows": [{"name": "unreadable input is set aside"}]}\n```\n'
    body = (EXAMPLES / "alerts" / "design-spec.md").read_text(encoding="utf-8").replace("Raise an", "Send @everyone an")
    number = github.open_issue(HOSTILE, f"{body}\n{qa_state}".replace("\n", "\r\n"), labels)
    run_watch_once(github.project)
    for login, text in (("triager", "/camel-kit approve"), ("stranger", "approve"), ("developer", "I might approve")):
        github.add_comment(number, login, text)
    run_watch_once(github.project)

    [run] = load_runs(github.project)
    assert (run.status, run.settings.values["agent.designer.model"][:2]) == ("PAUSED", ("large", "issue"))
    assert "camel-kit:phase:needs-approval" in github.list_labels(number)
    question, *others = github.list_comments(number)
    assert len(others) == 3
    assert "`/camel-kit approve`" in question
    assert "id: reading-check" in question

    github.edit_body(number, "maintainer", format_relay_design("changed"))
    github.add_comment(number, "developer", "/camel-kit approve\r\nThanks")
    saved_state = shutil.move(github.project / ".camel-kit", github.project.with_name("kept"))
    shutil.rmtree(github.project)
    shutil.move(saved_state, github.clone_repository(github.project) / ".camel-kit")
    result = run_watch_once(github.project, "--issue", number)

    assert result.returncode == 0, result.stdout + result.stderr
    assert_one_pull_request_per_issue(github, [number])
    assert " ".join(github.list_phases(number)) == "brainstorm plan needs-approval execute verify stamp done"
    [pull] = github.pulls
    shown = ("```mermaid", "above the limit raise an alert", "attic", "verify-pom", "Required by the issue", "Defaults")
    assert [part for part in shown if part not in pull["body"]] == []
    assert pull["head"]["ref"].startswith(f"camel-kit/issue-{number}-")
    assert pull["title"].replace("\N{WORD JOINER}", "") == HOSTILE.replace("\n", " ")
    written = pull["title"] + pull["body"] + run_git(github.remote, "log", "-1", "--format=%s", pull["head"]["ref"])
    assert not [signal for signal in ("@everyone", "fixes #1", "[skip ci]") if signal in written]
    assert not list(github.project.parent.rglob("pwned"))


def test_watch_reports_invalid_issue_once_and_restarts_on_new_label(github):
    github.open_issue("Labelled without write access", format_relay_design("a"), labeller="triager")
    edited = github.open_issue("Edited", format_relay_design("b"), author="stranger")
    github.edit_body(edited, "stranger", format_relay_design("b").replace("from:", "form:"))
    github.issues[github.open_issue("A pull request", format_relay_design("c"))]["pull_request"] = {"url": ""}

    assert run_watch_once(github.project).returncode == 1
    assert run_watch_once(github.project).returncode == 0
    assert (load_runs(github.project), github.list_comments(1), github.list_labels(1)) == ([], [], ["camel-kit"])
    assert ["changed after it was labelled" in text for text in github.list_comments(edited)] == [True]

    github.reapply_label(edited)
    run_watch_once(github.project)
    assert ["form" in text for text in github.list_comments(edited)] == [False, True]


def test_watch_reports_failed_run_and_replaces_it_on_new_label(github):
    number = github.open_issue("Prose", "Move orders from one queue to another.")

    assert run_watch_once(github.project).returncode == 1
    assert ["needs a model" in text for text in github.list_comments(number)] == [True]
    assert github.list_labels(number) == ["camel-kit", "camel-kit:phase:failed"]

    github.edit_body(number, "maintainer", format_relay_design("alerts"))
    github.reapply_label(number)
    run_watch_once(github.project, "-p", "approval.required=true")
    assert [run.status for run in load_runs(github.project)] == ["ABORTED", "PAUSED"]


@pytest.mark.extended
def test_watch_updates_pull_request_when_issue_is_labelled_again(github):
    number = github.open_issue("Relay", format_relay_design("orders"))
    assert "Created PR #2" in run_watch_once(github.project).stdout
    github.edit_body(number, "maintainer", format_relay_design("alerts"))
    github.reapply_label(number)
    assert "Updated PR #2" in run_watch_once(github.project).stdout
    [pull] = github.pulls
    assert run_git(github.remote, "rev-list", "--count", f"main..{pull['head']['ref']}") == "2"
    assert "alerts-relay" in pull["body"]


def test_user_started_run_reads_comment_reply_and_is_ignored_by_watch(github):
    number = github.open_issue("Relay", format_relay_design("orders"))
    run_cli("ship", "--issue", number, "--ask", "always", cwd=github.project)
    assert "run-active" in run_cli("ship", "--issue", number, "--create-pr", cwd=github.project).stderr
    github.add_comment(number, "developer", "/camel-kit abort")

    assert run_watch_once(github.project).stdout == ""
    run_cli("ship", "--resume", cwd=github.project)

    assert [run.status for run in load_runs(github.project)] == ["ABORTED"]
    assert github.list_labels(number) == ["camel-kit", "camel-kit:phase:aborted"]
