"""The two ways to call the harness: in the project's JVM daemon, or through its build tool if the build needs it."""

import os
import time
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import takewhile
from typing import Protocol
lazy from collections.abc import Callable, Iterator, Sequence
lazy from concurrent.futures import ThreadPoolExecutor
lazy from pathlib import Path

from filelock import FileLock

from camel_kit_build.detection import detect_build
from camel_kit_citrus.generator import TEST_SUFFIX
from camel_kit_core.api import log_debug
from camel_kit_design.model import RESOURCES_DIRECTORY
from camel_kit_jvm import cache
from camel_kit_jvm.compiler import compile_jar
from camel_kit_jvm.daemon.client import JvmDaemon, JvmTerminatedError
from camel_kit_jvm.daemon.deferred import defer_call
from camel_kit_jvm.daemon.global_state import compute_state_key
from camel_kit_jvm.daemon.launch import build_launch_options, compile_harness
from camel_kit_jvm.maven.toolchain import read_project_poms
from camel_kit_jvm.snapshot import FileContent, select_files, write_snapshot
from camel_kit_maven.pom_files import POM_FILE
from camel_kit_project.runtime_registry import get_runtime
from camel_kit_project.target import resolve_project_target
from camel_kit_verify.execution.build_tools import get_build_tool
from camel_kit_verify.execution.maven_build import MavenBuildTool
from camel_kit_verify.execution.pom_analysis import (
    MODULE_OPTIONS,
    find_reason_against_harness_build,
    find_reason_for_maven,
)
from camel_kit_verify.execution.requests import START_ALL_ROUTES, MissingResult
from camel_kit_verify.execution.sources import TEST_RESOURCES
from camel_kit_verify.failures.build_error import BuildError, classify_tool_errors
lazy from camel_kit_citrus.harness_result import parse_harness_result
lazy from camel_kit_core.api import ProcessResult
lazy from camel_kit_jvm.compiler import WarmCompiler
lazy from camel_kit_jvm.snapshot import FileSnapshot
lazy from camel_kit_project.runtime import Runtime
lazy from camel_kit_verify.execution.build_context import BuildContext
lazy from camel_kit_verify.execution.build_tool import BuildTask
lazy from camel_kit_verify.execution.cli_build import select_cli_sources
lazy from camel_kit_verify.execution.effective_pom import CLASSES_DIRECTORY, UnsupportedBuildError
lazy from camel_kit_verify.execution.prebuild import Prebuild, get_output_path, prepare_prebuild
lazy from camel_kit_verify.execution.requests import HarnessOutcome, HarnessRequest
lazy from camel_kit_verify.masking.maskers import Mask, create_snapshot_masker, mask_json, save_log

PROGRESS_INTERVAL_SECONDS = 5
RESULTS_DIRECTORY = "target/camel-kit"
MIN_REQUESTS_FOR_TWO_DAEMONS = 150  # with fewer, one daemon finishes before a second has started


class HarnessExecutor(Protocol):
    is_incremental: bool  # whether a further call of `execute_requests` is cheap

    def execute_requests(self, files: FileSnapshot, requests: Sequence[HarnessRequest]) -> Iterator[HarnessOutcome]:
        """Yield the masked outcome of each of `requests` on the project `files`, in order. May raise `BuildError`."""


@contextmanager
def open_executor(build: BuildContext, passing_requests: Sequence[HarnessRequest] = ()) -> Iterator[HarnessExecutor]:
    """Yield the fastest executor that can run `build`. The daemon is locked until the `with` block ends.

    `passing_requests` pass through the build tool. If they pass in the daemon too, it is used whatever the build has.
    """
    reason, runtime, prebuild = find_reason_against_daemon(build), _get_runtime(build), None
    if reason and _needs_prebuild(build) and not _find_reason_against_trial(build):
        try:
            prebuild = prepare_prebuild(build)
        except UnsupportedBuildError as error:
            reason = str(error)
        else:
            reason = reason if runtime.builds_in_harness else ""
        # The caller of `passing_requests` changes the route files, and Maven will not process those changes.
        route_files = {flow.route_file for flow in build.sources.design.flows.values()} & build.sources.files.keys()
        if prebuild and passing_requests and not route_files.issubset(prebuild.editable_paths):
            reason, prebuild = "Maven processes a route file", None
    # A start in the daemon shows that the harness can build the application there.
    trial_requests = passing_requests or ([START_ALL_ROUTES] if runtime.builds_in_harness else [])
    if reason and not (trial_requests and try_requests_in_daemon(build, trial_requests, prebuild)):
        log_debug(__name__, "running the tests through %s, because %s", get_build_tool(build.root).name, reason)
        yield BuildToolExecutor(build)
        return
    with _open_daemon_executor(build, prebuild) as executor:
        yield executor


