"""The entry point of the XML parser."""

import re
from contextlib import suppress
lazy from pathlib import Path

from camel_kit_routes.model import RouteFile, RouteParser
from camel_kit_routes.source_encoding import get_declared_encoding
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_core.api import Refusal
lazy from camel_kit_routes.parsers.xml.definitions import read_bean, read_spring_error_handler
lazy from camel_kit_routes.parsers.xml.node_builder import XmlNodeBuilder
lazy from camel_kit_routes.parsers.xml.source_map import SourceMap, get_local_name
lazy from camel_kit_routes.parsers.yaml.schema import TOP_LEVEL_SCHEMA
lazy from camel_kit_routes.problems import Problem
lazy from camel_kit_syntax.xml_tree import XmlElement, parse_xml
lazy from camel_kit_syntax.yaml_tree import MAX_DEPTH

_CONTAINERS = frozenset(
    {"beans", "blueprint", "camel", "camelContext", "routes", "rests", "routeTemplates", "routeConfigurations"}
    | {"templatedRoutes", "routeContext", "restContext", "routeTemplateContext", "routeConfigurationContext"}
)
_ENTRIES = frozenset(
    {"route", "rest", "restConfiguration", "routeTemplate", "templatedRoute", "routeConfiguration", "onException"}
    | {"onCompletion", "intercept", "interceptFrom", "interceptSendToEndpoint"}
)
_ROOT_PATTERN = rb"(?:[^<]++|<\?.*?\?>|<!--.*?-->|<![^>]*+>)*+<(?:[\w.-]+:)?(\w+)"
_ENTRY_PATTERN = (
    rb"<(?:[\w.-]+:)?(?:from\s[^<>]*?\b(?:uri|ref)\s*=|rest[\s>]|restConfiguration|routeConfiguration|templatedRoute)"
)


def is_xml_route_file(path: Path) -> bool:
    """Return whether the XML file `path` has one of Camel's root elements, and a route or the like."""
    with suppress(OSError):
        content = path.read_bytes().replace(b"\0", b"")  # so that the ASCII patterns match UTF-16 too
        root = re.match(_ROOT_PATTERN, content, re.DOTALL)
        return bool(root and root[1].decode() in _CONTAINERS | _ENTRIES and re.search(_ENTRY_PATTERN, content))
    return False


def parse_xml_routes(text: str, path: Path, catalog: Catalog) -> RouteFile:
    """Parse `text`, the content of `path`, against the model of `catalog`."""
    route_file, content = RouteFile(path, text, "xml"), text.encode(errors="replace")
    try:
        root = parse_xml(content, path.name, "UTF-8", is_strict=True)
    except Refusal as refusal:
        fix = "correct it; in a value, write & as &amp; and < as &lt;"
        route_file.problems.append(Problem("xml", refusal.location.line if refusal.location else 1, refusal.cause, fix))
        return route_file
    if line := _find_excessive_nesting(root):
        message = f"elements are nested over {MAX_DEPTH} levels deep"
        route_file.problems.append(Problem("limit", line, message, "move the inner steps to a route of their own"))
    elif get_local_name(root) in _CONTAINERS | _ENTRIES:
        _read_entry(root, XmlNodeBuilder(route_file, SourceMap(content), catalog))
    else:
        message = f"Camel finds no routes in a file whose root element is <{root.tag}>"
        route_file.problems.append(Problem("structure", root.line, message, "put the routes in <routes>", False))
    return route_file


def _find_excessive_nesting(root: XmlElement) -> int:
    """Return the line of the first element that is more than MAX_DEPTH levels below `root`, or 0."""
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element.children]
    return level[0].line if level else 0


def _read_entry(element: XmlElement, builder: XmlNodeBuilder) -> None:
    """Read `element`, which is the root or is in a container such as `<routes>` or `<camelContext>`."""
    tag, top_level = get_local_name(element), builder.grammar[TOP_LEVEL_SCHEMA].fields
    if tag in _CONTAINERS or tag == "dataFormats":
        if tag == "camelContext":
            _read_setting(element, builder)
        for child in element.children:
            _read_entry(child, builder)
    elif tag in _ENTRIES and tag in top_level:
        builder.read_node(tag, element, builder.grammar[top_level[tag][1]], None)
    elif tag == "errorHandler":
        read_spring_error_handler(element, builder)
    elif tag in {"propertyPlaceholder", "property-placeholder"}:
        _read_setting(element, builder)
    else:
        read_bean(element, builder)


def _read_setting(element: XmlElement, builder: XmlNodeBuilder) -> None:
    """Add `element` as a top-level node with its attributes, unchecked."""
    node = builder.add_node(get_local_name(element), element, None)
    for key, text in element.attributes.items():
        node.set_attribute(key, text, element.line)


XML_PARSER = RouteParser(
    suffixes=(".xml",), is_route_file=is_xml_route_file, parse=parse_xml_routes, get_encoding=get_declared_encoding
)
