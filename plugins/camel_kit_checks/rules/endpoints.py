"""An endpoint against its component: the URI's syntax, the role and the path."""

import re
from collections import Counter
from functools import partial
lazy from collections.abc import Callable, Iterator

from camel_kit_catalog.schemes import SCHEDULER_SCHEMES
from camel_kit_checks.rules.options import check_options
from camel_kit_checks.rules.sql import check_statements
from camel_kit_checks.versions import may_have_newer_options
from camel_kit_routes.problems import Problem
from camel_kit_routes.suggestions import find_suggestion, format_suggestion
from camel_kit_routes.uris import get_path_options, mask_opaque_spans
from camel_kit_routes.values import suggest_value_fix
lazy from camel_kit_catalog.catalog import Catalog, CatalogEntry
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteEndpoint, RouteFile
lazy from camel_kit_routes.uris import EndpointRole, EndpointUri

# Their path is only a label, and they work without one.
_OPTIONAL_PATH_SCHEMES = SCHEDULER_SCHEMES | {"mock", "stub", "controlbus"}
# The catalog calls more parts required than components demand. These do demand them.
_STRICT_PATH_SCHEMES = frozenset(
    {"rest", "dataformat", "master", "netty", "mina", "micrometer", "google-pubsub", "crypto"}
)
_SINGLE_VALUED_TYPES = frozenset({"boolean", "integer", "number", "duration"})
_EVALUATED_PATH_SCHEMES = frozenset(
    {"sql", "sql-stored", "google-bigquery-sql", "language", "controlbus", "bean", "kamelet"}
)


