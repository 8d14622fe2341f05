"""The `doctor` checks of the tools that builds and tests require."""

import shutil
lazy from pathlib import Path

from camel_kit_core.api import Refusal
from camel_kit_core.installer.models import Diagnosis
from camel_kit_maven.tools import find_java, find_maven, get_java_version


def diagnose_tools(project: Path) -> list[Diagnosis]:
    """Return the status of Java, of the Maven that `project` uses, and of Docker."""
    return [_diagnose_java(), _diagnose_maven(project), _diagnose_docker()]


def _diagnose_java() -> Diagnosis:
    try:
        return Diagnosis("Java", "ok", f"{get_java_version()} at {find_java()}")
    except Refusal as refusal:
        return Diagnosis("Java", "error", refusal.message)


def _diagnose_maven(project: Path) -> Diagnosis:
    try:
        return Diagnosis("Maven", "ok", str(find_maven(project)))
    except Refusal as refusal:
        return Diagnosis("Maven", "error", refusal.message)


def _diagnose_docker() -> Diagnosis:
    if docker := shutil.which("docker"):
        return Diagnosis("Docker", "ok", docker)
    return Diagnosis("Docker", "warning", "not found; only a design's `services` need it, the tests do not")
