"""Finds out whether Docker can be used, and what its clients need."""

import os
import re
import shutil
from functools import cache
from pathlib import Path

from camel_kit_core.api import run_process
lazy from camel_kit_core.api import ProcessResult

# What the Docker client, its credential helpers and Testcontainers read, except DOCKER_AUTH_CONFIG (passwords).
DOCKER_VARIABLE_PATTERN = re.compile(
    r"DOCKER_(HOST|CONTEXT|TLS_VERIFY|CERT_PATH|CONFIG|MACHINE_NAME)|TESTCONTAINERS_\w+|XDG_RUNTIME_DIR|HOME|USERPROFILE"
)
LEGACY_DOCKER_API_VERSION = "1.32"  # the only one that an outdated Testcontainers requests by default


@cache
def get_docker_unavailable_reason() -> str:
    """Return why Docker cannot be used, or "" if its engine responds."""
    if not shutil.which("docker"):
        return "Docker is not installed"
    return "Docker does not answer" if _query_docker_server("Version").exit_code else ""


def list_docker_variables() -> tuple[str, ...]:
    """List the names of the environment variables that are set and that Docker's clients read."""
    return tuple(sorted(filter(DOCKER_VARIABLE_PATTERN.fullmatch, os.environ)))


def select_docker_api_version() -> dict[str, str]:
    """Return the system property that selects an API version which the engine still accepts."""
    minimum = _query_docker_server("MinAPIVersion").stdout.strip()
    is_higher = re.fullmatch(r"1\.\d\d", minimum) and minimum > LEGACY_DOCKER_API_VERSION
    return {"api.version": minimum} if is_higher else {}


def _query_docker_server(field: str) -> ProcessResult:
    command = [shutil.which("docker") or "docker", "version", "--format", f"{{{{.Server.{field}}}}}"]
    return run_process(command, cwd=Path.cwd(), timeout=15)
