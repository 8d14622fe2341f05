"""The application's files: the POM, properties, beans, services, mapping metadata and the constitution."""

lazy from collections.abc import Iterable
lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_build.gradle.build import GradleBuild
from camel_kit_core.api import ErrorCode, Refusal, read_text
from camel_kit_project.checksum_header import add_checksum_header, is_user_modified
from camel_kit_project.compose import build_compose_file
from camel_kit_project.configuration.profiles import build_profile_files
from camel_kit_project.configuration.properties import is_option, update_properties_file
from camel_kit_project.conflicts import find_conflicts
from camel_kit_project.dependency_collector import format_beans_file
from camel_kit_project.deployment.brokers import list_missing_brokers
from camel_kit_project.deployment.files import build_deployment_files, build_launcher_files, get_schema_file
from camel_kit_project.git_attributes import build_git_attributes
from camel_kit_project.in_place import list_generated_flows
from camel_kit_project.kaoto import KAOTO_FILE, build_kaoto_file
from camel_kit_project.layout import POM_FILE, get_properties_file
from camel_kit_project.pom.libraries import add_required_dependencies
from camel_kit_project.pom.writer import build_new_pom, update_user_pom
from camel_kit_project.serialization.sources import build_serialization_sources
from camel_kit_project.state.sources import build_state_sources
from camel_kit_project.support import require_unused_harness_directory
from camel_kit_templates import TEMPLATE_ROOT
lazy from camel_kit_design.cli_layout import convert_to_cli_path
lazy from camel_kit_project.application_properties import (
    find_retained_defaults,
    merge_with_defaults,
    select_in_place_beans,
    select_in_place_defaults,
)
lazy from camel_kit_project.cli_declarations import add_dependencies
lazy from camel_kit_project.gradle.writer import build_gradle_files
lazy from camel_kit_project.model import ProjectDependencies
lazy from camel_kit_project.pom.parts import PomParts
lazy from camel_kit_project.runtime import Runtime

CONSTITUTION_FILE = "docs/constitution.md"


def build_application_files(
    root: Path, base: Path, dependencies: ProjectDependencies, runtime: Runtime, test_dependencies: Iterable[str]
) -> dict[str, str | bytes | None]:
    """Return the content of each file by relative path, with None for a file to remove.

    Routes are read from `root`, and edits start from the files in `base`. Refuses if the design conflicts with those.
    """
    design = dependencies.design
    if conflicts := find_conflicts(base, design):
        raise Refusal(ErrorCode.INVALID_INPUT, ". ".join(map(str, conflicts)))
    require_unused_harness_directory(base)
    is_in_place = not dependencies.is_new and not list_generated_flows(design)
    if is_in_place:
        defaults = select_in_place_defaults(base, dependencies, runtime)
    else:
        defaults = find_retained_defaults(base, dependencies, runtime) | runtime.properties(dependencies)
    beans = select_in_place_beans(dependencies, runtime) if is_in_place else runtime.beans(dependencies)
    parts = runtime.pom(dependencies)
    if is_in_place and not beans:  # the run writes no YAML of its own, and the harness needs no component
        names = (name for name in parts.dependencies if "-yaml-dsl" not in name and not name.endswith(":camel-core"))
        parts = parts._replace(dependencies=tuple(names))
    parts = add_required_dependencies(parts, dependencies, defaults, test_dependencies)
    user_owned_keys = {key for key in dependencies.properties if is_option(key) and key not in design.properties}
    properties = merge_with_defaults(dependencies.properties, defaults, runtime)
    properties_content = update_properties_file(base, properties, user_owned_keys)
    if design.has_cli_layout:
        properties_content = add_dependencies(properties_content, base, parts.dependencies, design.dependencies)
    build_files = {} if design.has_cli_layout else _update_build_files(base, parts, dependencies)
    files: dict[str, str | bytes | None] = {
        **build_files,
        get_properties_file(base): properties_content,
    }
    launcher_files = (
        {} if is_in_place or POM_FILE not in build_files else build_launcher_files(base, dependencies, runtime)
    )
    checksummed_files = {
        design.beans_file: format_beans_file(beans),
        CONSTITUTION_FILE: read_text(TEMPLATE_ROOT / "project/constitution.md"),
        **launcher_files,
        **build_profile_files(base, design),
        **{
            convert_to_cli_path(name) if design.has_cli_layout else name: text
            for build_sources in (build_state_sources, build_serialization_sources)
            for name, text in build_sources(dependencies.classes).items()
        },
    }
    if any(launcher_files.values()):
        brokers = list_missing_brokers(dependencies)
        files |= build_compose_file(base, design, brokers, get_schema_file(design))
        checksummed_files |= build_deployment_files(
            root,
            dependencies,
            runtime,
            pom_content=build_files[POM_FILE],
            properties=properties,
            has_compose_file=bool(brokers or design.services),
        )
    else:
        files |= build_compose_file(base, design)
    files |= {
        name: add_checksum_header(name, text) if text else None
        for name, text in checksummed_files.items()
        if not is_user_modified(base / name)
    }
    files |= {} if design.has_cli_layout else build_git_attributes(base)
    if mappings := build_kaoto_file(root, base, list_generated_flows(design), dependencies.catalog):
        files[KAOTO_FILE] = mappings
    if is_in_place:  # the user's routes may use what an earlier design generated
        files = {name: content for name, content in files.items() if content is not None}
    else:
        files |= runtime.main_sources(dependencies, base)
    return {name: text for name, text in files.items() if text or (root / name).exists() or (base / name).exists()}


def _update_build_files(base: Path, parts: PomParts, dependencies: ProjectDependencies) -> dict[str, bytes]:
    """Return the build files of the project in `base` with `parts`, by relative path."""
    if isinstance(build := detect_build(base), GradleBuild):
        return build_gradle_files(build, parts, dependencies)
    return {POM_FILE: (build_new_pom if dependencies.is_new else update_user_pom)(base / POM_FILE, parts, dependencies)}