def _needs_prebuild(build: BuildContext) -> bool:
    """Return whether `build` has a POM whose output the daemon cannot produce from the sources alone."""
    if not isinstance(get_build_tool(build.root), MavenBuildTool):
        return False
    needs_standalone_pom = _get_runtime(build).builds_in_harness and len(read_project_poms(build.root)) > 1
    return needs_standalone_pom or bool(find_reason_for_maven(build.root))


def _find_reason_against_trial(build: BuildContext) -> str:
    """Return why the daemon cannot run the application of `build` even with a prebuild, or ""."""
    runtime = _get_runtime(build)
    if runtime.tests_need_maven:
        return f"the runtime is {runtime.name}"
    return find_reason_against_harness_build(build.root, build.sources.user_files) if runtime.builds_in_harness else ""


@contextmanager
def _open_daemon_executor(build: BuildContext, prebuild: Prebuild | None) -> Iterator[HarnessExecutor]:
    home = cache.get_project_directory(build.owner)
    with (
        FileLock(home / "lock"),
        closing(DaemonExecutor(build, home, prebuild)) as executor,
        defer_call(lambda: executor.mask),
    ):
        yield executor


def try_requests_in_daemon(
    build: BuildContext, requests: Sequence[HarnessRequest], prebuild: Prebuild | None = None
) -> list[HarnessOutcome]:
    """Run `requests` in the daemon, whatever the build has. Return their outcomes if all pass, and else none."""
    reason = _find_reason_against_trial(build)
    if _get_runtime(build).builds_in_harness and not (reason or prebuild):
        reason = "it has no prebuild" if _needs_prebuild(build) else find_reason_for_maven(build.root)
    if reason:
        log_debug(__name__, "the harness cannot build the application in the daemon, because %s", reason)
        return []
    try:
        with _open_daemon_executor(build, prebuild) as executor:
            outcomes = (outcome for _, outcome in execute_with_progress(build, executor, requests))
            passes = list(takewhile(lambda outcome: outcome.status == "PASS", outcomes))
    except BuildError:  # the sources need what a plugin generates
        return []
    return passes if len(passes) == len(requests) else []


def find_reason_against_daemon(build: BuildContext) -> str:
    """Return why the tests of `build` run through its build tool unless a trial passes in the daemon, or ""."""
    runtime = _get_runtime(build)
    if runtime.tests_need_maven or runtime.builds_in_harness:
        return f"the runtime is {runtime.name}"
    return get_build_tool(build.root).find_reason_against_daemon(build.root)


def _get_runtime(build: BuildContext) -> Runtime:
    return get_runtime(resolve_project_target(build.root, build.sources.design).runtime, build.context)


