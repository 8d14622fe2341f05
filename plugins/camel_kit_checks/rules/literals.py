"""Literal hosts and credentials where a placeholder belongs. No message repeats the value."""

import re
from functools import cache
lazy from collections.abc import Callable, Iterator, Sequence

from camel_kit_core.api import find_literal_secret, find_secret_forms
from camel_kit_routes.nodes import AttributeMap, NodeKind
from camel_kit_routes.problems import Problem
from camel_kit_routes.uris import mask_opaque_spans, parse_uri, unwrap_raw_value
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_checks.project import Project
lazy from camel_kit_checks.symbols import RouteFileSymbols
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.uris import EndpointUri

_HOST_OPTIONS = ("brokers", "servers", "host", "hosts", "hostname", "hostaddresses", "addresses", "serverurls")
_URL_OPTIONS = ("url", "uri", "urls", "endpoint", "endpointoverride")
_HOST_IN_SYNTAX = r"[\w-]+:(//)?(protocol:(//)?)?(host|httpUri|serverUrls)"
_RUNTIME_PREFIXES = ("server.", "spring.application.", "management.endpoint", "quarkus.")
_ANY_ADDRESS = "0.0.0.0"
_USER_INFO = r"[/:][^/:@\s?&]{1,200}:([^/@\s]{1,200})@"


def check_literals(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report the literal hosts and credentials in `route_file`."""
    problems: list[Problem] = []
    for endpoint in route_file.endpoints:
        uri = parse_uri(endpoint.uri_text, endpoint.parameters, project.catalog)
        problems += check_uri_literals(uri, project.catalog, endpoint.get_option_line)
    for expression in route_file.expressions:
        name = expression.owner.get_text("name")
        if name and expression.language in {"constant", "simple"}:
            problems += check_named_value(name, expression.text, expression.line)
    for node in route_file.elements:
        if node.name == "beans" and "properties" in node.maps:
            problems += _check_attributes(node.maps["properties"])
        elif node.kind is NodeKind.DATA_FORMAT or node.name == "restConfiguration":
            problems += _check_attributes(node)
    reported_lines = {problem.line for problem in problems}
    lines = dict.fromkeys(
        route_file.text.count("\n", 0, match.start) + 1 for match in find_secret_forms(route_file.text)
    )
    problems += (
        _describe_secret("a key or token", "service.token", line) for line in lines if line not in reported_lines
    )
    yield from problems


def _check_attributes(attributes: AttributeMap) -> Iterator[Problem]:
    for name, line in attributes.lines.items():
        yield from check_named_value(name, attributes.get_text(name), line)


def check_uri_literals(uri: EndpointUri, catalog: Catalog, get_line: Callable[[str], int]) -> Iterator[Problem]:
    """Report the literal hosts and credentials in `uri`. `get_line` returns the line of an option."""
    component = catalog.get_component(uri.scheme) or {}
    credentials = re.search(_USER_INFO, f"/{mask_opaque_spans(uri.path)}") if "@" in uri.path else None
    if credentials and credentials[1].strip("_"):
        yield _describe_secret("the password in the URI", f"{uri.scheme}.password", get_line(""))
    if _has_host_in_path(component.get("syntax", "")):
        if _is_literal_host(uri.path):
            yield _describe_host(
                f"the host of {uri.scheme}", f"{uri.scheme}.host", get_line(next(iter(uri.path_parameters), ""))
            )
    elif uri.scheme == "file" and re.match(r"/|[A-Za-z]:[/\\]", uri.path):
        yield _describe_host("an absolute directory", "files.directory", get_line("directoryName"))._replace(
            certain=False
        )
    for name, value in uri.options.items():
        yield from check_named_value(name, unwrap_raw_value(value), get_line(name), f"{uri.scheme}.")


@cache
def _has_host_in_path(syntax: str) -> bool:
    return bool(re.match(_HOST_IN_SYNTAX, syntax))


def check_property_secrets(file_symbols: Sequence[RouteFileSymbols], project: Project) -> Iterator[Problem]:
    """Warn about each literal secret in the properties of `project`. That file may never be committed."""
    # A parent or a plugin may hide the runtime, which the properties then show.
    is_main = project.runtime == "main" and not any(
        entry.key.startswith(_RUNTIME_PREFIXES) for entry in project.configuration if project.build.build_file
    )
    for entry in project.configuration:
        if (
            not entry.in_profile
            and not entry.key.endswith(".from-secret")
            and find_literal_secret(entry.key, entry.value)
        ):
            variable = re.sub(r"\W", "_", entry.key).upper()
            reference = f"{{{{env:{variable}}}}}" if is_main else f"${{{variable}}}"
            fix = f"write {reference}, and set that variable"
            yield Problem("literal-secret", entry.line, f"{entry.key} is written out", fix, False, entry.file)


def check_named_value(name: str, value: str, line: int, prefix: str = "") -> Iterator[Problem]:
    """Report `value`, that of `name` at `line`, if it is a literal secret or host. The fix's key gets `prefix`."""
    lower_name = name.lower()
    if find_literal_secret(name, value):
        yield _describe_secret(name, prefix + name, line)
    elif (
        (
            lower_name.endswith(_HOST_OPTIONS)
            or (lower_name.endswith(_URL_OPTIONS) and "://" in value and "namespace" not in lower_name)
        )
        and value.lower() not in {"true", "false"}
        and _is_literal_host(value)
    ):
        yield _describe_host(name, prefix + name, line)


def _is_literal_host(address: str) -> bool:
    """Return whether `address` names a specific host without a placeholder."""
    host = re.split(r"[:/?;]", re.sub(r"^([\w:+-]+://|(tcp|udp|https?):)?([^/@]*@)?", "", mask_opaque_spans(address)))[
        0
    ]
    return (
        bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*", host))
        and host != _ANY_ADDRESS
        and not address.startswith("vm:")
    )


def _describe_secret(subject: str, key: str, line: int) -> Problem:
    fix = f"write {{{{{key}}}}}, and have that property refer to an environment variable"
    return Problem("literal-secret", line, f"{subject} is a credential that is written out", fix)


def _describe_host(subject: str, key: str, line: int) -> Problem:
    fix = f"write {{{{{key}}}}}, and put the value in application.properties"
    return Problem("literal-host", line, f"{subject} is written out, and differs between environments", fix)
