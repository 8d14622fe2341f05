"""Finds the Camel CLI, and asks it for its version and its directories."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from camel_kit_core.api import ErrorCode, ProcessResult, Refusal, run_process
from camel_kit_maven.local_repository import read_local_repository

CONFIG_FILE_NAME = ".camel-jbang-plugins.json"
CONFIG_PATH_VARIABLE = "CAMEL_CLI_PLUGIN_CONFIG"

_TIMEOUT_SECONDS = 600  # JBang downloads the CLI on its first use
_VERSION_PATTERN = re.compile(r"(?m)^(?:Camel \w+ version: )?(\d+\.\d+\.\S+)\s*$")
_PROPERTY_PATTERN = re.compile(r"(?m)^ {4}(user\.home|maven\.repo\.local) = (.+?)\r?$")


class CamelCli(NamedTuple):
    executable: str
    working_directory: Path
    version: str
    config_path: Path  # the file that lists its plugins
    local_repository: Path  # the Maven repository that it loads plugins from

    def run_command(self, *arguments: str) -> ProcessResult:
        """Run `camel` with `arguments`."""
        return run_process([self.executable, *arguments], cwd=self.working_directory, timeout=_TIMEOUT_SECONDS)


def find_camel_cli(working_directory: Path) -> CamelCli:
    """Return the `camel` on the PATH, as it is configured in `working_directory`. Raises `Refusal` if none runs."""
    if not (executable := shutil.which("camel")):
        raise Refusal(
            ErrorCode.MISSING_TOOL,
            "`camel` is not on the PATH; install the Camel CLI (see https://camel.apache.org/manual/camel-jbang.html)",
        )
    # A start script can set `user.home` and `maven.repo.local`, so the CLI's own JVM prints them.
    java_options = f"{os.environ.get('JDK_JAVA_OPTIONS', '')} -XshowSettings:properties"
    process = run_process(
        [executable, "version", "get"],
        cwd=working_directory,
        timeout=_TIMEOUT_SECONDS,
        env=os.environ | {"JDK_JAVA_OPTIONS": java_options},
    )
    if process.exit_code or not (version_match := _VERSION_PATTERN.search(process.stdout)):
        raise Refusal(
            ErrorCode.MISSING_TOOL,
            f"`{executable} version get` printed no Camel version ({describe_failure(process)}); repair the Camel CLI",
        )
    # The JVM prints a character that the locale's encoding lacks as `?`.
    properties = {key: value for key, value in _PROPERTY_PATTERN.findall(process.stderr) if not {*value} & {*"?\ufffd"}}
    home = working_directory / properties.get("user.home", Path.home())
    repository = working_directory / (properties.get("maven.repo.local") or read_local_repository(home))
    return CamelCli(executable, working_directory, version_match[1], _find_config(home, working_directory), repository)


def describe_failure(process: ProcessResult) -> str:
    """Return the reason why `process` was stopped, or its last unindented line of output, or its exit code."""
    lines = re.findall(r"(?m)^\S.*\S", f"{process.stdout}\n{process.stderr}")
    return process.stop_reason or (lines[-1] if lines else f"exit code {process.exit_code}")


def _find_config(home: Path, working_directory: Path) -> Path:
    if not (value := os.environ.get(CONFIG_PATH_VARIABLE, "").strip()):
        return home / CONFIG_FILE_NAME
    path = working_directory / value
    is_file = path.is_file() or (path.suffix.lower() == ".json" and not path.is_dir())
    return path if is_file else path / CONFIG_FILE_NAME
