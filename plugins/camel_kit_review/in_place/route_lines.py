"""Maps the nodes of a route file to its lines, in the same way for every DSL."""

from bisect import bisect_right
lazy from collections.abc import Iterable

lazy from camel_kit_routes.model import Route, RouteFile
lazy from camel_kit_routes.nodes import RouteNode


def get_route_lines(route_file: RouteFile, route: Route) -> range:
    """Return the numbers of the lines of `route` in `route_file`."""
    later_lines = (other.line for other in route_file.rest_operations if other.line > route.line)
    end = min([_find_last_line(route_file, route.head) + 1, *(later_lines if route.is_rest_operation else ())])
    return range(min(route.head.line, route.element.line), end)


def collect_node_lines(route_file: RouteFile, nodes: Iterable[RouteNode]) -> set[int]:
    """Return the lines of each of `nodes`: from its first line up to the next node, and those of its values."""
    starts = sorted({element.line for element in route_file.elements})
    last_lines: dict[RouteNode, int] = {}
    lines: set[int] = set()
    for node in nodes:
        if (root := node.get_root()) not in last_lines:
            last_lines[root] = _find_last_line(route_file, root)
        for line in {node.line, *node.lines.values()}:
            index = bisect_right(starts, line)
            end = min(starts[index] - 1, last_lines[root]) if index < len(starts) else last_lines[root]
            lines.update(range(line, max(line, end) + 1))
    return lines


def _find_last_line(route_file: RouteFile, node: RouteNode) -> int:
    nodes = [node, *node.iter_descendants()]
    if ends := [item.span.end for item in nodes if item.span]:
        return route_file.text.count("\n", 0, len(route_file.text[: max(ends)].rstrip())) + 1
    line = max([*(item.line for item in nodes), *(value.line for _, value in node.iter_values())])
    # With no spans, the node includes the indented lines that follow, such as the rest of a block scalar.
    for number, text in enumerate(route_file.text.split("\n")[line:], line + 1):
        if text[:1].strip():
            break
        line = number if text.strip() else line
    return line
