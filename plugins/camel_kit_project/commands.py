"""The commands with which a user tests and starts a project."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from camel_kit_build.detection import detect_build
from camel_kit_build.gradle.build import GradleBuild
from camel_kit_maven.module_graph import read_module_graph
from camel_kit_routes.cli_directory import is_cli_directory
lazy from camel_kit_project.runtime import Runtime

_GRADLE_START_TASKS = {"org.springframework.boot": "bootRun", "application": "run"}  # by plugin


class ProjectCommands(NamedTuple):
    test_command: str
    start_command: str  # empty if the build has none


def get_project_commands(root: Path, runtime: Runtime) -> ProjectCommands:
    """Return the commands of the project in `root`, whose routes run on `runtime`."""
    if is_cli_directory(root):
        return ProjectCommands("camel-kit verify", "camel run *")
    if isinstance(build := detect_build(root), GradleBuild):
        tasks = (task for plugin, task in _GRADLE_START_TASKS.items() if plugin in build.declarations.plugins)
        return ProjectCommands("gradle check", next((f"gradle {task}" for task in tasks), ""))
    if not build.build_file:  # the run generates the POM
        return ProjectCommands("mvn verify", runtime.start_command)
    # A goal that runs in one module finds the modules that it depends on only if they were installed.
    if (graph := read_module_graph(root)).needs_reactor:
        root_pom = Path(os.path.relpath(graph.root_pom, build.origin)).as_posix()
        return ProjectCommands(
            shlex.join(["mvn", "-f", root_pom, "-pl", f":{graph.pom.artifact}", "-am", "verify"]), ""
        )
    return ProjectCommands("mvn verify", runtime.find_start_command(root))