class DaemonExecutor:
    """Runs requests in one daemon, or in two if there are many. Each has a copy of the project below `home`."""

    is_incremental = True

    def __init__(self, build: BuildContext, home: Path, prebuild: Prebuild | None = None) -> None:
        self._build, self._homes, self._prebuild = build, (home, home / "second"), prebuild
        with classify_tool_errors():
            self._harness_jar = compile_harness(
                build.sources.harness_files, build.classpath, build.sandbox, build.context
            )
        self._changed_jars: list[Path] = []  # of the sources that the latest `files` changed, as a mutant does
        self._daemons: dict[Path, JvmDaemon] = {}
        self._log_entries: list[str] = []
        self._builds_in_harness = _get_runtime(build).builds_in_harness
        if prebuild and not prebuild.has_edited_sources:
            self._project_jars = [prebuild.classes_jar] if prebuild.classes_jar else []
        else:
            sources = prebuild.sources if prebuild else _select_main_sources(build, build.sources.files)
            try:
                self._project_jars = self._compile_sources(sources, [])
            except BuildError:
                self._release_daemons()
                raise
        # Quarkus has class loaders that outlive a request, so there each version of the classes has its own daemon.
        get_state_key: Callable[[Path], str] = str if self._builds_in_harness else compute_state_key
        self._state_key = "".join(map(get_state_key, self._project_jars))

    @cached_property
    def mask(self) -> Mask:
        """The function that masks the daemons' output. No request needs it before its response."""
        sources = self._build.sources
        return create_snapshot_masker(sources.files, self._build.context, sources.design.text)

    def execute_requests(self, files: FileSnapshot, requests: Sequence[HarnessRequest]) -> Iterator[HarnessOutcome]:
        changed_sources = dict(_select_main_sources(self._build, files).items() - self._build.sources.files.items())
        self._changed_jars = self._compile_sources(changed_sources, self._project_jars)
        # Two daemons would share a server that is outside the sandbox.
        can_run_in_parallel = (os.cpu_count() or 1) > 1 and self._build.sandbox.is_hermetic
        if len(requests) < MIN_REQUESTS_FOR_TWO_DAEMONS or not can_run_in_parallel:
            only_daemon = self._prepare_daemon(files, self._homes[0])
            yield from (self._execute_request(only_daemon, request) for request in requests)
            return
        idle_daemons = [self._prepare_daemon(files, home) for home in reversed(self._homes)]

        def execute_in_idle_daemon(request: HarnessRequest) -> HarnessOutcome:
            daemon = idle_daemons.pop()
            try:
                return self._execute_request(daemon, request)
            finally:
                idle_daemons.append(daemon)

        with ThreadPoolExecutor(len(idle_daemons)) as pool:
            yield from pool.map(execute_in_idle_daemon, requests)

    def close(self) -> None:
        """Release the daemons, and save the output of the requests that did not pass."""
        self._release_daemons()
        save_log("jvm", self.mask("\n".join(self._log_entries)), self._build.context)

    def _release_daemons(self) -> None:
        for daemon in self._daemons.values():
            daemon.release_process()

    def _compile_sources(self, sources: FileSnapshot, project_jars: list[Path]) -> list[Path]:
        with classify_tool_errors():
            return _compile_project_classes(self._build, sources, project_jars, self._prebuild, self._run_compiler)

    def _run_compiler(self, argument_file: Path) -> ProcessResult | None:
        return self._get_daemon(self._homes[0]).run_compiler(argument_file)

    def _prepare_daemon(self, files: FileSnapshot, home: Path) -> JvmDaemon:
        """Return the daemon in `home`, with `files` as its copy of the project."""
        build = self._build
        if prebuild := self._prebuild:
            changed_resources = select_files(files, RESOURCES_DIRECTORY).items() - build.sources.files.items()
            files = files | prebuild.resources | {get_output_path(path): content for path, content in changed_resources}
            files[POM_FILE] = prebuild.standalone_pom  # Quarkus reads it, and the copy has no parent POM
        write_snapshot(files, home / "project")
        return self._get_daemon(home)

    def _get_daemon(self, home: Path) -> JvmDaemon:
        build = self._build
        if home not in self._daemons:
            jars = build.classpath.list_jars()
            module_options = MODULE_OPTIONS if self._builds_in_harness else ()
            sandbox = build.sandbox._replace(java_options=(*build.sandbox.java_options, *module_options))
            launch = build_launch_options(home, self._harness_jar, jars, sandbox)
            self._daemons[home] = JvmDaemon(home, build.owner.resolve(), launch, build.context)
        return self._daemons[home]

    def _execute_request(self, daemon: JvmDaemon, request: HarnessRequest) -> HarnessOutcome:
        resource_prefix = CLASSES_DIRECTORY if self._prebuild else self._build.sources.design.resource_prefix
        directories = [daemon.home / "project" / name for name in (TEST_RESOURCES, resource_prefix)]
        method, argument = ("callInRuntime", " ".join(request)) if self._builds_in_harness else request
        outcome: HarnessOutcome
        try:
            classpath = [*directories, *self._changed_jars, *self._project_jars]
            response = daemon.call_harness(method, argument, classpath, self._state_key)
        except JvmTerminatedError as error:
            failure_class = "limit-exceeded" if error.exceeded_limit else "jvm-ended"
            outcome = MissingResult(request, str(error), failure_class, self.mask(error.output))
        else:
            outcome = parse_harness_result(mask_json(response, self.mask))
            if outcome.is_stuck:
                log_debug(__name__, "terminating the daemon: the application did not stop after %s", request)
                daemon.terminate()
        if outcome.status != "PASS":
            self._log_entries.append(f"== {request}\n{daemon.output}")
        return outcome


