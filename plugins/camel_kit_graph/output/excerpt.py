"""The part of a project that a request concerns, with its source, and an index of the rest."""

import re
from itertools import groupby
lazy from collections.abc import Iterable, Iterator

from camel_kit_core.api import format_count, mask_secrets
from camel_kit_graph.analysis.relevance import score_routes, select_relevant_routes
from camel_kit_graph.output.text import format_address, format_route_details
from camel_kit_graph.reading.endpoints import shorten_text
from camel_kit_routes.discovery import read_text_or_empty
lazy from camel_kit_graph.model import Bean, GraphRoute, ProjectGraph, SourceFile

MAX_SOURCE_LENGTH = 10_000
_MIN_SECTION_LENGTH = 400
_MAX_WHOLE_FILE_LENGTH = 4_000
_MAX_SURROUNDINGS_LENGTH = 2_000  # of the lines of a file that belong to no route
_INDEX_LENGTHS = {"routes": 2_000, "files": 1_000, "beans": 600, "properties": 800, "resources": 400}
_RESOURCE_SUFFIXES = (".xsd", ".wsdl", ".xsl", ".xslt", ".sql", ".json", ".avsc", ".proto")
# A licence at the top of a file, and Java's imports.
_BOILERPLATE = re.compile(r"\A(?:<\?xml[^>]*>)?\s*(?:/\*(?s:.*?)\*/|<!--(?s:.*?)-->|(?:#.*\n)+)|(?m:^import [^;\n]*;)")


def format_excerpt(graph: ProjectGraph, request: str) -> str:
    """Return the source of the routes and beans of `graph` that `request` concerns, and then an index of the others.

    MAX_SOURCE_LENGTH limits the source, and _INDEX_LENGTHS each part of the index. A small project is shown whole.
    """
    scores = score_routes(graph.routes, request)
    ranked_routes = sorted(graph.routes, key=lambda route: (not route.file.is_selected, -scores[route]))
    relevant_routes = select_relevant_routes(scores)
    excerpt = _SourceExcerpt(graph)
    if excerpt.fits_all_routes():
        relevant_routes = [*relevant_routes, *ranked_routes]
        for route in relevant_routes:
            excerpt.add_route(route)
    for route in relevant_routes:
        excerpt.add_route(route)
        for bean in route.beans if route in excerpt.routes else ():
            excerpt.add_bean(bean)
    return "\n\n".join(
        filter(None, [excerpt.format_sections(), "\n".join(_list_index_lines(graph, ranked_routes, excerpt))])
    )


class _SourceExcerpt:
    """Lines of the files of `graph`, which are added as long as they fit in MAX_SOURCE_LENGTH."""

    def __init__(self, graph: ProjectGraph) -> None:
        self.routes: set[GraphRoute] = set()
        self._routes_by_file = {file: list(routes) for file, routes in groupby(graph.routes, lambda route: route.file)}
        self._lines: dict[SourceFile, list[str]] = {}
        self._line_numbers: dict[SourceFile, set[int]] = {}
        self._sections: dict[SourceFile, str] = {}

    def format_sections(self) -> str:
        return "\n\n".join(self._sections.values())

    def fits_all_routes(self) -> bool:
        """Return whether the route files, without their boilerplate, are together within MAX_SOURCE_LENGTH."""
        length = 0
        for file in self._routes_by_file:
            length += sum(map(len, self._get_lines(file)))
            if length > MAX_SOURCE_LENGTH:
                return False
        return True

    def add_route(self, route: GraphRoute) -> None:
        """Add the file of `route` if it is short, else `route` with what surrounds the routes, else only `route`."""
        file = route.file
        if (
            route in self.routes
            or file.is_ignored
            or MAX_SOURCE_LENGTH - len(self.format_sections()) < _MIN_SECTION_LENGTH
        ):
            return
        all_numbers = set(range(1, len(self._get_lines(file)) + 1))
        own_numbers = _list_line_numbers([route]) & all_numbers
        surroundings = all_numbers - _list_line_numbers(self._routes_by_file[file])
        choices = []
        if self._measure_lines(file, all_numbers) <= _MAX_WHOLE_FILE_LENGTH:
            choices.append((all_numbers, self._routes_by_file[file]))
        if self._measure_lines(file, surroundings) <= _MAX_SURROUNDINGS_LENGTH:
            choices.append((own_numbers | surroundings, [route]))
        choices.append((own_numbers, [route]))
        if not self._sections:  # of a route that exceeds the limit on its own, show the start
            choices += ((set(sorted(own_numbers)[:line_count]), [route]) for line_count in (200, 100, 50, 20))
        for numbers, routes in choices:
            if self._try_adding(file, numbers, routes):
                break

    def add_bean(self, bean: Bean) -> None:
        """Add the class of `bean`, if it is in the project and short."""
        file = bean.class_file
        if file and not file.is_ignored and file not in self._routes_by_file and file not in self._sections:
            numbers = set(range(1, len(self._get_lines(file)) + 1))
            if self._measure_lines(file, numbers) <= _MAX_WHOLE_FILE_LENGTH:
                self._try_adding(file, numbers, [])

    def _try_adding(self, file: SourceFile, numbers: set[int], routes: list[GraphRoute]) -> bool:
        """Add the lines `numbers` of `file`, which hold `routes`, and return True, unless the result is too long."""
        numbers = numbers | self._line_numbers.get(file, set())
        shown_routes = [
            route for route in self._routes_by_file.get(file, ()) if route in self.routes or route in routes
        ]
        if self._measure_lines(file, numbers) > MAX_SOURCE_LENGTH - len(self.format_sections()) + len(
            self._sections.get(file, "")
        ):
            return False  # spares the masking
        section = mask_secrets("\n".join(self._format_section(file, numbers, shown_routes)))
        if len(self.format_sections()) - len(self._sections.get(file, "")) + len(section) + 2 > MAX_SOURCE_LENGTH:
            return False
        self._sections[file], self._line_numbers[file] = section, numbers
        self.routes.update(routes)
        return True

    def _format_section(self, file: SourceFile, numbers: set[int], routes: list[GraphRoute]) -> Iterator[str]:
        yield f"--- {shorten_text(file.name)}{'' if file.is_selected else ' (in another module; it cannot be changed)'}"
        for route in routes:
            # The source shows the targets.
            details = (text for text in format_route_details(route) if text.startswith(("from", "fed by", "beans")))
            yield f"route `{route.name}`{'' if route.declared_id else ' (it has no id)'}: {'; '.join(details)}"
        lines = self._get_lines(file)
        for is_shown, group in groupby(range(1, len(lines) + 1), numbers.__contains__):
            group_numbers = list(group)
            texts = [lines[number - 1] for number in group_numbers if lines[number - 1]]
            if is_shown:
                yield from texts
            elif texts:
                yield f"[lines {group_numbers[0]} to {group_numbers[-1]} are not shown]"

    def _measure_lines(self, file: SourceFile, numbers: set[int]) -> int:
        lines = self._get_lines(file)
        return sum(len(lines[number - 1]) + 1 for number in numbers if lines[number - 1])

    def _get_lines(self, file: SourceFile) -> list[str]:
        """Return the lines of `file`. Those of its boilerplate are empty."""
        if file not in self._lines:
            text = _BOILERPLATE.sub(lambda match: "\n" * match[0].count("\n"), read_text_or_empty(file.path))
            self._lines[file] = [line.rstrip() for line in text.split("\n")]
        return self._lines[file]


