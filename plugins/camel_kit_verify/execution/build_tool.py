"""The interface through which a project's own build compiles, tests and packages it in the sandbox."""

from enum import Enum, auto
from typing import NamedTuple, Protocol
lazy from contextlib import AbstractContextManager
lazy from pathlib import Path

lazy from camel_kit_core.api import Context, Finding, ProcessResult
lazy from camel_kit_jvm.sandbox.policy import Sandbox
lazy from camel_kit_jvm.snapshot import FileSnapshot
lazy from camel_kit_verify.execution.junit_reports import ReportedTest

SCENARIO_SUITE = "camelkit.ResilienceScenarios"


class BuildTask(Enum):
    EXAMPLES = auto()  # run the harness's tests only; a failed test does not fail the build
    ALL_TESTS = auto()  # package, and run every test; a failed test does not fail the build
    RELEASE = auto()  # the build that the user runs, such as `mvn verify`
    RELEASE_WITH_SCENARIOS = auto()  # RELEASE, then the fault scenarios
    SCENARIOS = auto()  # package, and run the fault scenarios only


class BuildResult(NamedTuple):
    directory: Path  # the scratch copy of the module; it is deleted when the `with` block ends
    process: ProcessResult
    tests: list[ReportedTest]

    @property
    def has_build_error(self) -> bool:
        """Whether the build failed although no test did."""
        return bool(self.process.exit_code) and all(test.status != "FAIL" for test in self.tests)


class BuildTool(Protocol):
    name: str  # for messages, such as "Maven"
    release_command: str  # what a user types for `BuildTask.RELEASE`
    classes_directories: tuple[str, ...]  # of the main classes and resources, relative to `BuildResult.directory`

    def find_executable(self, root: Path) -> Path:
        """Return the program that builds the project in `root`, or refuse with `missing-tool`."""

    def run_task(
        self,
        root: Path,
        files: FileSnapshot,
        task: BuildTask,
        sandbox: Sandbox,
        context: Context,
        *,
        properties: tuple[str, ...] = (),
        extra_seconds: float = 0,
    ) -> AbstractContextManager[BuildResult]:
        """Run `task` in `sandbox` on `files`, a snapshot of the project in `root`, and yield the masked result.

        `properties` are `key=value` system properties for the tests. `extra_seconds` extends `build.timeout`.
        """

    def parse_findings(self, process: ProcessResult, check_id: str) -> list[Finding]:
        """Return the findings of `check_id` for the failed `process` of this tool."""

    def find_reason_against_daemon(self, root: Path) -> str:
        """Return why the tests of the project in `root` need this tool, or "" if the JVM daemon can run them."""

    def has_harness_source_root(self, root: Path) -> bool:
        """Return whether the build in `root` compiles the harness in its own directory."""

    def prepare_copy(self, root: Path, scratch: Path) -> Path:
        """Copy what the module in `root` needs from outside it to `scratch`, and return where its own files go."""
