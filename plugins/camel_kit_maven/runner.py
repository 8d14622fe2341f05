"""Running Maven."""

import os
import re
import time
lazy from collections.abc import Mapping, Sequence
lazy from pathlib import Path

from camel_kit_core.api import MAVEN_REPOSITORY, ProcessResult, create_scratch_directory, run_process, write_atomically
from camel_kit_maven.download_progress import TRANSFER_LINE_PATTERN, DownloadCounter
from camel_kit_maven.tools import build_maven_command, find_java, get_java_locale_overrides
lazy from camel_kit_core.api import Context

# For a build that only compiles or tests. A formatter would also move the lines that findings refer to.
SKIP_STYLE_OPTIONS = tuple(
    f"-D{plugin}.skip=true"
    for plugin in (
        "license",
        "rat",
        "checkstyle",
        "pmd",
        "spotbugs",
        "formatter",
        "impsort",
        "spotless.check",
        "spotless.apply",
    )
)
# For a build of a scratch copy, in which the plugins that record the commit would find no repository.
NO_GIT_OPTIONS = ("-Dmaven.gitcommitid.skip=true", "-Dmaven.buildNumber.skip=true")
# Maven's JVM runs for seconds, so the optimising compiler only costs time.
# The user's MAVEN_OPTS come after this, and win.
_QUICK_START_OPTION = "-XX:TieredStopAtLevel=1"
_ANSI_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_STACK_FRAME = re.compile(r"at \S+ ?\(.*\)$|\.\.\. \d+ more$")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+@")


def run_maven(
    root: Path,
    goals: Sequence[str],
    context: Context,
    *,
    offline: bool = False,
    timeout_seconds: float = 900,
    command_prefix: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
) -> ProcessResult:
    """Run Maven's `goals` in `root` in batch mode, and save the output in the log directory of `context`.

    `command_prefix` precedes the command, and `env` replaces the whole environment.
    """
    find_java()
    command = [*command_prefix, *build_maven_command(root), "--batch-mode"]
    if offline:
        command += ["--no-transfer-progress", "--offline"]
    if repository := context.settings[MAVEN_REPOSITORY]:
        command.append(f"-Dmaven.repo.local={repository}")
    environment = {**(os.environ if env is None else env), **get_java_locale_overrides()}
    environment["MAVEN_OPTS"] = f"{_QUICK_START_OPTION} {environment.get('MAVEN_OPTS', '')}".strip()
    with create_scratch_directory() as scratch:
        counter = DownloadCounter(scratch / "stdout", context.progress)
        result = run_process(
            [*command, *goals],
            cwd=root,
            timeout=timeout_seconds,
            env=environment,
            stdout_path=scratch / "stdout",
            get_stop_reason=str if offline else counter.poll_output,
        )
    stdout = TRANSFER_LINE_PATTERN.sub("", sanitize_output(result.stdout))
    result = result._replace(stdout=stdout, stderr=sanitize_output(result.stderr))
    if context.logs:
        name = f"maven-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.log"
        write_atomically(context.logs / name, f"mvn {' '.join(goals)}\n{result.stdout}{result.stderr}")
    return result


def summarize_maven_failure(result: ProcessResult) -> str:
    """Return the cause of the failed `result` in one line."""
    if result.stop_reason:
        return result.stop_reason
    lines = [line.strip() for line in (result.stdout + "\n" + result.stderr).splitlines() if line.strip()]
    lines = [line for line in lines if not _STACK_FRAME.match(line)]
    errors = [line.split("]", 1)[1].strip() for line in lines if line.startswith(("[ERROR]", "[FATAL]"))]
    summary = " ".join(errors or lines[-3:]).partition(" -> [Help")[0]
    return summary[:600] or f"it ended with code {result.exit_code}"


def sanitize_output(output: str) -> str:
    """Return a build tool's `output` without colours and without the credentials of URLs."""
    return _URL_CREDENTIALS.sub("***@", _ANSI_COLOUR.sub("", output))
