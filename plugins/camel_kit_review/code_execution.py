"""Finds the constructs with which a route, a property or a resource file can execute arbitrary code."""

import re
from typing import Literal, NamedTuple
lazy from collections.abc import Container, Iterator, Mapping

from camel_kit_routes.placeholders import resolve_placeholders
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode

# A language that a later Camel adds counts as scripting until it is listed here.
_QUERY_LANGUAGES = frozenset(
    {"simple", "file", "constant", "header", "exchangeProperty", "variable", "ref", "bean", "tokenize", "xtokenize"}
    | {"jsonpath", "jq", "xpath", "xquery", "hl7terser"}
)
_CODE_COMPONENTS = frozenset(
    {"exec", "language", "controlbus", "wasm", "mvel", "velocity", "freemarker", "thymeleaf", "jte", "robotframework"}
)
_CLASS_KEYS = {
    "beans": ("type", "factoryBean", "builderClass"),
    "bean": ("beanType", "ref"),
    "method": ("beanType", "ref"),
    "throwException": ("exceptionType",),
}
_CLASS = r"(?:[a-z_]\w*\.)+[A-Z][\w$]*"
_CLASS_REFERENCE = re.compile(r"#(?:class|type):\s*([\w.$]+)|\b(?:bean|class):(?://|type:|class:)?(" + _CLASS + ")")
_STATIC_FIELD = re.compile(r"\{\s*type:(" + _CLASS + ")")
_VALUE_TYPES = re.compile(r"java\.(lang\.(String|Integer|Long|Double|Float|Boolean|Math)|(time|math)\.[\w.]+)")
# Simple cannot percent-encode, and a message's value in a URL must be.
_URL_ENCODER = "java.net.URLEncoder"
# Camel classes that can load, call or delete arbitrary targets.
_CAMEL_TOOLS = re.compile(
    r"org\.apache\.camel\.((util|language|main|impl|dsl|component\.(exec|bean|language|controlbus))\.|.*Helper$)"
)
_FUNCTION = re.compile(r"\$(?:simple)?\{(.*)\}", re.DOTALL)
_REFLECTION = re.compile(
    r"\.(?:getClass\(\)|getClass\b(?!\()|class\b)(?!\??\.(?:get)?(?:[sS]imple|[cC]anonical)?[nN]ame\b)(?=\??\.)"
    r"|\.(?:get)?[cC]lass(?:Loader|Resolver)\b|\.forName\("
    r"|(?:[cC]amelContext|[eE]xchange(?:\(\))?\??\.(?:get)?[cC]ontext)\b(?:\(\))?+(?!\??\.(?:get)?[nN]ame\b)"
)
_JAVA_IN_XSLT = re.compile(
    r"""xmlns:[\w.-]+\s*=\s*["'](?:java:|xalan://|http://xml\.apache\.org/(?:xalan|xslt)/java)"""
)


class CodeExecutionRisk(NamedTuple):
    kind: Literal["scripting language", "component", "class", "reflection"]
    name: str


def find_risks_in_route(
    route_file: RouteFile, properties: Mapping[str, str], catalog: Catalog, generated_beans: Container[RouteNode] = ()
) -> Iterator[tuple[CodeExecutionRisk, int]]:
    """Yield each risk in the route file with its line, after resolving placeholders from `properties`.

    A node in `generated_beans` has only the risks that the values of its placeholders add.
    """
    for name, line in route_file.languages.items():
        yield from ((risk, line) for risk in _check_language(resolve_placeholders(name, properties)))
    for endpoint in route_file.endpoints:
        uri = endpoint.resolve_uri(properties, catalog)
        yield from ((risk, endpoint.line) for risk in find_risks_in_text(f"{uri.scheme}:{uri.path}"))
    for element in route_file.elements:
        exempt = {risk for risk, _ in _find_risks_in_element(element, {})} if element in generated_beans else set()
        yield from ((risk, line) for risk, line in _find_risks_in_element(element, properties) if risk not in exempt)


def find_risks_in_text(text: str) -> Iterator[CodeExecutionRisk]:
    """Yield the risks in `text`, which is a URI, an expression, a property value or a line of a resource file."""
    for scheme in re.findall(r"(?:^|,)\s*([\w-]+):(?=\S)", text):
        if scheme in _CODE_COMPONENTS:
            yield CodeExecutionRisk("component", scheme)
    for reference in _CLASS_REFERENCE.finditer(text):
        yield from _check_class(reference[1] or reference[2])
    for name in _STATIC_FIELD.findall(text):
        yield from () if _VALUE_TYPES.fullmatch(name) else _check_class(name)
    start = min((index for index in (text.find("${"), text.find("$simple{")) if index >= 0), default=0)
    if (functions := _FUNCTION.match(text, start)) and (reflection := _REFLECTION.search(functions[1])):
        yield CodeExecutionRisk("reflection", reflection[0].strip(".("))
    if _JAVA_IN_XSLT.search(text):
        yield CodeExecutionRisk("reflection", "Java extension functions")


def _find_risks_in_element(
    element: RouteNode, properties: Mapping[str, str]
) -> Iterator[tuple[CodeExecutionRisk, int]]:
    """Yield the risks in the options of `element` and, if it is a top-level node, in every value below it."""
    yield from ((risk, element.line) for risk in _find_risks_in_node(element, properties))
    if element.parent is None:
        for key, value in sorted(element.iter_values(), key=lambda entry: entry[1].line):
            if key not in {"description", "note"}:
                risks = find_risks_in_text(resolve_placeholders(value.text, properties))
                yield from ((risk, value.line) for risk in risks)


def _find_risks_in_node(element: RouteNode, properties: Mapping[str, str]) -> Iterator[CodeExecutionRisk]:
    """Yield the scripting language and the classes that the options of `element` name."""
    if language := element.get_text("scriptLanguage"):
        yield from _check_language(resolve_placeholders(language, properties))
    for key in _CLASS_KEYS.get(element.name, ()):
        name = re.sub(r"^#?(class|type):|[(#].*", "", resolve_placeholders(element.get_text(key), properties).strip())
        is_class = key in {"type", "beanType", "builderClass", "exceptionType"} or re.fullmatch(_CLASS, name)
        if name and is_class and not (key == "exceptionType" and name.endswith(("Exception", "Error"))):
            yield from _check_class(name)


def _check_language(name: str) -> Iterator[CodeExecutionRisk]:
    if name not in _QUERY_LANGUAGES:
        yield CodeExecutionRisk("scripting language", name)


def _check_class(name: str) -> Iterator[CodeExecutionRisk]:
    """Yield a risk unless the class `name` is one of Camel's safe classes or the URL encoder."""
    if name != _URL_ENCODER and (not name.startswith("org.apache.camel.") or _CAMEL_TOOLS.match(name)):
        yield CodeExecutionRisk("class", name)
