"""Selects the build tool of a project."""

lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_build.model import BuildKind
from camel_kit_routes.cli_directory import is_cli_directory
lazy from camel_kit_verify.execution.build_tool import BuildTool
lazy from camel_kit_verify.execution.cli_build import CliBuildTool
lazy from camel_kit_verify.execution.gradle_build import GradleBuildTool
lazy from camel_kit_verify.execution.maven_build import MavenBuildTool


def get_build_tool(root: Path) -> BuildTool:
    """Return the tool that builds the project in `root`."""
    if is_cli_directory(root):
        return CliBuildTool()
    return GradleBuildTool() if detect_build(root).kind is BuildKind.GRADLE else MavenBuildTool()
