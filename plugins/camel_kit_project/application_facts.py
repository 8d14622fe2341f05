"""Reads what the test harness must know about the application that a project already has."""

lazy from pathlib import Path

from camel_kit_catalog.schemes import CORE_INTERNAL_SCHEMES
from camel_kit_citrus.harness_properties import ApplicationFacts
from camel_kit_citrus.harness_sources import DEFAULT_ADAPTER_CLASS
from camel_kit_design.endpoints import resolve_with_defaults
from camel_kit_project.configuration.properties import read_project_properties
from camel_kit_project.layout import find_route_files
from camel_kit_project.main_class import find_main_class
from camel_kit_routes.placeholders import resolve_placeholders
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_design.model import Design
lazy from camel_kit_project.runtime import Runtime
lazy from camel_kit_routes.loader import parse_route_file
lazy from camel_kit_routes.uris import parse_uri


def read_application_facts(root: Path, design: Design, catalog: Catalog, runtime: Runtime) -> ApplicationFacts:
    """Return the facts of the project in `root`, which `runtime` starts, for the tests of `design`."""
    main_class = find_main_class(root) if runtime.adapter_class == DEFAULT_ADAPTER_CLASS else None
    return ApplicationFacts(
        main_class=main_class.name if main_class else "",
        main_arguments=main_class.arguments if main_class else (),
        consumer_files=_find_sink_consumers(root, design, catalog),
    )


def _find_sink_consumers(root: Path, design: Design, catalog: Catalog) -> dict[str, str]:
    """Return the file of the project's own route that consumes from a `direct` or `seda` sink, by the sink's name."""
    uris = {name: resolve_with_defaults(uri, design) for name, uri in design.sinks.items()}
    if not any(uri.startswith("{{") or uri.partition(":")[0] in CORE_INTERNAL_SCHEMES for uri in uris.values()):
        return {}
    generated_files = {root / flow.route_file for flow in design.flows.values() if not flow.is_in_place}
    properties = read_project_properties(root)
    files_by_source = {
        (source.scheme, source.path): path.relative_to(root).as_posix()
        for path in find_route_files(root)
        if path not in generated_files
        for route in parse_route_file(path, catalog).routes
        if route.source and not route.is_template
        if (source := route.source.resolve_uri(properties, catalog)).scheme in CORE_INTERNAL_SCHEMES
    }
    sinks = {name: parse_uri(resolve_placeholders(uri, properties), {}, catalog) for name, uri in uris.items()}
    return {name: file for name, sink in sinks.items() if (file := files_by_source.get((sink.scheme, sink.path)))}