def _list_line_numbers(routes: Iterable[GraphRoute]) -> set[int]:
    return {number for route in routes for number in range(route.line_range[0], route.line_range[1] + 1)}


def _list_index_lines(graph: ProjectGraph, ranked_routes: list[GraphRoute], excerpt: _SourceExcerpt) -> Iterator[str]:
    """Yield the index of what `excerpt` leaves out. In each list, what the best of `ranked_routes` use comes first."""
    other_routes = [route for route in ranked_routes if route not in excerpt.routes]
    routes_by_file: dict[SourceFile, list[str]] = {}
    remaining_length = _INDEX_LENGTHS["routes"]
    for route in other_routes:
        entry = f"`{route.name}` from `{format_address(route.source)}`"
        remaining_length -= len(entry) + 2 + (0 if route.file in routes_by_file else len(route.file.name) + 8)
        if remaining_length < 0:
            break
        routes_by_file.setdefault(route.file, []).append(entry)
    yield from (f"- `{shorten_text(file.name)}`: {', '.join(entries)}" for file, entries in routes_by_file.items())
    if unlisted_routes := other_routes[sum(map(len, routes_by_file.values())) :]:
        label = f"{format_count(len(unlisted_routes), 'more route')}, in"
        yield from _format_list(label, (route.file.path.name for route in unlisted_routes), "files")
    ranks = {route: rank for rank, route in enumerate(ranked_routes)}
    beans = sorted(graph.beans, key=lambda bean: min(map(ranks.__getitem__, bean.routes), default=len(ranks)))
    yield from _format_list("Beans", (bean.name for bean in beans), "beans")
    properties = sorted(
        graph.properties, key=lambda entry: min(map(ranks.__getitem__, entry.routes), default=len(ranks))
    )
    yield from _format_list("Properties that are set", (entry.key for entry in properties), "properties")
    resources = (
        file.name
        for file in graph.files
        if "src/main/resources/" in file.name and file.name.endswith(_RESOURCE_SUFFIXES)
    )
    yield from _format_list("Schemas and stylesheets", resources, "resources")


def _format_list(label: str, names: Iterable[str], kind: str) -> Iterator[str]:
    """Yield one line with as many of `names` as fit in the length for `kind`, unless there are none."""
    distinct_names = list(dict.fromkeys(names))
    shown_names, remaining_length = [], _INDEX_LENGTHS[kind] - len(label)
    for name in distinct_names:
        remaining_length -= len(name) + 4
        if remaining_length < 0:
            break
        shown_names.append(f"`{shorten_text(name)}`")
    if omitted_count := len(distinct_names) - len(shown_names):
        shown_names.append(f"{omitted_count} more")
    if shown_names:
        yield f"- {label}: {', '.join(shown_names)}"
