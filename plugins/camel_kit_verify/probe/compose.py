"""Starts a design's services once with Docker Compose, to check that they stay running."""

import json
import os
import re
import time
from typing import Any, NamedTuple
lazy from collections.abc import Mapping
lazy from pathlib import Path

from attrs import evolve

from camel_kit_core.api import CheckResult, Evidence, run_process
from camel_kit_design.model import DESIGN_FILE
from camel_kit_jvm import settings
from camel_kit_project.compose import BROKER_LABEL, COMPOSE_FILE, SCHEMA_MOUNT_PATH
from camel_kit_verify.evidence import build_failed_evidence
from camel_kit_verify.execution.docker import get_docker_unavailable_reason, list_docker_variables
from camel_kit_verify.failures.classifier import ClassifiedFailure, classify_failure, classify_process_failure
lazy from camel_kit_core.api import Context, ProcessResult

CHECK_ID = "probe-services"
PROBE_FILE = "camel-kit-probe.json"
# With no health check, `up --wait` returns as soon as a container runs, even if it is about to exit.
STARTUP_DELAY_SECONDS = 5.0


class _ComposeProject(NamedTuple):
    directory: Path
    name: str
    environment: Mapping[str, str]
    timeout_seconds: float

    def run_command(self, *arguments: str, file: str = PROBE_FILE) -> ProcessResult:
        command = ["docker", "compose", "--file", file, "--project-name", self.name, *arguments]
        return run_process(command, cwd=self.directory, timeout=self.timeout_seconds, env=self.environment)


def probe_services(skeleton: Path, context: Context) -> Evidence:
    """Start and then remove the services of the Compose file in the directory `skeleton`."""
    is_enabled = context.settings[settings.CONTAINERS]
    if unavailable_reason := get_docker_unavailable_reason() if is_enabled else f"{settings.CONTAINERS.key} is off":
        reason = f"{unavailable_reason}, so it is not known whether the services of {COMPOSE_FILE} start"
        return Evidence((CheckResult(CHECK_ID, "SKIPPED", reason),))
    context.progress("Starting the design's services...")
    # A model chose the images, so they get dummy values instead of the user's secrets.
    referenced_names = re.findall(r"\$\{(\w+)", (skeleton / COMPOSE_FILE).read_text(encoding="utf-8"))
    inherited_names = (*settings.INHERITED_VARIABLES, *list_docker_variables(), "PROGRAMFILES")
    environment = dict.fromkeys(referenced_names, "Camel-Kit-probe-1") | {
        name: os.environ[name] for name in inherited_names if name in os.environ
    }
    project = _ComposeProject(
        directory=skeleton,
        name=f"camel-kit-probe-{os.urandom(4).hex()}",
        environment=environment,
        timeout_seconds=context.settings[settings.BUILD_TIMEOUT],
    )
    config_process = project.run_command("config", "--format", "json", file=COMPOSE_FILE)
    if config_process.exit_code:
        return _report_command_failure(config_process)
    configuration = json.loads(config_process.stdout)
    _remove_shared_resources(configuration)
    _remove_generated_parts(configuration)
    (skeleton / PROBE_FILE).write_text(json.dumps(configuration), encoding="utf-8")
    try:
        return _check_service_startup(project, configuration)
    finally:
        project.run_command("down", "--volumes", "--timeout", "1")


def _remove_shared_resources(configuration: dict[str, Any]) -> None:
    """Remove the host ports and fixed names, which the user's own containers or another probe may be using.

    A volume with a fixed name would also be deleted, with the user's data, by `down --volumes`.
    """
    for service in configuration["services"].values():
        for key in ("ports", "container_name", "restart"):
            service.pop(key, None)
        if service.get("network_mode") == "host":
            del service["network_mode"]
    configuration["volumes"] = {name: {} for name in configuration.get("volumes", ())}
    for network in configuration.get("networks", {}).values():
        for key in ("name", "external"):
            network.pop(key, None)


def _remove_generated_parts(configuration: dict[str, Any]) -> None:
    """Remove the default brokers, which a re-plan cannot change, and the schema, which the examples test."""
    services = configuration["services"]
    for name, service in list(services.items()):
        if BROKER_LABEL in service.get("labels", ()):
            del services[name]
        elif "volumes" in service:
            service["volumes"] = [mount for mount in service["volumes"] if mount.get("target") != SCHEMA_MOUNT_PATH]


def _check_service_startup(project: _ComposeProject, configuration: Mapping[str, Any]) -> Evidence:
    """Start `project`, and fail if a service exits that `configuration` does not expect to."""
    up_process = project.run_command("up", "--detach", "--wait")
    if up_process.exit_code:
        return _report_command_failure(up_process)
    time.sleep(STARTUP_DELAY_SECONDS)
    ps_process = project.run_command("ps", "--all", "--services", "--status", "exited", "--status", "dead")
    if ps_process.exit_code:
        return _report_command_failure(ps_process)
    expected_to_exit = {
        name
        for service in configuration["services"].values()
        for name, dependency in service.get("depends_on", {}).items()
        if dependency["condition"] == "service_completed_successfully"
    }
    if exited_services := sorted(set(ps_process.stdout.split()) - expected_to_exit):
        log = project.run_command("logs", "--no-color", "--no-log-prefix", "--tail", "20", exited_services[0])
        lines = (log.stdout + log.stderr).strip().splitlines()
        message = f"Service {exited_services[0]} exited right after it started: {' '.join(lines[-2:])}"
        return _report_failure(classify_failure("\n".join(lines)), message)
    return Evidence((CheckResult(CHECK_ID, "PASS"),))


def _report_command_failure(result: ProcessResult) -> Evidence:
    lines = [*result.stderr.strip().splitlines()[-20:], result.stop_reason]
    return _report_failure(classify_process_failure(result, "\n".join(lines)), " ".join(lines[-2:]).strip())


def _report_failure(failure: ClassifiedFailure, message: str) -> Evidence:
    finding = failure.to_finding("probe", message)
    return build_failed_evidence(CHECK_ID, [evolve(finding, file=DESIGN_FILE)])
