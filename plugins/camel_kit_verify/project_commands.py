"""The project's commands and server, which are frozen when a run starts and run as an extra check."""

import json
import os
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple
lazy from collections.abc import Callable, Mapping

from camel_kit_core.api import (
    BROWSER_CHECK,
    CheckResult,
    Evidence,
    Finding,
    create_scratch_directory,
    is_hidden_file,
    read_bytes,
    run_process,
    write_atomically,
)
from camel_kit_core.models import ExtraCheck, Preparation
from camel_kit_verify.browser.checks import BrowserChecks
from camel_kit_verify.browser.model import ASSERTIONS_NOTE, decode_assertions
from camel_kit_verify.evidence import build_skipped_evidence
from camel_kit_verify.project_server import (
    SERVER_CHECK,
    PortInUseError,
    ServerDeclaration,
    ServerError,
    allocate_address,
    expand_variables,
    read_server_declaration,
    run_server,
)
from camel_kit_verify.settings import (
    BROWSER_PROGRAM,
    BROWSER_TIMEOUT,
    COMMAND_TIMEOUT,
    COMMAND_VARIABLES,
    SERVER_COMMAND,
    SETUP_COMMANDS,
    VERIFY_COMMANDS,
)
lazy from camel_kit_build.detection import detect_build
lazy from camel_kit_build.model import BuildKind
lazy from camel_kit_core.api import Context, Remedy, Settings
lazy from camel_kit_core.models import Run
lazy from camel_kit_verify.execution.build_tools import get_build_tool
lazy from camel_kit_verify.masking.maskers import create_output_masker, read_known_secrets

CHECK_ID = "project-commands"
MAX_OUTPUT_CHARACTERS = 1500
MAX_SERVER_LOG_BYTES = 1024 * 1024
# The commands run model-written code, so they inherit only the variables that tools need, and no credentials.
INHERITED_VARIABLE_PATTERN = re.compile(
    r"(?i)PATH|PATHEXT|HOME|USER|USERNAME|USERPROFILE|LANG|LC_\w+|TZ|TMPDIR|TEMP|TMP|CI|DISPLAY|VIRTUAL_ENV|\w+_HOME"
    r"|SYSTEMROOT|COMSPEC|(LOCAL)?APPDATA|PROGRAMFILES(\(X86\))?|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS"
    r"|PLAYWRIGHT_BROWSERS_PATH"
)


class ProjectCommands(NamedTuple):
    """The commands, by check id, and the server. The field names are JSON keys in a run's stored notes."""

    setup: dict[str, list[str]]
    verify: dict[str, list[str]]
    timeout: float
    variables: tuple[str, ...]
    server: ServerDeclaration | None = None


def freeze_commands(settings: Settings) -> Preparation | None:
    """Return a preparation that stores the commands of `settings` in the run's notes, or None if there are none."""
    setup, verify = (
        {f"{kind}-{name}": command for name, command in sorted(settings.get_family(family).items()) if command}
        for kind, family in (("setup", SETUP_COMMANDS), ("verify", VERIFY_COMMANDS))
    )
    server = read_server_declaration(settings)
    commands = ProjectCommands(setup, verify, settings[COMMAND_TIMEOUT], settings[COMMAND_VARIABLES])
    fields = commands._asdict() | {"server": server and server._asdict()}
    return Preparation(notes={"checks": json.dumps(fields)}) if setup or verify or server else None


def create_extra_checks(run: Run) -> list[ExtraCheck]:
    """Return the checks for the commands and the visual assertions in the notes of `run`."""
    commands = _decode_commands(run.notes["checks"]) if "checks" in run.notes else None
    assertions = decode_assertions(run.notes.get(ASSERTIONS_NOTE, "[]"))
    browser = BrowserChecks(assertions, run.directory) if assertions else None
    if commands and commands.server and not {CHECK_ID, BROWSER_CHECK} & set(run.skipped):
        return [ExtraCheck(CHECK_ID, partial(_run_commands, commands, browser))]  # one start of the server for both
    checks = [ExtraCheck(CHECK_ID, partial(_run_commands, commands, None))] if commands else []
    if browser:
        reason = f"the project declares no server; set {SERVER_COMMAND.key}"
        if commands and commands.server:
            reason = f"the user skipped {CHECK_ID}, so the server was not started"
        checks.append(ExtraCheck(BROWSER_CHECK, partial(_skip_assertions, browser, reason)))
    return checks


def _skip_assertions(browser: BrowserChecks, reason: str, workspace: Path, context: Context) -> Evidence:
    return browser.skip_assertions(reason, create_output_masker(workspace, context))


