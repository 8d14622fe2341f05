"""The POM and the configuration with which Camel Main runs a CLI directory in tests. Neither is ever published."""

import re
lazy from collections.abc import Collection
lazy from pathlib import Path

from attrs import evolve
lazy import javaproperties

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import CAMEL_GROUP
from camel_kit_citrus.generator import list_server_dependencies, list_test_dependencies, load_fixtures
from camel_kit_core.api import create_scratch_directory
from camel_kit_project.cli_declarations import read_declared_dependencies
from camel_kit_project.configuration.production import read_cli_properties
from camel_kit_project.dependency_collector import CLI_DATA_SOURCE_KEY, collect_dependencies
from camel_kit_project.layout import POM_FILE
from camel_kit_project.pom.libraries import add_required_dependencies
from camel_kit_project.pom.writer import build_new_pom
from camel_kit_project.runtime_registry import get_runtime
from camel_kit_project.target import resolve_project_target
from camel_kit_routes.cli_directory import list_cli_route_files, list_top_level_files
from camel_kit_routes.discovery import find_first_route_line, read_text_or_empty
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.model import Design

_TEST_PROPERTIES_FILE = "src/test/resources/application.properties"
_PACKAGE = re.compile(r"(?m)^\s*package\s+([\w.]+)\s*;")
_BOUND_CLASS = re.compile(
    r"""(?m)^@(?:BindToRegistry|Component|Service|Named)\b(?:\(\s*(?:value\s*=\s*)?"([\w.-]+)")?"""
)
_CONFIGURATION_CLASS = re.compile(r"\bimplements\b[\w\s,.]{0,200}\bCamelConfiguration\b")


def build_derived_project(
    root: Path, design: Design, context: Context, present: Collection[str] | None
) -> dict[str, str]:
    """Return the POM and the test configuration for `root`, by path. `present` are the flows that have a route."""
    catalog = open_catalog(resolve_project_target(root, design), context)
    runtime, fixtures = get_runtime(catalog.target.runtime, context), load_fixtures(context)
    absent_files = {flow.route_file for flow in design.flows.values() if present is not None and flow.id not in present}
    absent_files -= {flow.route_file for flow in design.flows.values() if flow.is_in_place}
    route_files = [path for path in list_cli_route_files(root) if path.name not in absent_files]
    declared = read_declared_dependencies(root)
    if any(path.suffix == ".xml" for path in route_files):
        declared.append(f"{CAMEL_GROUP}:camel-xml-io-dsl")
    dependencies = collect_dependencies(root, root, design, catalog, present, {}, other_route_files=route_files)
    has_data_source = CLI_DATA_SOURCE_KEY in dependencies.properties  # which Camel Main must then be given
    dependencies = evolve(
        dependencies,
        provided=dependencies.provided - {"DataSource"} if has_data_source else dependencies.provided,
        design=evolve(design, dependencies=(*declared, *design.dependencies)),
        server_libraries=tuple(list_server_dependencies(design, fixtures=fixtures)),
    )
    defaults = runtime.properties(dependencies)
    test_libraries = list_test_dependencies(design, fixtures=fixtures)
    parts = add_required_dependencies(
        runtime.pom(evolve(dependencies, is_new=True)), dependencies, defaults, test_libraries
    )
    parts = parts._replace(plugins=tuple(plugin for plugin in parts.plugins if plugin.for_tests))
    with create_scratch_directory() as scratch:  # there is no earlier POM whose versions could be retained
        pom = build_new_pom(scratch / POM_FILE, parts, dependencies).decode()
    prefixes = ("camel.server.", "camel.beans.") if has_data_source else ("camel.server.",)
    properties = {key: value for key, value in defaults.items() if key.startswith(prefixes)}
    properties |= read_cli_properties(root) | _build_loading_properties(root, route_files)
    return {POM_FILE: pom, _TEST_PROPERTIES_FILE: javaproperties.dumps(properties, timestamp=False)}


def _build_loading_properties(root: Path, route_files: Collection[Path]) -> dict[str, str]:
    """Return the options with which Camel Main loads the routes and the Java classes of `root` as the CLI does."""
    locations = [f"classpath:{path.name}" for path in route_files if path.suffix != ".java"]
    properties = {"camel.main.routesIncludePattern": ",".join(locations) or "false"}
    classes: dict[str, list[str]] = {"routesBuilderClasses": [], "configurationClasses": []}
    for path in (path for path in list_top_level_files(root) if path.suffix == ".java"):
        text = read_text_or_empty(path)
        class_name = ".".join([*_PACKAGE.findall(text)[:1], path.stem])
        if find_first_route_line(path):
            classes["routesBuilderClasses"].append(class_name)
        elif _CONFIGURATION_CLASS.search(text):
            classes["configurationClasses"].append(class_name)
        elif match := _BOUND_CLASS.search(text):
            properties[f"camel.beans.{match[1] or path.stem}"] = f"#class:{class_name}"
    return properties | {f"camel.main.{key}": ",".join(names) for key, names in classes.items() if names}
