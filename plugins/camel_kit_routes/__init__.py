"""A model of Camel routes that is independent of their DSL, and the parsers that build it."""

lazy from collections.abc import Sequence

from camel_kit_core import hookimpl
lazy from camel_kit_routes import hookspecs
lazy from camel_kit_routes.model import RouteParser
lazy from camel_kit_routes.parsers.java.parser import JAVA_PARSER
lazy from camel_kit_routes.parsers.xml.parser import XML_PARSER
lazy from camel_kit_routes.parsers.yaml.parser import YAML_PARSER


@hookimpl
def register_hookspecs() -> object:
    return hookspecs


@hookimpl
def register_route_parsers() -> Sequence[RouteParser]:
    return [YAML_PARSER, XML_PARSER, JAVA_PARSER]
