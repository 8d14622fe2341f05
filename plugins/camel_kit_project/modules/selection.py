"""Selects the module of a multi-module build in which a run works."""

import re
import shlex
from contextlib import suppress
from pathlib import Path
lazy from collections.abc import Collection, Iterator, Sequence

from camel_kit_build.detection import detect_build
from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_project.modules.discovery import CamelModule, get_module_name, has_launcher, list_camel_modules
lazy from camel_kit_catalog.catalog import open_catalog
lazy from camel_kit_catalog.versions import get_default_target
lazy from camel_kit_core.api import Context
lazy from camel_kit_core.models import ModuleRequest
lazy from camel_kit_design.loader import DesignError, is_design, load_design, parse_design
lazy from camel_kit_design.model import Design
lazy from camel_kit_routes.loader import parse_route_file
lazy from camel_kit_routes.route_names import name_routes

MAX_LISTED_MODULES = 20
# A word that is quoted, or that is not plain English, such as order-intake or orderIntake.
_IDENTIFIER_PATTERN = re.compile(r"[`\"']([\w.-]+)[`\"']|(?<![\w-])(\w+(?:-\w+)+|[a-z]+[A-Z_]\w*)")


def select_application_module(context: Context, request: ModuleRequest) -> Path:
    """Return the module of the aggregator `context.project` that `request` identifies, or its only application."""
    modules = list_camel_modules(context.project) or _list_modules_without_routes(context.project)
    applications = [module for module in modules if not module.is_library]
    for candidates in _iterate_matches(modules, request, context):
        matches = [module for module in candidates if not module.is_library] or candidates
        if len(matches) == 1:
            return matches[0].directory
    if len(applications) == 1:
        return applications[0].directory
    if not applications:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{context.project} only lists modules, and none of them builds code")
    path = context.project / applications[0].name
    example = shlex.quote((path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix())
    raise Refusal(
        ErrorCode.INVALID_INPUT,
        f"a run works in one module, and the input does not identify one of {format_module_names(applications)}; "
        f"run `camel-kit {request.command} --project-dir {example}` with your other arguments, or name another module",
    )


def format_module_names(modules: Sequence[CamelModule]) -> str:
    """Return the names of the first MAX_LISTED_MODULES of `modules`, and the count of the others."""
    surplus_count = len(modules) - MAX_LISTED_MODULES
    suffix = f" and {surplus_count} more" if surplus_count > 0 else ""
    return ", ".join(module.name for module in modules[:MAX_LISTED_MODULES]) + suffix


def _list_modules_without_routes(root: Path) -> list[CamelModule]:
    """List the modules of `root` that could get a first route: those that have a launcher, or else all."""
    build = detect_build(root)
    directories = build.list_modules()
    return [
        CamelModule(directory, get_module_name(directory, build.origin), [], is_library=False)
        for directory in list(filter(has_launcher, directories)) or directories
    ]


def _iterate_matches(
    modules: Sequence[CamelModule], request: ModuleRequest, context: Context
) -> Iterator[list[CamelModule]]:
    """Yield those of `modules` that each part of `request` denotes, the most explicit part first."""
    if len(modules) < 2:
        return
    if request.route_ids:
        yield [module for module in modules if _read_route_names(module, context).issuperset(request.route_ids)]
    design = None
    with suppress(DesignError):  # the run reports its errors
        design = parse_design(request.text) if is_design(request.text) else None
    if design and (paths := [flow.route_file for flow in design.flows.values() if flow.is_in_place]):
        yield [module for module in modules if all((module.directory / path).is_file() for path in paths)]
    if input_path := request.input_path:
        yield [module for module in modules if input_path.resolve().is_relative_to(module.directory)]
    if design:
        yield [module for module in modules if _is_named_by_design(module, design)]
    elif names := {"".join(groups) for groups in _IDENTIFIER_PATTERN.findall(request.text)}:
        yield _select_by_route_names(modules, names, context)


def _select_by_route_names(
    modules: Sequence[CamelModule], names: Collection[str], context: Context
) -> list[CamelModule]:
    """Return the applications among `modules` that have a route with one of `names`."""
    applications = [module for module in modules if not module.is_library]
    if len(applications) < 2:
        return []
    return [module for module in applications if not _read_route_names(module, context).isdisjoint(names)]


def _read_route_names(module: CamelModule, context: Context) -> set[str]:
    """Return the names of the routes of `module`. They do not depend on its Camel version."""
    catalog = open_catalog(get_default_target(), context)
    route_files = (parse_route_file(path, catalog, context.plugins) for path in module.route_files)
    return {name for route_file in route_files for name, _ in name_routes(route_file)}


def _is_named_by_design(module: CamelModule, design: Design) -> bool:
    """Return whether the `name` of `design` is that of the directory, the artifact or the design of `module`."""
    if module.is_library:
        return False
    pom = detect_build(module.directory).read_declarations()
    names = {module.directory.name, pom.artifact if pom else ""}
    with suppress(DesignError):
        names.add(existing.name if (existing := load_design(module.directory)) else "")
    return design.name in names
