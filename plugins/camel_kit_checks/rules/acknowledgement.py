"""Messages that are acknowledged although they were not delivered, across the files of a project."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
lazy from collections.abc import Collection, Iterator, Sequence

from camel_kit_checks.analysis.delivery import COMMIT_PATTERN
lazy from camel_kit_checks.analysis.delivery import RouteDelivery
lazy from camel_kit_checks.project import Project
lazy from camel_kit_checks.symbols import RouteFileSymbols
lazy from camel_kit_routes.problems import Problem


def check_delivery(file_symbols: Sequence[RouteFileSymbols], project: Project) -> Iterator[Problem]:
    """Report the problems of each outline's `delivery` whose condition holds in the whole project."""
    routes = [route for symbols in file_symbols for route in symbols.delivery.routes]
    calls: dict[str, list[str]] = {}
    for route in routes:
        calls.setdefault(route.source, []).extend(route.calls)
    durable_sources = _find_reachable(calls, [route.source for route in routes if route.is_durable])
    callers: dict[str, list[str]] = {}
    for route in routes:
        for call in route.calls:
            callers.setdefault(call, []).append(route.source)
    committing = [
        route.source for symbols in file_symbols if symbols.delivery.commits_offset for route in symbols.delivery.routes
    ]
    committed_sources = _find_reachable(callers, committing)
    commits_everywhere = any(route.unless_committed for route in routes) and _commits_outside_routes(
        file_symbols, project
    )
    configurations = {name for symbols in file_symbols for name in symbols.delivery.dead_letter_configurations}
    for symbols in file_symbols:
        problems = list(symbols.delivery.problems)
        for route in symbols.delivery.routes:
            if route.source in durable_sources:
                problems += route.if_durable
            if route.unless_dead_letter and not _has_dead_letter(route, configurations):
                problems += route.unless_dead_letter
            if route.source not in committed_sources and not commits_everywhere:
                problems += route.unless_committed
        yield from (problem._replace(file=Path(symbols.path)) for problem in problems)


def _find_reachable(edges: dict[str, list[str]], starts: Collection[str]) -> set[str]:
    """Return `starts` and every name that `edges` lead to from them."""
    reached, pending = set(starts), list(set(starts))
    while pending:
        for name in edges.get(pending.pop(), ()):
            if name not in reached:
                reached.add(name)
                pending.append(name)
    return reached


def _commits_outside_routes(file_symbols: Sequence[RouteFileSymbols], project: Project) -> bool:
    """Return whether code, a property, or a file of beans or route configurations refers to a manual commit."""
    if any(symbols.delivery.commits_offset and not symbols.delivery.routes for symbols in file_symbols):
        return True
    return any(re.search(COMMIT_PATTERN, text) for text in (project.source_text, *project.values.values()))


def _has_dead_letter(route: RouteDelivery, configurations: Collection[str]) -> bool:
    """Return whether one of `configurations` applies to `route`. One with no id applies to a route that names none."""
    patterns = route.configuration_ids or [""]
    return any(fnmatchcase(name, pattern) for pattern in patterns for name in configurations)
