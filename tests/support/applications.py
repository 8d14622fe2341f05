"""Helpers that ship, verify and run a generated project through its public commands."""

import difflib
import json
import shutil
import subprocess
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from camel_kit_core.storage.run_store import RunStore
from tests.support import run_cli


def ship_design(root, design="design-spec.md", *options):
    result = run_cli("ship", design, "--ask", "never", *options, cwd=root)
    assert result.stdout.endswith("Pipeline complete. All checks passed.\n"), result.stdout + result.stderr


def read_mutants(root):
    """Return the results of the mutation check of the only run in `root`."""
    [state_path] = root.glob(".camel-kit/runs/*/state.json")
    return RunStore(root, state_path.parent.name).load_state().evidence.mutants


def verify_project(root, *settings):
    """Return the JSON output of `verify` in `root`. Each of `settings` is a `KEY=VALUE` for `-p`."""
    result = run_cli("verify", "--json", *(item for setting in settings for item in ("-p", setting)), cwd=root)
    assert result.stdout.startswith("{"), result.stderr
    return json.loads(result.stdout)


def run_maven(root, *arguments, expected_exit_code=0):
    command = [shutil.which("mvn"), "-B", *arguments]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    assert result.returncode == expected_exit_code, result.stdout[-4000:]
    return result.stdout


@contextmanager
def start_application(root, command, ready_text):
    """Run `command` in `root` for the duration of the block, which starts once the output contains `ready_text`."""
    program, *arguments = command.split()
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with psutil.Popen([shutil.which(program), *arguments], cwd=root, text=True, **options) as application:
        try:
            log = []
            assert any(log.append(line) or ready_text in line for line in application.stdout), "".join(log[-40:])
            yield
        finally:
            if application.poll() is None:
                for process in (*application.children(recursive=True), application):
                    process.kill()


def send_request(port, path, body=None):
    """Request `path` on the loopback `port`, with POST if there is a `body`, and return the status and the body."""
    request = Request(f"http://127.0.0.1:{port}{path}", body, {"Content-Type": "application/json"})
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return response.status, response.read()
    except HTTPError as error:
        with error:
            return error.code, error.read()


def assert_only_insertions(before, after):
    """Assert that the text `after` is `before` with lines inserted, and none changed or deleted."""
    changes = difflib.SequenceMatcher(None, before.splitlines(True), after.splitlines(True), autojunk=False)
    assert {tag for tag, *_ in changes.get_opcodes()} == {"equal", "insert"}
