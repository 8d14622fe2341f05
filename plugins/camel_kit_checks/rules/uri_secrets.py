"""Secrets that Camel alters when it decodes an endpoint URI. No message repeats a value."""

import re
from itertools import pairwise
lazy from collections.abc import Iterator

from camel_kit_checks import snippets
from camel_kit_routes.placeholders import convert_simple_references, resolve_placeholders
from camel_kit_routes.problems import Problem
from camel_kit_routes.uris import mask_opaque_spans
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteEndpoint, RouteExpression, RouteFile
lazy from camel_kit_routes.raw_values import needs_raw
lazy from camel_kit_routes.uris import EndpointUri

_USER_INFO_PASSWORD = r"[^/:@]+:(\{\{.*\}\}|[^/@]*[+%][^/@]*)@"
_QUERY_HEADERS = frozenset({"camelhttpquery", "camelhttpuri"})
_PLACEHOLDER_PARAMETER = r"(?:^|[?&])([\w.-]+)=(\{\{[^{}]*\}\})(?=&|$)"


def check_uri_secrets(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report each secret in a URI that is not wrapped in `RAW()` and may hold `+`, `&` or `%`."""
    for endpoint, uri in route_file.resolve_endpoints(project.values, project.catalog):
        if uri.options and uri.scheme != "kamelet":  # a Kamelet receives its URI undecoded
            yield from _check_options(endpoint, uri, project)
        if (
            "@" in endpoint.path
            and "@" in mask_opaque_spans(endpoint.path)
            and re.match(_USER_INFO_PASSWORD, endpoint.path[:500])
        ):
            message = "the password before the @ is URL-decoded, and RAW() does not apply there"
            fix = "move it to the component's password option, as in password=RAW({{service.password}})"
            yield Problem("secret-not-raw", endpoint.line, message, fix, certain=False)
    for expression in route_file.expressions:
        if "=" in expression.text and expression.language in {"constant", "simple"}:
            yield from _check_query_text(expression, project, route_file.dsl)


def _check_query_text(expression: RouteExpression, project: Project, dsl: str) -> Iterator[Problem]:
    """Report a secret that `expression` writes unencoded into the query of an HTTP header, or into a form body."""
    owner = expression.owner
    is_query = owner.name in {"setHeader", "headers"} and owner.get_text("name").lower() in _QUERY_HEADERS
    if not is_query and not (owner.name == "setBody" and "&" in expression.text):
        return
    for name, value in re.findall(_PLACEHOLDER_PARAMETER, convert_simple_references(expression.text.strip())):
        if needs_raw(name, value, resolve_placeholders(value, project.values), {}, for_generation=False):
            message = f"the server URL-decodes {name}: a + becomes a space, and a & or % cuts or alters the secret"
            call = "encode(String.class ${exchangeProperty.NAME}, String.class 'UTF-8')"
            encoding = snippets.METHOD_CALL.format_for(dsl, class_name="java.net.URLEncoder", call=call)
            fix = f"put the secret in an exchange property, and encode it with {encoding}"
            # A body need not be a form.
            yield Problem("secret-not-raw", expression.line, message, fix, certain=is_query)


def _check_options(endpoint: RouteEndpoint, uri: EndpointUri, project: Project) -> Iterator[Problem]:
    """Report the secret options of `endpoint`, which resolves to `uri`, that URL-decoding may alter."""
    for (name, text), (_, next_value) in pairwise([*uri.options.items(), ("", "end")]):
        value, unresolved_value = text, endpoint.options.get(name, "")
        if endpoint.dynamic and "${" in text:
            value = resolve_placeholders(convert_simple_references(text), project.values)
            unresolved_value = convert_simple_references(unresolved_value)
        if not value:
            continue
        is_cut = not next_value and name not in endpoint.parameters  # `a&b` reads as `a` and an empty option `b`
        is_placeholder = "{{" in unresolved_value or "{{" in value
        if not (is_placeholder or is_cut or "+" in value or "%" in value):
            continue
        option = (project.catalog.get_component(uri.scheme) or {}).get("properties", {}).get(name, {})
        if name in endpoint.parameters and option.get("secret"):
            continue  # the YAML DSL wraps these itself
        if needs_raw(name, unresolved_value, value, option, for_generation=False):
            message = f"{name} is URL-decoded: a + becomes a space, and a & or % cuts or alters the secret"
            displayed = unresolved_value if re.fullmatch(r"\{\{(env:|sys:)?[\w.-]+\}\}", unresolved_value) else "..."
            is_encoded = not is_placeholder and not is_cut and not re.search(r"\+|%(?![0-9A-Fa-f]{2})", value)
            # The route cannot wrap an optional placeholder, nor an option that a property supplies.
            is_certain = not is_encoded and bool(unresolved_value) and "{{?" not in unresolved_value
            yield Problem(
                "secret-not-raw", endpoint.get_option_line(name), message, f"write RAW({displayed})", is_certain
            )
