"""Parameters in SQL that Camel does not bind."""

import re
lazy from collections.abc import Callable, Iterator

from camel_kit_routes.discovery import read_text_or_empty
from camel_kit_routes.problems import Problem
from camel_kit_routes.uris import mask_opaque_spans
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.uris import EndpointUri

_LITERAL_OR_COMMENT = r"""'[^']*'|"[^"]*"|--.*|/\*[\s\S]*?(?:\*/|\Z)|\{\{[^{}]*\}\}"""
_BOUND_PARAMETER = r":[#?](in:)?(\$(simple)?\{[^}]*\}|\w+)"
_UNBOUND_PARAMETER = r"(?<![\w:\[]):[A-Za-z_]\w*|#\{?[A-Za-z_]\w*\}?|(?<![\w$])\{[A-Za-z_]\w*\}"


def check_statements(uri: EndpointUri, is_dynamic: bool, get_line: Callable[[str], int]) -> Iterator[Problem]:
    """Report the unbound parameters in the statements of `uri`. The parameters are those of `check_uri`."""
    if "placeholder" in uri.options or uri.path.startswith(("classpath:", "file:")):
        return
    statements = {name: value for name, value in uri.options.items() if name.startswith("onConsume")}
    for option, statement in {"query": uri.path, **statements}.items():
        yield from (
            Problem("sql-parameter", get_line(option), *error)
            for error in _find_parameter_errors(statement, is_dynamic)
        )


def check_statement_files(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the unbound parameters in the SQL files that `route_file` loads from the class path."""
    for endpoint, uri in route_file.resolve_endpoints(project.values, project.catalog):
        if uri.scheme == "sql" and uri.path.startswith("classpath:") and "placeholder" not in uri.options:
            name = uri.path.removeprefix("classpath:").lstrip("/")
            candidates = {project.root / "src/main/resources" / name, project.root / name}
            for path in candidates.intersection(project.files.others):
                for message, fix in _find_parameter_errors(read_text_or_empty(path), False):
                    yield Problem("sql-parameter", endpoint.get_option_line("query"), f"in {name}, {message}", fix)


def _find_parameter_errors(statement: str, is_dynamic: bool) -> Iterator[tuple[str, str]]:
    """Yield a message and a fix for each unbound parameter in `statement`. If `is_dynamic`, `${...}` is evaluated."""
    code = re.sub(_LITERAL_OR_COMMENT, "0", statement)
    for path in re.findall(r":#((?:body|headers?|exchangeProperty|variable)\.\w+)", code):
        yield f"a parameter's name ends at the dot of :#{path}", f"write :#${{{path}}}"
    for parameter in re.findall(_UNBOUND_PARAMETER, mask_opaque_spans(re.sub(_BOUND_PARAMETER, "0", code))):
        yield f"{parameter} reaches the database unbound", f"write :#{parameter.strip(':#{}')}"
    if not is_dynamic and (
        expression := re.search(r"(?<!:[#?])(?<!in:)\$\{[^}]*\}", re.sub(r"(?m)^--.*", "", statement))
    ):
        yield f"{expression[0]} reaches the database as text", f"write :#{expression[0]}, with no quotes around it"
