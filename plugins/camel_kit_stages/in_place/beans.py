"""Relates a project's routes to the source files of the beans that they use."""

lazy from pathlib import Path

from camel_kit_graph.builder import build_graph
from camel_kit_review.context import create_review_context
lazy from camel_kit_core.api import Context
lazy from camel_kit_design.model import Design, Flow

MAX_SHOWN_BYTES = 12_000


def map_routes_to_bean_files(root: Path, context: Context) -> dict[tuple[str, int], list[str]]:
    """Map the file and the `from` line of each route of the module `root` to the files of its beans in `root`."""
    bean_files = {}
    for route in build_graph(root, context).selected_routes:
        sources = (bean.class_file for bean in route.beans if bean.class_file and not bean.class_file.is_ignored)
        paths = (source.path for source in sources if source.is_selected and source.path != route.file.path)
        name = route.file.path.relative_to(root).as_posix()
        bean_files[name, route.line] = list(dict.fromkeys(path.relative_to(root).as_posix() for path in paths))
    return bean_files


def select_bean_sources(root: Path, design: Design, flow: Flow, context: Context) -> list[str]:
    """Return as many files of the beans that the route of `flow` uses as fit in a brief, except for its own `files`."""
    route = create_review_context(root, design, flow.id, context).route
    names = map_routes_to_bean_files(root, context).get((flow.route_file, route.element.line), []) if route else []
    selected, remaining_bytes = [], MAX_SHOWN_BYTES
    for name in names:
        if name not in flow.files and (size := (root / name).stat().st_size) <= remaining_bytes:
            selected.append(name)
            remaining_bytes -= size
    return selected
