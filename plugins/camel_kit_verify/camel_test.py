"""Runs a project's own Citrus tests with the installed Camel CLI."""

import os
import re
import shutil
from typing import NamedTuple
lazy from collections.abc import Sequence

from camel_kit_core.api import Refusal, create_scratch_directory, log_debug, run_process
from camel_kit_jvm import settings
from camel_kit_jvm.snapshot import write_snapshot
from camel_kit_maven.artifacts import resolve_runtime_classpath
from camel_kit_verify.execution.junit_reports import ReportedTest, read_junit_reports
from camel_kit_verify.masking.maskers import create_snapshot_masker, save_log
lazy from camel_kit_core.api import Context, ProcessResult, Verdict
lazy from camel_kit_jvm.sandbox.policy import Sandbox
lazy from camel_kit_jvm.snapshot import FileSnapshot

_WORK_DIRECTORY = ".citrus-jbang"
# Citrus also writes each result to a report for the whole suite, one directory above these.
_REPORT_PATTERN = f"**/{_WORK_DIRECTORY}/**/junitreports/TEST-*.xml"
_TEST_START_MARKER = "Adding test source"
_UNRESOLVED_PATTERN = re.compile(r"Error resolving artifact (\w[\w.-]*:\w[\w.-]*:\w[\w.-]*) due to")
# The CLI contains these modules. It still tries to download them, and continues if it cannot.
_BUNDLED_PATTERN = re.compile(r"org\.citrusframework:citrus-(api|base|xml|yaml|validation-(json|text|xml|yaml)):")
_NO_TEST_COMMAND_PATTERN = re.compile(r"Unmatched arguments? \w+ index 0|Installed plugin|camel-jbang-plugin-test")
_NO_NETWORK_PATTERN = re.compile(r"java\.net\.UnknownHostException|Network is unreachable|Error downloading: ")
_NO_DOCKER_MESSAGE = "Could not find a valid Docker environment"


class _TestResult(NamedTuple):
    status: Verdict
    detail: str = ""
    missing_modules: Sequence[str] = ()


def run_camel_test(path: str, files: FileSnapshot, sandbox: Sandbox, context: Context) -> ReportedTest:
    """Run the test `path` of `files` with `camel test run`, and again after downloading the modules that it lacks."""
    if not (camel := shutil.which("camel")):
        return ReportedTest(path, "", "SKIPPED", "it needs the Camel CLI, which is not installed")
    context.progress(f"Running {path} with the Camel CLI...")
    result = _execute_test(camel, path, files, sandbox, context)
    if result.missing_modules and _download_modules(result.missing_modules, context):
        result = _execute_test(camel, path, files, sandbox, context)
    return ReportedTest(path, "", result.status, create_snapshot_masker(files, context)(result.detail))


def _download_modules(modules: Sequence[str], context: Context) -> bool:
    """Download the coordinates `modules` with their dependencies, and return whether that succeeded."""
    context.progress(f"Downloading {', '.join(modules)}...")
    try:
        for module in modules:  # the CLI resolves each separately, and so may select other versions than one graph has
            resolve_runtime_classpath([module], context)
    except Refusal as refusal:
        log_debug(__name__, "%s", refusal)
        return False
    return True


def _execute_test(camel: str, path: str, files: FileSnapshot, sandbox: Sandbox, context: Context) -> _TestResult:
    home_variables = {name: os.environ[name] for name in ("HOME", "USERPROFILE") if name in os.environ}
    with create_scratch_directory() as scratch:
        write_snapshot({name: content for name, content in files.items() if f"{_WORK_DIRECTORY}/" not in name}, scratch)
        process = run_process(
            # Citrus ignores a path that starts with a dot, such as `./test`.
            [*sandbox.command_prefix, camel, "test", "run", "--logging-color=false", "--", path],
            cwd=scratch,
            timeout=context.settings[settings.BUILD_TIMEOUT],
            env={**home_variables, **sandbox.environment},
        )
        tests = read_junit_reports(scratch, _REPORT_PATTERN)
    save_log("camel-test", create_snapshot_masker(files, context)(process.stdout + process.stderr), context)
    return _evaluate_process(process, tests, is_offline=bool(sandbox.command_prefix))


def _evaluate_process(process: ProcessResult, tests: Sequence[ReportedTest], *, is_offline: bool) -> _TestResult:
    """Return the result of the `camel test run` in `process`, whose reports have `tests`."""
    failures = [test.detail for test in tests if test.status == "FAIL"]
    if tests and not failures and not process.exit_code:
        is_skipped = any(test.status == "SKIPPED" for test in tests)
        return _TestResult("SKIPPED", "Citrus did not run it") if is_skipped else _TestResult("PASS")
    output = process.stdout + process.stderr
    startup_output, _, test_output = output.partition(_TEST_START_MARKER)
    unresolved = sorted(set(_UNRESOLVED_PATTERN.findall(startup_output)))
    if missing := [module for module in unresolved if not _BUNDLED_PATTERN.match(module)]:
        return _TestResult("SKIPPED", f"it needs {', '.join(missing)}, which could not be downloaded", missing)
    if not tests and _NO_TEST_COMMAND_PATTERN.search(startup_output):
        return _TestResult("SKIPPED", "the CLI lacks a plugin; run `camel plugin add test` and `camel test --help`")
    last_line = output.strip().rpartition("\n")[2]
    cause = process.stop_reason or "; ".join(failures) or f"exit code {process.exit_code} and no failure: {last_line}"
    if _NO_DOCKER_MESSAGE in test_output:
        return _TestResult("SKIPPED", f"it needs Docker: {cause}")
    if is_offline and _NO_NETWORK_PATTERN.search(test_output):
        return _TestResult("SKIPPED", f"it needs the network, which {settings.NETWORK.key} limits: {cause}")
    return _TestResult("FAIL", cause)
