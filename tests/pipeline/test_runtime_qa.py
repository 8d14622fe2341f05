"""A project's server and a QA State's visual assertions, through the CLI."""

import os
import re
import signal
import subprocess
import zipfile

import pytest
from playwright.sync_api import expect

from camel_kit_core import api
from camel_kit_core.run_queries import load_run
from camel_kit_core.testing import answer
from tests.support import CLI_PATH, run_cli, wait_until, write_files
from tests.support.board import launch_chromium, serve_board
from tests.support.github import format_relay_design, run_git, serve_github_stub
from tests.support.model import ScriptedModel
from tests.support.processes import wait_for_exit
from tests.support.qa import PYTHON, SERVER_SETTINGS, format_qa_state, install_passing_workshop

pytestmark = pytest.mark.integration

SETTINGS_FILE = ".camel-kit/config.properties"
PAGE = '<!doctype html><link rel="stylesheet" href="site.css"><p id="total">Total: 42</p><div id="banner"></div>'
FAULTY_STYLE = "#banner { position: fixed; inset: 0; background: white }"
ASSERTION = {"name": "the total", "route": "/", "selector": "#total", "assertion": 'contains "42" and not covered'}
DESIGN = format_relay_design("orders")
# It starts a child in another session, and writes both pids to the file that its argument names.
SERVER_WITH_CHILD = """\
import http.server, os, pathlib, subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"], start_new_session=True)
pathlib.Path(sys.argv[1] + ".tmp").write_text(f"{os.getpid()} {child.pid}")
os.replace(sys.argv[1] + ".tmp", sys.argv[1])
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), http.server.BaseHTTPRequestHandler).serve_forever()
"""


@pytest.fixture(autouse=True)
def _omit_jvm(tmp_path, monkeypatch):
    install_passing_workshop(tmp_path / "plugin", monkeypatch)


def load_only_run(project):
    return load_run(project, *api.list_run_ids(project))


@pytest.mark.browser
def test_issue_run_fails_on_visual_fault_and_passes_without_it(tmp_path, monkeypatch):
    with serve_github_stub(tmp_path, monkeypatch) as github:  # this also sets a proxy, which loopback must not use
        project, settings = github.project, "\n".join([*SERVER_SETTINGS, "checks.browser.timeout=200ms"])
        write_files(project, {"index.html": PAGE, "site.css": FAULTY_STYLE, SETTINGS_FILE: settings})
        number = github.open_issue("Relay", DESIGN + format_qa_state(ASSERTION))

        failed = run_cli("ship", "--issue", number, "--ask=never", cwd=project)

        run = load_only_run(project)
        assert "covered by div#banner" in failed.stdout + failed.stderr
        assert [check.status for check in run.evidence.browser_checks] == ["FAIL"]
        assert not (project / "pom.xml").exists()
        faulty_screenshot = (run.directory / run.evidence.browser_checks[0].screenshot_path).read_bytes()

        write_files(project, {"site.css": ""})
        run_cli("ship", "--resume", "--answer", "manual", cwd=project)
        passed = run_cli("ship", "--resume", cwd=project)

    assert "All checks passed" in passed.stdout
    (check,) = (run := load_only_run(project)).evidence.browser_checks
    screenshot = (run.directory / check.screenshot_path).read_bytes()
    assert (check.status, screenshot[1:4], run.candidate.exists()) == ("PASS", b"PNG", False)
    assert screenshot != faulty_screenshot
    assert (run.directory / check.trace_path).is_file()


def assert_board_results(project, run, expected_results, output_directory):
    """Assert that the board shows `expected_results` of `run` with screenshots, and save its page at two widths."""
    with serve_board(project) as address, launch_chromium() as browser:
        page = browser.new_page()
        for tab in ("report", "evidence"):
            page.goto(f"{address}#/runs/{run.id}/{tab}")
            expect(page.get_by_role("heading", name="Browser checks")).to_be_visible(timeout=60_000)
            if tab == "evidence":
                expect(page.locator(".browser-check h3")).to_have_text(expected_results)
                for name, width in (("the total", 1280), ("the key", 420)):
                    expect(page.get_by_alt_text(f"Screenshot of {name}")).to_have_js_property("naturalWidth", width)
            for width in (420, 1280):
                page.set_viewport_size({"width": width, "height": 2400})
                page.screenshot(path=output_directory / f"{run.status}-{tab}-{width}.png")
                assert page.evaluate("document.documentElement.scrollWidth") <= width
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the trace").last.click()
        with zipfile.ZipFile(download.value.path()) as trace:
            assert "{{env:SHOP_KEY}}" in trace.read("trace.trace").decode()


