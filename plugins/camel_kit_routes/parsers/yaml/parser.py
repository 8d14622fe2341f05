"""The entry point of the YAML parser."""

import re
lazy from collections.abc import Iterable, Iterator
lazy from pathlib import Path

from camel_kit_routes.discovery import YAML_SUFFIXES, is_yaml_route_file
from camel_kit_routes.model import RouteParser
from camel_kit_routes.parsers.yaml.node_builder import RouteNodeBuilder
from camel_kit_routes.parsers.yaml.source_tree import YamlRouteFile, YamlRouteNode
from camel_kit_routes.problems import Problem
from camel_kit_syntax.yaml_tree import YamlError, YamlMapping, YamlScalar, parse_yaml
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_core.api import is_secret_name

_MAX_SEARCHED_LINE_LENGTH = 1000


def parse_yaml_routes(text: str, path: Path, catalog: Catalog) -> YamlRouteFile:
    """Parse `text`, the content of `path`, against the YAML DSL of `catalog`."""
    route_file = YamlRouteFile(path, text)
    builder = RouteNodeBuilder(route_file, catalog)
    try:
        route_file.yaml_root = parse_yaml(text)
    except YamlError as error:
        route_file.problems.append(describe_yaml_error(error))
        return route_file
    builder.read_document(route_file.yaml_root)
    route_file.elements += builder.nodes
    if " #" in text:
        route_file.value_problems += _find_unquoted_references(builder.nodes, text.split("\n"))
    return route_file


def describe_yaml_error(error: YamlError) -> Problem:
    """Return `error` as a problem of the rule `limit` or `yaml`."""
    return Problem("limit" if error.over_limit else "yaml", error.line, error.message, error.fix)


def _find_unquoted_references(nodes: Iterable[YamlRouteNode], lines: list[str]) -> Iterator[Problem]:
    """Report each `key: #bean` in `nodes`, which YAML reads as an empty value and a comment."""
    for node in nodes:
        free_form_maps = (node.mapping.entries.get(key) for key in ("parameters", "properties"))
        for mapping in (node.mapping, *(value for value in free_form_maps if isinstance(value, YamlMapping))):
            for key, value in mapping.entries.items():
                line = mapping.lines[key]
                if type(value) is not YamlScalar or not value.plain or value.text or line > len(lines):
                    continue
                if comment := re.search(r":\s+(#[A-Za-z]\S*)\s*$", lines[line - 1][:_MAX_SEARCHED_LINE_LENGTH]):
                    message = f"{key} is empty: YAML reads an unquoted # as the start of a comment"
                    reference = "#..." if is_secret_name(key) else comment[1]
                    yield Problem("unquoted-reference", line, message, f'put it in quotes: {key}: "{reference}"')


YAML_PARSER = RouteParser(suffixes=YAML_SUFFIXES, is_route_file=is_yaml_route_file, parse=parse_yaml_routes)
