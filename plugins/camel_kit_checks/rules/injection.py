"""Message data that is interpolated into a URI, SQL, JSON or XML with no validation or encoding."""

import re
from functools import cached_property
from pathlib import Path
lazy from collections.abc import Iterator, Sequence

from camel_kit_catalog.schemes import APACHE_HTTP_SCHEMES, FILE_SCHEMES
from camel_kit_checks import snippets
from camel_kit_checks.analysis.dataflow import trace_dataflow
from camel_kit_checks.analysis.taint import MESSAGE, OPAQUE, SAFE_VALUE, merge_values
from camel_kit_routes.discovery import read_text_or_empty
from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.analysis.dataflow import DataFlowSummary, Interpolation
lazy from camel_kit_checks.analysis.taint import TaintValue
lazy from camel_kit_checks.project import Project
lazy from camel_kit_checks.symbols import RouteFileSymbols

_MAX_FOLLOWED_KEYS = 100
_WORD = r"[\w-]+"
_LITERAL_PLACEHOLDERS_SINCE = (4, 22)
_JSON_FIX = "build a map, as in ${map('name',${header.name})}, and add"
_XML_FIX = "build the document with xslt:, or build a map and add"
_SQL_FIX = "bind it in a fixed statement: :#name with `to: sql:`, or :?name with jdbc: and useHeadersAsParameters=true"
_ENCODING_CALL = "encode(String.class ${VALUE}, String.class 'UTF-8')"
_HTTP_FIX = "put the result in the header CamelHttpPath or CamelHttpQuery, and write a plain `to`"


def check_injection(file_symbols: Sequence[RouteFileSymbols], project: Project) -> Iterator[Problem]:
    """Report the first unsafe interpolation of each line. A value that its route does not set is looked up in all."""
    assignments = _ProjectAssignments(file_symbols, project)
    for symbols in file_symbols:
        problems: dict[int, Problem] = {}
        for interpolation in symbols.dataflow.interpolations if symbols.dataflow else ():
            reported = problems.get(interpolation.line)
            if reported and reported.certain:
                continue
            source = assignments.resolve_source(interpolation, symbols.path)
            # Opaque code, such as a lambda, may have validated the value.
            if source == MESSAGE or (source and not reported and not symbols.unresolved):
                problem = _build_problem(interpolation, project, symbols.dsl, is_certain=source == MESSAGE)
                problems[interpolation.line] = problem._replace(file=Path(symbols.path))
        yield from problems.values()


class _ProjectAssignments:
    """What the routes of a project store under each key. A file is traced when a key that it names is first needed."""

    def __init__(self, file_symbols: Sequence[RouteFileSymbols], project: Project) -> None:
        self._project = project
        self._values: dict[str, TaintValue] = {}
        self._routes: dict[str, set[tuple[str, int]]] = {}  # the path and line of those that assign each key
        self._untraced_paths = {symbols.path for symbols in file_symbols if not symbols.dataflow}
        for symbols in file_symbols:
            if symbols.dataflow:
                self._add_summary(symbols.path, symbols.dataflow)

    def resolve_source(self, interpolation: Interpolation, path: str) -> str:
        """Return MESSAGE or OPAQUE if `interpolation`, in the file `path`, can hold such data, and otherwise ""."""
        if MESSAGE in interpolation.sources:
            return MESSAGE
        current_route = {(path, interpolation.route_line)}
        seen, pending, result = set(interpolation.sources), list(interpolation.sources), ""
        while pending:
            key = pending.pop()
            self._trace_files(key)
            is_assigned = not self._routes.get(key, set()) <= current_route
            sources = self._values[key].get_unescaped_sources(interpolation.syntax) if is_assigned else {key}
            if key in sources:  # no other route replaces the value that arrived
                if key == MESSAGE or key.startswith("header."):
                    return MESSAGE
                result = OPAQUE
            if len(seen) > _MAX_FOLLOWED_KEYS:
                return OPAQUE
            pending += sources - seen
            seen |= sources
        return result

    @cached_property
    def _paths_by_word(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._untraced_paths:
            for word in set(re.findall(_WORD, read_text_or_empty(Path(path)).lower())):
                paths.setdefault(word, []).append(path)
        return paths

    def _trace_files(self, key: str) -> None:
        if word := re.search(_WORD, key.partition(".")[2].lower()):
            for path in self._untraced_paths.intersection(self._paths_by_word.pop(word[0], ())):
                self._untraced_paths.remove(path)
                self._add_summary(path, trace_dataflow(self._project.parse_file(Path(path)), self._project))

    def _add_summary(self, path: str, summary: DataFlowSummary) -> None:
        for (key, route_line), value in summary.assignments.items():
            self._values[key] = merge_values((self._values.get(key, SAFE_VALUE), value))
            self._routes.setdefault(key, set()).add((path, route_line))


def _build_problem(interpolation: Interpolation, project: Project, dsl: str, is_certain: bool) -> Problem:
    """Return the problem for `interpolation`. `is_certain` is false if its value only may be message data."""
    syntax, expression = interpolation.syntax, interpolation.expression
    subject = f"{expression} {'holds' if is_certain else 'may hold'} message data"
    reference = expression if expression.startswith("${") and "..." not in expression else "${VALUE}"
    validation = snippets.VALIDATE.format_for(dsl, predicate=f"{reference} regex '[A-Za-z0-9_-]+'")
    if syntax == "sql":
        rule, effect = "sql-injection", "a quote in it changes the SQL statement"
        fix = f"{_SQL_FIX}; for a table's name, first add {validation}"
    elif syntax == "xml":
        rule, effect = "xml-injection", "a < or & in it breaks or changes the XML"
        fix = f"{_XML_FIX} {snippets.MARSHAL_XML.format_for(dsl)}"
    elif syntax != "uri":
        rule, effect = "json-injection", "a quote or backslash in it breaks or changes the JSON"
        fix = f"{_JSON_FIX} {snippets.MARSHAL_JSON.format_for(dsl)}"
    else:
        rule, effect = "uri-injection", "a ? or & in it adds options to the URI"
        if project.camel_release < _LITERAL_PLACEHOLDERS_SINCE:
            effect += ", and {{env:NAME}} in it can read the environment"
        fix = f"add {validation} before this step"
        if interpolation.scheme in APACHE_HTTP_SCHEMES:
            encoding = snippets.METHOD_CALL.format_for(dsl, class_name="java.net.URLEncoder", call=_ENCODING_CALL)
            fix += f"; or encode it with {encoding}, {_HTTP_FIX}"
        elif interpolation.scheme in FILE_SCHEMES:
            fix += "; or write a plain `to`, with the expression in the fileName option"
    return Problem(rule, interpolation.line, f"{subject}, and {effect}", fix, is_certain)
