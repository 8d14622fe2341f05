"""The Camel artifacts that a route file requires."""

import re
from typing import NamedTuple
lazy from collections import abc
lazy from collections.abc import Iterator, Mapping

from camel_kit_catalog.catalog import CORE_ARTIFACTS, Catalog
from camel_kit_routes.nodes import NodeKind
lazy from camel_kit_routes.model import RouteFile

_ARTIFACTS_BY_ELEMENT = {
    "bean": "camel-bean",
    "circuitBreaker": "camel-resilience4j",
    "kamelet": "camel-kamelet",
    "rest": "camel-rest",
    "openApi": "camel-rest-openapi",
}
# On Camel Main, a property that needs an artifact when it is `true`.
FEATURE_ARTIFACTS = {
    "camel.server.enabled": "camel-platform-http-main",
    "camel.management.enabled": "camel-platform-http-main",
    "camel.metrics.enabled": "camel-micrometer-prometheus",
}
_ARTIFACTS_BY_SIMPLE_FUNCTION = {
    "jsonpath": "camel-jsonpath",
    "jq": "camel-jq",
    "xpath": "camel-xpath",
    "base64Encode": "camel-base64",
    "base64Decode": "camel-base64",
}
_SIMPLE_FUNCTION = re.compile(r"\$\{(jsonpath|jq|xpath|base64Encode|base64Decode)\(")
# Simple calls methods, and reads a key of the body, through the bean language.
_NAVIGATION = re.compile(
    r"\$\{(?:(?:in\.)?body(?:As\([^()]*\))?[.\[?]|bean[:.]|exchange\.|camelContext\.|mandatoryBodyAs\([^()]*\)[.\[]"
    r"|exception\.(?!(?:message|stack[tT]race)\})"
    r"|(?:headers?|variables?|exchangeProperty)[.:\[][^{}\[(.]{1,200}[\[(.])"
)


class RequiredArtifact(NamedTuple):
    """An artifact and its first use."""

    artifact: str  # Camel's artifact id, such as camel-kafka
    required_by: str  # a description for messages
    line: int


def find_required_artifacts(
    route_file: RouteFile, catalog: Catalog, properties: Mapping[str, str]
) -> list[RequiredArtifact]:
    """Return the artifacts that `route_file` requires beyond Camel's core. `properties` resolve its URIs."""
    first_uses: dict[str, RequiredArtifact] = {}
    for kind, name, line in iter_catalog_references(route_file, catalog, properties):
        if entry := catalog.get_entry(kind, name):
            first_uses.setdefault(
                entry["artifactId"], RequiredArtifact(entry["artifactId"], f"the {name} {kind}", line)
            )
    for node in route_file.elements:
        if node.name in _ARTIFACTS_BY_ELEMENT and not node.find_child("faultToleranceConfiguration"):
            first_uses.setdefault(
                _ARTIFACTS_BY_ELEMENT[node.name],
                RequiredArtifact(_ARTIFACTS_BY_ELEMENT[node.name], node.name, node.line),
            )
    for text, line in iter_simple_texts(route_file):
        for function in _SIMPLE_FUNCTION.findall(text):
            artifact = _ARTIFACTS_BY_SIMPLE_FUNCTION[function]
            first_uses.setdefault(artifact, RequiredArtifact(artifact, f"Simple's {function}()", line))
        if _NAVIGATION.search(text):
            first_uses.setdefault(
                "camel-bean", RequiredArtifact("camel-bean", "reading into a value with Simple", line)
            )
    return [required for artifact, required in first_uses.items() if artifact not in CORE_ARTIFACTS]


def iter_catalog_references(
    route_file: RouteFile, catalog: Catalog, properties: Mapping[str, str]
) -> Iterator[tuple[str, str, int]]:
    """Yield the kind, name and line of each component, language and data format in `route_file`."""
    for endpoint in route_file.endpoints:
        scheme, path = (
            (endpoint.scheme, endpoint.path) if endpoint.scheme else endpoint.resolve_uri(properties, catalog)[:2]
        )
        yield "component", scheme, endpoint.line
        if scheme in {"dataformat", "language"}:
            yield scheme, path.partition(":")[0], endpoint.line
        elif scheme in {"master", "webhook"}:
            yield "component", path.split(":")[-2 if scheme == "master" and ":" in path else 0], endpoint.line
    yield from (("language", name, line) for name, line in route_file.languages.items())
    yield from (("dataformat", name, line) for name, line in route_file.dataformats.items())


def iter_simple_texts(route_file: RouteFile) -> Iterator[tuple[str, int]]:
    """Yield each text in `route_file` that Camel evaluates as Simple, with its line."""
    for expression in route_file.expressions:
        if expression.language == "simple":
            yield expression.text, expression.line
    yield from iter_implicit_simple_texts(route_file)


def iter_implicit_simple_texts(route_file: RouteFile) -> Iterator[tuple[str, int]]:
    """Yield the Simple texts in `route_file` that name no language: log and exception messages, and dynamic URIs."""
    for node in route_file.elements:
        if node.name in {"log", "throwException"} and node.get_text("logLanguage") in {"", "simple"}:
            yield node.get_text("message"), node.get_line("message")
    for endpoint in route_file.endpoints:
        if (
            endpoint.dynamic
            and endpoint.element.kind is not NodeKind.EXPRESSION_HOLDER
            and not endpoint.uri_text.startswith("language:")
        ):
            yield endpoint.uri_text, endpoint.line
            yield from ((value, endpoint.get_option_line(name)) for name, value in endpoint.parameters.items())


def find_runtime_artifacts(
    route_file: RouteFile, catalog: Catalog, properties: abc.Mapping[str, str] | None = None
) -> set[str]:
    """Return the `group:artifact` in the runtime of each of `find_required_artifacts(route_file, ...)`."""

    return {
        catalog.get_runtime_artifact(required.artifact)
        for required in find_required_artifacts(route_file, catalog, properties or {})
    }
