"""Runs Gradle in the sandbox on a scratch copy of the build, and reads its test reports."""

import os
import re
import shlex
import sys
from contextlib import contextmanager
lazy from collections.abc import Iterator, Sequence
lazy from pathlib import Path

lazy from filelock import FileLock

from camel_kit_build.gradle.build import GradleBuild
from camel_kit_core.api import create_scratch_directory
from camel_kit_jvm import cache, settings
from camel_kit_jvm.gradle.copies import copy_other_projects, write_project_files
from camel_kit_jvm.gradle.runner import USER_CONFIGURATION_NAMES, find_gradle, get_user_home, run_gradle
from camel_kit_jvm.gradle.toolchain import download_dependencies
from camel_kit_verify.execution.build_tool import BuildTask
from camel_kit_verify.execution.gradle_analysis import find_reason_for_gradle
from camel_kit_verify.execution.maven_build import ALLOW_SKIPPED_OPTION, HOME_VARIABLES, read_build_result
from camel_kit_verify.failures.gradle_output import parse_gradle_findings
lazy from camel_kit_core.api import Context, Finding, ProcessResult
lazy from camel_kit_jvm.sandbox.policy import Sandbox
lazy from camel_kit_jvm.snapshot import FileSnapshot
lazy from camel_kit_verify.execution.build_tool import BuildResult

_IGNORE_FAILURES_OPTION = "-Dcamelkit.ignoreFailures=true"
_ARGUMENTS = {
    BuildTask.EXAMPLES: ["camelKitTest", _IGNORE_FAILURES_OPTION],
    BuildTask.ALL_TESTS: ["check", _IGNORE_FAILURES_OPTION],
    BuildTask.RELEASE: ["check"],
    BuildTask.RELEASE_WITH_SCENARIOS: ["check", "camelKitResilience"],
    BuildTask.SCENARIOS: ["camelKitResilience"],
}
_REPORT_PATTERN = "**/build/test-results/*/TEST-*.xml"
_RESULTS_OPTION = "-Dcamelkit.results.directory=target/camel-kit"  # where the results of a Maven build are read too
_MISSING_DOWNLOAD_PATTERN = re.compile(
    r"offline mode|was not found in any of the following sources|^Downloading ", re.MULTILINE
)


class GradleBuildTool:
    """The `BuildTool` of a Gradle project."""

    name = "Gradle"
    release_command = "gradle check"
    classes_directories: tuple[str, ...] = (
        *(f"build/classes/{language}/main" for language in ("java", "kotlin", "groovy")),
        "build/resources/main",
    )

    def find_executable(self, root: Path) -> Path:
        return find_gradle(root)

    @contextmanager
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
    ) -> Iterator[BuildResult]:
        timeout_seconds = context.settings[settings.BUILD_TIMEOUT] + extra_seconds
        with create_scratch_directory() as scratch:
            directory = self.prepare_copy(root, scratch)
            write_project_files(root, files, directory)
            process = _run_offline(directory, _ARGUMENTS[task], sandbox, properties, timeout_seconds)
            if process.exit_code and _MISSING_DOWNLOAD_PATTERN.search(process.stdout + process.stderr):
                context.progress("Downloading the build's plugins and dependencies...")
                process = download_dependencies(directory, context)
                if not process.exit_code:
                    process = _run_offline(directory, _ARGUMENTS[task], sandbox, properties, timeout_seconds)
            yield read_build_result(
                directory, process, files, context, log_name="gradle", report_pattern=_REPORT_PATTERN
            )

    def parse_findings(self, process: ProcessResult, check_id: str) -> list[Finding]:
        return parse_gradle_findings(process, check_id)

    def find_reason_against_daemon(self, root: Path) -> str:
        return find_reason_for_gradle(GradleBuild(root))

    def has_harness_source_root(self, root: Path) -> bool:
        return True  # only the generated script has the harness's libraries, so moving the sources would not help

    def prepare_copy(self, root: Path, scratch: Path) -> Path:
        return copy_other_projects(root, scratch)


def _run_offline(
    directory: Path, arguments: Sequence[str], sandbox: Sandbox, properties: Sequence[str], timeout_seconds: float
) -> ProcessResult:
    """Run Gradle with `arguments` in `directory` and `sandbox`. `properties` are system properties for the tests."""
    options = [*sandbox.java_options, *sandbox.properties, ALLOW_SKIPPED_OPTION, _RESULTS_OPTION]
    environment = {name: os.environ[name] for name in HOME_VARIABLES if name in os.environ} | dict(sandbox.environment)
    environment["JAVA_TOOL_OPTIONS"] = shlex.join([*options, *(f"-D{assignment}" for assignment in properties)])
    with _open_gradle_home(sandbox) as home_variables:
        return run_gradle(
            directory,
            ["--offline", *arguments],
            timeout_seconds=timeout_seconds,
            command_prefix=sandbox.command_prefix,
            env=environment | home_variables,
        )


@contextmanager
def _open_gradle_home(sandbox: Sandbox) -> Iterator[dict[str, str]]:
    """Yield the environment variables that select Gradle's user home for a build in `sandbox`.

    Gradle asks another process for a cache lock over loopback, which a network namespace does not share. A build in
    one therefore has a home of its own, with the user's settings and read-only access to the user's downloads.
    """
    user_home = get_user_home()
    if not (sandbox.command_prefix and sys.platform == "linux"):
        yield {"GRADLE_USER_HOME": str(user_home)}
        return
    home = cache.get_directory("gradle-homes", cache.compute_key(user_home))
    with FileLock(home / "lock"):
        for name in (*USER_CONFIGURATION_NAMES, "wrapper", "jdks"):
            (home / name).unlink(missing_ok=True)
            if name in {"wrapper", "jdks"}:  # Gradle would create them in place of the links
                (user_home / name).mkdir(parents=True, exist_ok=True)
            if (user_home / name).exists():
                (home / name).symlink_to(user_home / name)
        yield {"GRADLE_USER_HOME": str(home), "GRADLE_RO_DEP_CACHE": str(user_home / "caches")}