def _decode_commands(commands_json: str) -> ProjectCommands:
    fields = json.loads(commands_json)
    server_fields = fields.pop("server", None)
    return ProjectCommands(**fields, server=server_fields and ServerDeclaration(**server_fields))


def _run_commands(
    commands: ProjectCommands, browser: BrowserChecks | None, workspace: Path, context: Context
) -> Evidence:
    """Run `commands` and `browser` in a copy of `workspace`, so that nothing that they build or edit is published."""
    with create_scratch_directory() as scratch:
        is_module = detect_build(workspace).kind is BuildKind.MAVEN  # a command may run Maven, which needs the parents
        directory = get_build_tool(workspace).prepare_copy(workspace, scratch) if is_module else scratch / "project"
        shutil.copytree(
            workspace, directory, symlinks=True, ignore=shutil.ignore_patterns(".git"), copy_function=_copy_with_values
        )
        evidence = _CommandRunner(commands, browser, directory, context).run_all()
    checks = tuple(check for check in evidence.checks if check.id != BROWSER_CHECK)
    status = Evidence(checks).status
    reason = "; ".join(f"{check.id}: {check.reason}" for check in checks if check.status != "PASS")
    return evidence + Evidence((CheckResult(CHECK_ID, "SKIPPED" if status == "INCOMPLETE" else status, reason),))


def _copy_with_values(source: str, target: str) -> None:
    """Copy the workspace file `source` to `target`, restoring the values that are hidden from workers."""
    if is_hidden_file(Path(source)):
        Path(target).write_bytes(read_bytes(Path(source)))
    else:
        shutil.copy2(source, target)