def _select_main_sources(build: BuildContext, files: FileSnapshot) -> FileSnapshot:
    if build.sources.design.has_cli_layout:
        return select_cli_sources(files)
    return select_files(files, "src/main/java", suffix=".java")


def _compile_project_classes(
    build: BuildContext,
    sources: FileSnapshot,
    project_jars: list[Path],
    prebuild: Prebuild | None,
    warm_compiler: WarmCompiler,
) -> list[Path]:
    """Compile `sources` against `project_jars` and the libraries of `build`. Return one jar, or none for no sources."""
    if not sources:
        return []
    declarations = detect_build(build.root).read_declarations()
    release = declarations and declarations.java_release
    options = ["-parameters", *(["--release", str(release)] if release else [])]
    encoding = declarations.source_encoding if declarations else ""
    if prebuild:
        options, encoding = list(prebuild.compiler_options), prebuild.source_encoding
    if encoding.upper() in {"", "UTF-8", "UTF8"}:
        # Maven and Gradle compile a file with invalid bytes, which `javac` on its own rejects.
        sources = {
            path: FileContent.from_text(content.read_bytes().decode(errors="replace"))
            for path, content in sources.items()
        }
    else:
        options += ["-encoding", encoding]
    jars = [*map(str, project_jars), *build.classpath.list_jars("test", "runtime")]
    return [
        compile_jar(
            sources,
            build.sandbox,
            build.context,
            name="project classes",
            jars=jars,
            options=options,
            warm_compiler=warm_compiler,
        )
    ]


class BuildToolExecutor:
    """Runs all requests in one build."""

    is_incremental = False

    def __init__(self, build: BuildContext) -> None:
        self._build = build

    def execute_requests(self, files: FileSnapshot, requests: Sequence[HarnessRequest]) -> Iterator[HarnessOutcome]:
        build = self._build
        excluded_tests = build.sources.example_tests - {request.argument for request in requests}
        files = {path: content for path, content in files.items() if path not in excluded_tests}
        tool = get_build_tool(build.root)
        build.context.progress(f"Running the tests with {tool.name}...")
        mask = create_snapshot_masker(files, build.context, build.sources.design.text)
        with tool.run_task(build.root, files, BuildTask.EXAMPLES, build.sandbox, build.context) as build_result:
            outcomes = [read_outcome_file(build_result.directory, request, mask) for request in requests]
        if all(isinstance(outcome, MissingResult) for outcome in outcomes):
            raise BuildError(tool.parse_findings(build_result.process, "build"))
        yield from outcomes


def read_outcome_file(build_directory: Path, request: HarnessRequest, mask: Mask) -> HarnessOutcome:
    """Read the result of `request` that the harness wrote under JUnit in `build_directory`, and apply `mask`."""
    test_name = request.argument.removeprefix(f"{TEST_RESOURCES}/").removesuffix(TEST_SUFFIX)
    file_name = f"{test_name}.json" if request.method == "run" else "startup.json"
    data = cache.read_entry(build_directory / RESULTS_DIRECTORY / file_name)
    return parse_harness_result(mask_json(data, mask)) if data else MissingResult(request)


def execute_with_progress(
    build: BuildContext, executor: HarnessExecutor, requests: Sequence[HarnessRequest]
) -> Iterator[tuple[HarnessRequest, HarnessOutcome]]:
    """Yield each of `requests` with its outcome, and report progress every PROGRESS_INTERVAL_SECONDS."""
    last_report_time = time.monotonic()
    outcomes = executor.execute_requests(build.sources.files, requests)
    for completed_count, (request, outcome) in enumerate(zip(requests, outcomes, strict=True), 1):
        yield request, outcome
        if time.monotonic() - last_report_time > PROGRESS_INTERVAL_SECONDS:
            build.context.progress(f"Testing: {completed_count} of {len(requests)} done...")
            last_report_time = time.monotonic()
