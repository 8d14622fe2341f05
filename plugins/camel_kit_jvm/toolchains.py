"""Selects the toolchain of a project."""

lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_build.model import BuildKind
from camel_kit_jvm.maven.toolchain import MavenToolchain
lazy from camel_kit_core.api import Context
lazy from camel_kit_jvm.cache import KeyParts
lazy from camel_kit_jvm.gradle.toolchain import GradleToolchain
lazy from camel_kit_jvm.toolchain import Toolchain


def get_toolchain(root: Path) -> Toolchain:
    """Return the toolchain of the project in `root`."""
    return GradleToolchain() if detect_build(root).kind is BuildKind.GRADLE else MavenToolchain()


def compute_toolchain_key(root: Path, context: Context) -> KeyParts:
    """Return the inputs that decide the class path of the project in `root`. A copy of it has the same key."""
    return get_toolchain(root).compute_key(root, context)
