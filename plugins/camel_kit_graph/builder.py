"""Building the graph of a project."""

from collections import Counter
lazy from pathlib import Path

from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_graph.analysis.beans import link_beans, link_properties
from camel_kit_graph.analysis.dead_routes import mark_dead_routes
from camel_kit_graph.analysis.links import link_routes
from camel_kit_graph.analysis.unused_properties import mark_unused_properties
from camel_kit_graph.model import GraphRoute, ProjectGraph
from camel_kit_graph.reading.files import find_root, list_source_files
from camel_kit_graph.reading.project import ProjectReader
lazy from camel_kit_core.api import Context


def build_graph(path: Path, context: Context, *, include_dependents: bool = True) -> ProjectGraph:
    """Return the graph of the main sources at or below `path`, with those of the modules that run with them.

    Without `include_dependents`, modules that depend on `path` are not read, and nothing is marked dead or unused.
    """
    if not path.exists():
        raise Refusal(ErrorCode.INVALID_INPUT, f"{path} does not exist; give a project, a directory or a route file")
    path = path.resolve()
    root = find_root(path)
    graph = ProjectGraph(root.name)
    files = list_source_files(root, path, context.plugins, include_dependents=include_dependents)
    project = ProjectReader(files, graph, context)
    _make_names_unique(graph.routes)
    link_routes(graph)
    link_beans(graph)
    link_properties(graph)
    if include_dependents:
        mark_dead_routes(project)
        mark_unused_properties(project)
    return graph


def _make_names_unique(routes: list[GraphRoute]) -> None:
    """Add the module to each name that several modules have, and a number to each name that is then repeated."""
    module_counts = Counter(name for name, _ in {(route.name, route.file.module) for route in routes})
    name_counts: Counter[str] = Counter()
    for route in routes:
        if module_counts[route.name] > 1 and route.file.module.name != ".":
            route.name = f"{route.file.module.name}/{route.name}"
        name_counts[route.name] += 1
        if name_counts[route.name] > 1:
            route.name += f"#{name_counts[route.name]}"
