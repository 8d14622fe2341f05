"""A parsed route file: its routes, endpoints and expressions. Rules, the review and the defaults read these."""

from typing import NamedTuple
lazy from collections.abc import Callable, Mapping
lazy from pathlib import Path

from camel_kit_routes.placeholders import Placeholder, resolve_placeholders
from camel_kit_routes.uris import EndpointRole, EndpointUri, parse_uri
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.problems import Problem

OPAQUE_LANGUAGE = "opaque"  # the language of an expression that the parser cannot interpret


class RouteEndpoint(NamedTuple):
    """One use of an endpoint. If code or a language other than Simple computes it, `uri` is empty."""

    uri: str  # `scheme:path?options`, with the options sorted and the placeholders unresolved
    scheme: str
    path: str
    options: Mapping[str, str]
    role: EndpointRole
    dynamic: bool  # it is computed, or Camel evaluates `${...}` in it
    step: str  # from, to, toD, enrich, deadLetterChannel, ...
    line: int
    route: str  # the id of the enclosing route
    uri_text: str  # the URI as written, without `parameters`
    parameters: Mapping[str, str]  # the options that are written outside the URI
    element: RouteNode

    def resolve_uri(self, properties: Mapping[str, str], catalog: Catalog) -> EndpointUri:
        """Return the URI with its placeholders resolved from `properties`."""
        parameters = {name: resolve_placeholders(value, properties) for name, value in self.parameters.items()}
        return parse_uri(resolve_placeholders(self.uri_text, properties), parameters, catalog)

    def get_option_line(self, option: str) -> int:
        """Return the line of `option` in `parameters`, else the line of the URI."""
        parameters = self.element.maps.get("parameters")
        return parameters.lines.get(option, self.line) if parameters else self.line


class Route(NamedTuple):
    """One route, the route of a route template, or the route that Camel creates for a REST operation."""

    id: str
    description: str
    line: int
    source: RouteEndpoint | None
    element: RouteNode  # its `from`, whose children are the steps; of a REST operation, its verb
    is_template: bool

    @property
    def is_rest_operation(self) -> bool:
        return self.element.name != "from"

    @property
    def is_inlined(self) -> bool:
        """Whether it is a REST operation that calls a `direct:` route. Camel merges the two into one route."""
        target = self.element.find_child("to") if self.is_rest_operation else None
        return target is not None and target.get_text("uri").startswith("direct:")

    @property
    def head(self) -> RouteNode:
        """The node that contains all of it: its `route`, or `element` if it has none."""
        return self.element if self.is_rest_operation else self.element.parent or self.element


class RouteExpression(NamedTuple):
    """One expression or predicate."""

    language: str
    text: str
    line: int
    predicate: bool
    owner: RouteNode  # the step, or the part of a step, that evaluates it
    element: RouteNode


class TypedValue(NamedTuple):
    """An attribute that is not plain text. It can be checked once its placeholders are resolved."""

    key: str
    type: str  # boolean, integer, number, duration, enum, bean or list
    allowed_values: tuple[str, ...]  # of an enum
    text: str
    line: int


class UnresolvedItem(NamedTuple):
    """Source that a parser cannot interpret, such as a lambda or a computed URI."""

    line: int
    text: str  # the source, shortened to one line


class RouteFile:
    """The content of one route file. A parser fills the first group of attributes, and `index_nodes` the second."""

    def __init__(self, path: Path, text: str = "", dsl: str = "yaml") -> None:
        self.path = path
        self.text = text
        self.dsl = dsl  # yaml, java or xml

        self.elements: list[RouteNode] = []  # every node, in source order
        self.placeholders: list[Placeholder] = []
        self.typed_values: list[TypedValue] = []
        self.problems: list[Problem] = []  # of syntax and structure; `elements` may then be incomplete
        self.value_problems: list[Problem] = []  # where the DSL's syntax discards a value; `elements` is complete
        self.unresolved: list[UnresolvedItem] = []
        self.imported_paths: set[Path] = set()  # the other files that the parser read, such as those with constants

        self.routes: list[Route] = []
        self.rest_operations: list[Route] = []  # their `rest:` sources are not in `endpoints`
        self.endpoints: list[RouteEndpoint] = []
        self.expressions: list[RouteExpression] = []
        self.beans: dict[str, RouteNode] = {}  # the definitions, by name
        self.error_handlers: list[RouteNode] = []  # onException, deadLetterChannel, defaultErrorHandler, doCatch, ...
        # The first line of each EIP, language and data format, by its name in the catalog.
        self.eips: dict[str, int] = {}
        self.languages: dict[str, int] = {}
        self.dataformats: dict[str, int] = {}

        self._resolved_with: Mapping[str, str] | None = None
        self._resolved_endpoints: list[tuple[RouteEndpoint, EndpointUri]] = []

    def resolve_endpoints(
        self, properties: Mapping[str, str], catalog: Catalog
    ) -> list[tuple[RouteEndpoint, EndpointUri]]:
        """Return each endpoint with its URI resolved from `properties`. The latest result is cached."""
        if self._resolved_with is not properties:
            self._resolved_with = properties
            self._resolved_endpoints = [
                (endpoint, endpoint.resolve_uri(properties, catalog)) for endpoint in self.endpoints
            ]
        return self._resolved_endpoints


class RouteParser(NamedTuple):
    """The parser of one DSL, for the hook `register_route_parsers`."""

    suffixes: tuple[str, ...]  # in lower case, such as `.xml`
    is_route_file: Callable[[Path], bool]  # whether a file with one of `suffixes` contains routes
    parse: Callable[[str, Path, Catalog], RouteFile]  # gets the text and the path; reports errors in `problems`
    get_encoding: Callable[[Path], str] = lambda _path: "utf-8-sig"  # the name of a Python codec