def check_endpoints(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the endpoints of `route_file` that are malformed or do not match their component."""
    for endpoint, uri in route_file.resolve_endpoints(project.values, project.catalog):
        if syntax_problem := _check_uri_syntax(endpoint, uri, project.catalog):
            yield syntax_problem
        if component := project.catalog.get_component(uri.scheme):
            get_line = partial(_find_option_line, endpoint, route_file.text)
            for problem in check_uri(uri, endpoint.role, endpoint.dynamic, project.catalog, get_line, route_file.dsl):
                is_unknown = problem.rule == "unknown-option" and not problem.is_misspelling
                is_doubtful = is_unknown and may_have_newer_options(component, project)
                yield problem._replace(certain=False) if is_doubtful else problem


def _find_option_line(endpoint: RouteEndpoint, text: str, option: str) -> int:
    """Return the line of `option` of `endpoint`, whose URI may span several lines of the file's `text`."""
    node = endpoint.element
    if option and node.span:
        child_starts = (child.span.start for child in node.children[:1] if child.is_step and child.span)
        source = text[node.span.start : next(child_starts, node.span.end)]
        pattern = rf'(?<=[?&";]){re.escape(option)}=|\.{re.escape(option)}\('
        if "\n" in source and (match := re.search(pattern, source)):
            return max(endpoint.line, node.line + source.count("\n", 0, match.start()))
    return endpoint.get_option_line(option)


def check_uri(
    uri: EndpointUri,
    role: EndpointRole,
    is_dynamic: bool,
    catalog: Catalog,
    get_line: Callable[[str], int],
    dsl: str = "yaml",
) -> Iterator[Problem]:
    """Report what the component in `catalog` rejects in `uri`, which is used in `role`.

    `is_dynamic` is true if Camel evaluates `${...}` in it. `get_line` returns the line of an option, and for "" that of
    the URI. Fixes are worded for `dsl`.
    """
    component, scheme, line = catalog.get_component(uri.scheme) or {}, uri.scheme, get_line("")
    if component.get("producerOnly" if role == "consumer" else "consumerOnly"):
        fix = "use it in `to`, and consume from another" if role == "consumer" else "use it in `from`, or in `poll`"
        yield Problem("endpoint-role", line, f"{scheme} cannot be a {role}", fix)
    if component.get("deprecated"):
        yield Problem("deprecated", line, f"the {scheme} component is deprecated", "move to its successor")
    yield from _check_path(uri, component, get_line, dsl)
    if scheme in {"dataformat", "language"}:
        name = uri.path.partition(":")[0]
        if name.isalpha() and not catalog.get_entry(scheme, name):
            fix = format_suggestion(name, catalog.list_names(scheme))
            yield Problem(
                f"unknown-{scheme}",
                line,
                f"there is no {scheme} {name}",
                fix,
                bool(find_suggestion(name, catalog.list_names(scheme), 0.85)),
            )
    elif scheme == "sql":
        yield from check_statements(uri, is_dynamic, get_line)
    if not is_dynamic and "${" in uri.path and scheme not in _EVALUATED_PATH_SCHEMES:
        fix = (
            "write toD in place of to; for a property, write {{name}}"
            if role == "producer"
            else "write {{name}}, a property"
        )
        if component.get("extendsScheme") in {"file", "ftp"} or scheme == "file":
            fix = f"move the expression into the fileName option, or {fix}"
        expression_line = next((get_line(name) for name, value in uri.path_parameters.items() if "${" in value), line)
        yield Problem("dynamic-uri", expression_line, "${...} is not evaluated in this URI, and is taken as text", fix)
    if uri.options or scheme == "cron":
        yield from check_options(uri, role, is_dynamic, catalog, get_line, dsl)


def _check_uri_syntax(endpoint: RouteEndpoint, uri: EndpointUri, catalog: Catalog) -> Problem | None:
    """Return the first syntax error in `endpoint`, which resolves to `uri`, or None."""
    uri_text, line = endpoint.uri_text, endpoint.line
    if endpoint.parameters:
        if "?" in uri_text and "?" in mask_opaque_spans(uri_text):
            fix = "move the options after the ? into `parameters`"
            return Problem("endpoint-syntax", line, "uri has a ? although there are parameters", fix)
        if name := next(iter(endpoint.element.get_map("parameters").lists), None):
            fix = f'write one text with commas: {name}: "a,b"'
            return Problem("endpoint-syntax", endpoint.get_option_line(name), f"{name} cannot be a list", fix)
    if "" in uri.options:
        return Problem(
            "endpoint-syntax", line, "the URI has an extra &", "write one & between options, and none at the end"
        )
    if "&" in uri_text and (name := _find_repeated_option(uri_text, uri, catalog)):
        return Problem("endpoint-syntax", line, f"{name} is given twice, and Camel makes a list of it", "keep one")
    if not uri.scheme and "{" not in uri.path and uri.path:
        return Problem(
            "endpoint-syntax", line, "the URI does not start with a component", "write scheme:path, such as direct:name"
        )
    return None


def _find_repeated_option(uri_text: str, uri: EndpointUri, catalog: Catalog) -> str:
    """Return a single-valued option that occurs twice in `uri_text`, or ""."""
    options = (catalog.get_component(uri.scheme) or {}).get("properties", {})
    counts = Counter(re.findall(r"[?&](\w+)=", mask_opaque_spans(uri_text)))
    repeated = (name for name, count in counts.items() if count > 1 and name in options)
    return next(
        (name for name in repeated if options[name]["type"] in _SINGLE_VALUED_TYPES or "enum" in options[name]), ""
    )


def _check_path(
    uri: EndpointUri, component: CatalogEntry, get_line: Callable[[str], int], dsl: str
) -> Iterator[Problem]:
    """Report the path parameters of `uri` that `component` requires and does not get, or that have a wrong value."""
    scheme = uri.scheme
    if uri.path and not uri.path_parameters and scheme not in _STRICT_PATH_SCHEMES and not component.get("api"):
        return
    options = get_path_options(component)
    required = [name for name, option in options.items() if option["required"] and "defaultValue" not in option]
    path_values = dict(uri.path_parameters)
    if uri.path and not path_values:
        if "{" in uri.path and component.get("api"):
            return
        pieces = re.split(
            r"/" if component.get("api") else r":/{0,2}", mask_opaque_spans(uri.path), maxsplit=len(options) - 1
        )
        path_values = dict(zip(options, pieces, strict=False))
        required = [] if "{" in uri.path else required
    for name, value in path_values.items():
        allowed = options[name].get("enum", ())
        if allowed and "{" not in value and value.strip("_") and (fix := suggest_value_fix(value, "enum", allowed)):
            yield Problem(
                "option-value",
                get_line(name),
                f"{value} is no {name} of {scheme}",
                fix,
                scheme != "netty" or not uri.path_parameters,
            )
    if scheme == "file" and "fileName" in uri.options:
        return  # with no directory, the name is relative to the working directory
    if missing := [name for name in required if not path_values.get(name)]:
        is_certain = (
            scheme in _STRICT_PATH_SCHEMES
            or bool(component.get("api"))
            or not (uri.path or scheme in _OPTIONAL_PATH_SCHEMES)
        )
        fix = f"write {component['syntax']}" + (f", or give {missing[0]} under `parameters`" if dsl == "yaml" else "")
        yield Problem("endpoint-required", get_line(""), f"{scheme} needs {' and '.join(missing)}", fix, is_certain)