@pytest.mark.browser
@pytest.mark.extended
def test_board_and_pull_request_show_browser_results_without_secrets(tmp_path, monkeypatch):
    secret = "plain-words-only"
    key_assertion = {"name": "the key", "route": "/", "selector": "#key", "assertion": "empty", "viewport": "420x300"}
    settings = "\n".join([*SERVER_SETTINGS, "checks.browser.timeout=200ms", "checks.env=SHOP_KEY"])
    monkeypatch.setenv("SHOP_KEY", secret)
    with serve_github_stub(tmp_path, monkeypatch) as github:
        project = github.project
        page_text = f'{PAGE}<p id="key">{secret}</p>'
        github.push_files({"index.html": page_text, "site.css": "", SETTINGS_FILE: settings})
        number = github.open_issue("Relay", DESIGN + format_qa_state(ASSERTION, key_assertion))

        failed = run_cli("ship", "--issue", number, "--create-pr", "--ask=never", cwd=project)

        run = load_only_run(project)
        assert (run.status, github.pulls) == ("PAUSED", []), failed.stderr
        assert 'text "$SHOP_KEY"' in github.list_comments(number)[-1]
        assert_board_results(project, run, ["FAIL the key", "PASS the total"], tmp_path)

        assert f"- {run.tree}\n" in run_cli("ship", "--resume", "--answer", "manual", cwd=project).stdout
        write_files(run.tree, {"index.html": page_text.replace('<p id="key">', '<p id="key"></p><p>')})
        passed = run_cli("ship", "--resume", cwd=project)

        assert github.pulls, passed.stdout + passed.stderr
        body, branch = github.pulls[0]["body"], github.pulls[0]["head"]["ref"]
        assert "2 of 2 browser checks passed." in body
        assert "| the key | PASS |" in body
        assert secret not in "".join([body, failed.stdout, *github.list_comments(number)])
        assert not re.search(r"\.(png|zip)", run_git(github.remote, "ls-tree", "-r", "--name-only", branch))
        assert_board_results(project, load_only_run(project), ["PASS the total", "PASS the key"], tmp_path)


def test_ship_without_input_inherits_visual_assertions(tmp_path):
    assertion = ASSERTION | {"route": "/?access_token=x7Kq92LmZp41Rt"}
    project = write_files(tmp_path / "project", {"design.md": DESIGN})
    run_cli("ship", "design.md", f"--text={format_qa_state(assertion)}", "--ask=never", cwd=project)
    design_text = (project / api.DESIGN_FILE).read_text(encoding="utf-8")
    assert "visualAssertions" not in design_text

    inherited = run_cli("ship", "--start-from=verify", "--ask=never", cwd=project)
    report = (project / api.DOCUMENTS["report"]).read_text(encoding="utf-8")
    write_files(project, {api.DESIGN_FILE: design_text + format_qa_state()})
    cleared = run_cli("ship", "--start-from=verify", "--ask=never", cwd=project)

    assert "1 check skipped" in inherited.stdout, inherited.stderr
    assert re.search(r"the total \| SKIPPED .*declares no server", report)
    assert "x7Kq92LmZp41Rt" not in report
    assert "All checks passed" in cleared.stdout, cleared.stderr


def test_ship_publishes_and_tells_verifier_of_skipped_assertion_without_server(tmp_path):
    project = write_files(tmp_path / "project", {"design.md": DESIGN + format_qa_state(ASSERTION)})
    options = ("--ask=never", "--backend=openai", "-p", "openai.model=any", "-p", "verifier.enabled=true")

    def get_response(request):
        return answer({"taskId": re.findall(r"=== camel-kit result (\S+)", request.user)[-1]})

    with ScriptedModel(get_response) as model:
        result = run_cli("ship", "design.md", *options, cwd=project, env={"OPENAI_BASE_URL": model.url})

    assert "1 check skipped" in result.stdout, result.stderr
    assert re.search("SKIPPED the total: #total on /, .*declares no server", model.requests[-1].user)


@pytest.mark.browser
@pytest.mark.extended
def test_user_can_skip_failed_browser_check(tmp_path):
    files = {"design.md": DESIGN + format_qa_state(ASSERTION), SETTINGS_FILE: "\n".join(SERVER_SETTINGS)}
    project = write_files(tmp_path / "project", files)
    run_cli("ship", "design.md", "--ask=smart", cwd=project)
    for _ in range(6):
        if question := load_only_run(project).question:
            run_cli("ship", "--resume", "--answer", "skip" if question.blocker else "approve", cwd=project)
    run = load_only_run(project)
    statuses = {check.id: check.status for check in run.evidence.checks}
    assert (run.status, run.skipped) == ("COMPLETED", ("browser",))
    assert (statuses["server"], statuses["browser"]) == ("PASS", "SKIPPED")


def test_ship_refuses_assertion_outside_vocabulary(tmp_path):
    text = DESIGN + format_qa_state(ASSERTION | {"assertion": "is clearly visable"})
    result = run_cli("ship", "design.md", cwd=write_files(tmp_path / "project", {"design.md": text}))
    assert result.returncode
    assert "the closest form is: visible" in result.stderr


@pytest.mark.parametrize(
    "ending", ["kill", *(pytest.param(name, marks=pytest.mark.extended) for name in ("interrupt", "abort"))]
)
def test_server_and_its_child_stop_with_driver(tmp_path, ending):
    pid_file = tmp_path / "pids"
    settings = f'checks.server.command={PYTHON} server.py "{pid_file.as_posix()}"\n{SERVER_SETTINGS[1]}'
    files = {"design.md": DESIGN, "server.py": SERVER_WITH_CHILD, SETTINGS_FILE: settings}
    project = write_files(tmp_path / "project", files)
    with subprocess.Popen(
        [CLI_PATH, "ship", "design.md", "--ask=never"], cwd=project, stdin=subprocess.DEVNULL
    ) as ship:
        try:
            wait_until(lambda: pid_file.exists() or ship.poll() is not None)
            if ending == "abort":
                run_cli("ship", "--abort", *api.list_run_ids(project), cwd=project)
            elif ending == "interrupt" and os.name != "nt":
                ship.send_signal(signal.SIGINT)
            else:
                ship.kill()
            for pid in pid_file.read_text().split():
                wait_for_exit(int(pid))
        finally:
            ship.kill()
