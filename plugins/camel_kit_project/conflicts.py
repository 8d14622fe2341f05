"""Conflicts between a design and the user's files, which only a person can resolve."""

lazy from collections.abc import Iterator
lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_core.api import Finding
from camel_kit_design.model import DESIGN_FILE
from camel_kit_project.configuration.production import read_production_properties
from camel_kit_project.configuration.properties import read_project_properties, read_user_properties
from camel_kit_project.configuration.unloaded_routes import find_unloaded_flows
from camel_kit_project.target import resolve_project_target
from camel_kit_routes.cli_directory import is_cli_directory
lazy from camel_kit_design.model import Design


def find_conflicts(root: Path, design: Design) -> list[Finding]:
    """Return a finding for each conflict of `design` with the project in `root`."""
    return [
        Finding(
            check="design",
            severity="critical",
            message=message,
            rule="project-conflict",
            file=DESIGN_FILE,
            line=design.line,
            fix=fix,
            remedy="escalate",
        )
        for message, fix in (*_find_target_conflicts(root, design), *_find_route_loading_conflicts(root, design))
    ]


def _find_target_conflicts(root: Path, design: Design) -> Iterator[tuple[str, str]]:
    """Yield the message and the fix if the POM has another runtime or Camel version than `design` states."""
    project_target = resolve_project_target(root, design)
    build_file = detect_build(root).build_file or "the project"
    if design.has_cli_layout and not is_cli_directory(root):
        yield "the design is for a directory with routes and no build file, which this is not", "remove `layout`"
    elif design.runtime_stated and design.runtime != project_target.runtime:
        yield (
            f"the design asks for {design.runtime}, but {build_file} builds on {project_target.runtime}",
            f"write `runtime: {project_target.runtime}`",
        )
    elif (version := project_target.camel_version) and design.camel_version not in ("", version):
        message = f"the design asks for Camel {design.camel_version}, but {build_file} has {version}"
        yield message, f"remove `camelVersion`, or change the version in {build_file} first"


def _find_route_loading_conflicts(root: Path, design: Design) -> Iterator[tuple[str, str]]:
    """Return the message and the fix for each property that would keep a flow's route from running."""
    production = read_production_properties(root, resolve_project_target(root, design).runtime)
    # A generated value follows the design, so only the design's own and the user's can be in conflict.
    generated = read_project_properties(root).items() - read_user_properties(root).items()
    properties = {
        **design.properties,
        **{key: value for key, value in production.items() if (key, value) not in generated},
    }
    by_key = {unloaded.key: unloaded for unloaded in reversed(list(find_unloaded_flows(design, properties)))}
    return ((unloaded.message, unloaded.fix) for unloaded in by_key.values())
