"""Finds and runs Gradle. No call leaves a Gradle daemon behind."""

import os
import shutil
import sys
from pathlib import Path
lazy from collections.abc import Mapping, Sequence

from camel_kit_build.gradle.build import GradleBuild
from camel_kit_core.api import ErrorCode, Refusal, create_scratch_directory, run_process
from camel_kit_maven.runner import sanitize_output
from camel_kit_maven.tools import find_java, get_java_locale_overrides
lazy from camel_kit_core.api import ProcessResult

INIT_SCRIPT = Path(__file__).with_name("init.gradle")
# The files in Gradle's user home that configure every build, such as its mirrors and credentials.
USER_CONFIGURATION_NAMES = ("gradle.properties", "init.gradle", "init.gradle.kts", "init.d")

_OPTIONS = (
    "--no-daemon",
    "--no-build-cache",  # a test whose result is cached would write no result file
    "--no-scan",
    "--console=plain",
    "-Dorg.gradle.configuration-cache=false",
    "-Dorg.gradle.configureondemand=false",
    "-Dorg.gradle.vfs.watch=false",
    "-Pkotlin.compiler.execution.strategy=in-process",
)
_INSTALL_COMMANDS = {"darwin": "brew install gradle", "win32": "scoop install gradle"}


def find_gradle(root: Path) -> Path:
    """Return the wrapper of the build that includes the project in `root`, else the installed Gradle."""
    wrapper = GradleBuild(root).root_directory / ("gradlew.bat" if sys.platform == "win32" else "gradlew")
    if wrapper.is_file():
        return wrapper
    if installed := shutil.which("gradle"):
        return Path(installed)
    install_command = _INSTALL_COMMANDS.get(sys.platform, "sdk install gradle")
    cause = "the project has no Gradle wrapper, and Gradle was not found"
    raise Refusal(ErrorCode.MISSING_TOOL, f"{cause}; install it (`{install_command}`, or see https://gradle.org)")


def get_user_home() -> Path:
    """Return the directory of Gradle's caches and of the user's settings."""
    return Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle").absolute()


def run_gradle(
    directory: Path,
    arguments: Sequence[str],
    *,
    timeout_seconds: float,
    command_prefix: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
) -> ProcessResult:
    """Run Gradle with `arguments` in `directory`, a scratch copy of a project.

    `command_prefix` precedes the command, and `env` replaces the whole environment.
    """
    find_java()
    gradle = find_gradle(directory)
    # A wrapper that was committed from Windows or unpacked from a zip has lost its execute bit.
    program = [str(gradle)] if os.access(gradle, os.X_OK) else ["/bin/sh", str(gradle)]
    environment = {**(os.environ if env is None else env), **get_java_locale_overrides()}
    # Gradle's JVMs run for seconds, so the optimising compiler only costs time.
    environment["JAVA_TOOL_OPTIONS"] = f"-XX:TieredStopAtLevel=1 {environment.get('JAVA_TOOL_OPTIONS', '')}"
    with create_scratch_directory() as log_directory:  # Gradle logs its JVMs' options, which may hold passwords
        options = [*_OPTIONS, f"-Dorg.gradle.daemon.registry.base={log_directory}", "--init-script", str(INIT_SCRIPT)]
        command = [*command_prefix, *program, *options, *arguments]
        result = run_process(command, cwd=directory, timeout=timeout_seconds, env=environment)
    return result._replace(stdout=sanitize_output(result.stdout), stderr=sanitize_output(result.stderr))