class _CommandRunner:
    """Runs the setup commands, the server, the verify commands and the browser checks in `directory`."""

    def __init__(
        self, commands: ProjectCommands, browser: BrowserChecks | None, directory: Path, context: Context
    ) -> None:
        self._commands, self._browser, self._directory, self._context = commands, browser, directory, context
        self._mask_project_values: Callable[[str], str] = create_output_masker(directory, context)
        self._passed_variables = {name: os.environ[name] for name in commands.variables if os.environ.get(name)}
        self._basic_variables = {
            name: value for name, value in os.environ.items() if INHERITED_VARIABLE_PATTERN.fullmatch(name)
        }

    def run_all(self) -> Evidence:
        evidence = Evidence()
        for check_id, command in self._commands.setup.items():
            evidence += self._run_command(check_id, command, {})
            if evidence.status != "PASS":
                return self._skip_remaining_checks(evidence, f"{check_id} did not pass")
        if server := self._commands.server:
            return self._skip_remaining_checks(evidence + self._run_with_server(server), "the server did not start")
        return evidence + self._run_verify_commands({})

    def _skip_remaining_checks(self, evidence: Evidence, reason: str) -> Evidence:
        """Return `evidence` with each check that has no result as SKIPPED for `reason`."""
        commands, finished_ids = self._commands, {check.id for check in evidence.checks}
        check_ids = [*commands.setup, *([SERVER_CHECK] if commands.server else []), *commands.verify]
        evidence += build_skipped_evidence((name for name in check_ids if name not in finished_ids), (), reason)
        if self._browser and BROWSER_CHECK not in finished_ids:
            evidence += self._browser.skip_assertions(reason, self._mask_output)
        return evidence

    def _run_with_server(self, server: ServerDeclaration) -> Evidence:
        """Start `server`, run the verify commands and the browser checks against it, and stop it."""
        address = allocate_address(server)
        if not (command := self._resolve_command(server.command, address.variables)):
            return _build_missing_program_evidence(SERVER_CHECK, server.command)
        self._context.progress(f"Starting the server at {address.origin}")
        evidence, environment = Evidence(), self._build_environment(address.variables)
        with tempfile.TemporaryFile() as log_file:
            try:
                with run_server(
                    command, address, timeout=server.timeout, cwd=self._directory, env=environment, log_file=log_file
                ):
                    evidence = Evidence((CheckResult(SERVER_CHECK, "PASS"),))
                    evidence += self._run_verify_commands(address.variables)
                    evidence += self._run_browser_checks(address.origin)
            except ServerError as error:
                log = self._save_log(SERVER_CHECK, _read_log_end(log_file))
                return evidence + _build_failed_evidence(
                    SERVER_CHECK,
                    "server",
                    str(error),
                    expected=f"a response from {server.readiness_url}",
                    output=log,
                    remedy="escalate" if isinstance(error, PortInUseError) else "regenerate-flow",
                )
            self._save_log(SERVER_CHECK, _read_log_end(log_file))
        return evidence

    def _run_verify_commands(self, variables: Mapping[str, str]) -> Evidence:
        results = (self._run_command(name, command, variables) for name, command in self._commands.verify.items())
        return sum(results, Evidence())

    def _run_browser_checks(self, origin: str) -> Evidence:
        if not self._browser:
            return Evidence()
        self._context.progress("Running the browser checks")
        return self._browser.run_assertions(
            origin,
            program=self._context.settings[BROWSER_PROGRAM],
            timeout=self._context.settings[BROWSER_TIMEOUT],
            env=self._basic_variables,
            mask=self._mask_output,
            secrets=read_known_secrets(self._directory, self._context, self._passed_variables),
        )

    def _run_command(self, check_id: str, command: list[str], variables: Mapping[str, str]) -> Evidence:
        """Run `command` as the check `check_id`. `variables` are added to its environment and expanded in it."""
        self._context.progress(f"Running {check_id}")
        if not (resolved_command := self._resolve_command(command, variables)):
            return _build_missing_program_evidence(check_id, command)
        environment = self._build_environment(variables)
        try:
            process = run_process(
                resolved_command, cwd=self._directory, timeout=self._commands.timeout, env=environment
            )
        except OSError as error:
            return build_skipped_evidence([check_id], (), f"{command[0]} cannot be started: {error.strerror}")
        output = self._save_log(check_id, process.stdout + process.stderr)
        if not process.exit_code and not process.stop_reason:
            return Evidence(checks=(CheckResult(check_id, "PASS"),))
        return _build_failed_evidence(
            check_id,
            f"command {check_id}",
            process.stop_reason or f"it ended with exit code {process.exit_code}",
            expected="exit code 0",
            output=output,
            remedy="escalate" if check_id in self._commands.setup else "regenerate-flow",
        )

    def _resolve_command(self, command: list[str], variables: Mapping[str, str]) -> list[str] | None:
        """Return `command` with the path of its program and with `variables` expanded, or None if it is missing."""
        program_name, *arguments = command
        program = shutil.which(self._directory / program_name if re.search(r"[/\\]", program_name) else program_name)
        return [str(program), *(expand_variables(argument, variables) for argument in arguments)] if program else None

    def _build_environment(self, server_variables: Mapping[str, str]) -> dict[str, str]:
        """Return a command's environment. With `server_variables`, loopback is exempt from any proxy passed to it."""
        environment = {**self._basic_variables, **self._passed_variables, **server_variables}
        if server_variables:
            passed_hosts = environment.get("no_proxy") or environment.get("NO_PROXY")
            hosts = ",".join(filter(None, (passed_hosts, "localhost,127.0.0.1,::1")))
            environment |= dict.fromkeys(["NO_PROXY"] if os.name == "nt" else ["NO_PROXY", "no_proxy"], hosts)
        return environment

    def _mask_output(self, output: str) -> str:
        for name, value in sorted(self._passed_variables.items(), key=lambda item: -len(item[1])):
            output = output.replace(value, f"${name}") if len(value) > 3 else output
        return self._mask_project_values(output)

    def _save_log(self, check_id: str, output: str) -> str:
        """Mask `output`, write it to the log of `check_id` if the run has a log directory, and return it."""
        output = self._mask_output(output)
        if self._context.logs:
            log_name = re.sub(r"[^a-z0-9]+", "-", check_id.lower())[:40].strip("-")
            write_atomically(self._context.logs / f"{log_name}.log", output)
        return output


def _read_log_end(log_file: IO[bytes]) -> str:
    """Return the last whole lines of `log_file`, up to MAX_SERVER_LOG_BYTES."""
    if log_file.seek(max(log_file.seek(0, os.SEEK_END) - MAX_SERVER_LOG_BYTES, 0)):
        log_file.readline()  # a partial line could hold a part of a secret, which would not be masked
    return log_file.read().decode(errors="replace")


def _build_missing_program_evidence(check_id: str, command: list[str]) -> Evidence:
    return build_skipped_evidence([check_id], (), f"{command[0]} is not installed, or is not executable")


def _build_failed_evidence(
    check_id: str, subject: str, reason: str, *, expected: str, output: str, remedy: Remedy
) -> Evidence:
    """Return evidence that `check_id`, which a message calls `subject`, failed for `reason` with `output`."""
    finding = Finding(
        CHECK_ID,
        "important",
        f"The project's {subject} failed: {reason}",
        expected=expected,
        actual=output[-MAX_OUTPUT_CHARACTERS:].strip() or "no output",
        remedy=remedy,
    )
    return Evidence(checks=(CheckResult(check_id, "FAIL", reason),), findings=(finding,))
