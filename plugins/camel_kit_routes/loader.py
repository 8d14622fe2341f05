"""Reading a route file with the parser that is registered for its suffix."""

from functools import lru_cache
lazy from collections.abc import Mapping
lazy from pathlib import Path

from camel_kit_core.api import PluginManager, UnreadableFileError, load_installed_plugins, read_text
from camel_kit_routes import hookspecs
from camel_kit_routes.build_tokens import replace_build_tokens
from camel_kit_routes.model import RouteFile, RouteParser
from camel_kit_routes.node_index import index_nodes
from camel_kit_routes.problems import Problem
lazy from camel_kit_catalog.catalog import Catalog

_DEFAULT_SUFFIX = ".yaml"


@lru_cache(maxsize=4)
def load_route_parsers(plugins: PluginManager) -> Mapping[str, RouteParser]:
    """Return the parsers that `plugins` register, by file suffix."""
    parsers = plugins.collect_items(hookspecs.register_route_parsers)
    return {suffix: parser for parser in parsers for suffix in parser.suffixes}


def select_parser(path: Path, plugins: PluginManager | None = None) -> RouteParser:
    """Return the parser that `plugins`, by default the installed ones, have for the suffix of `path`, else YAML's."""
    parsers = load_route_parsers(plugins or load_installed_plugins())
    return parsers.get(path.suffix.lower()) or parsers[_DEFAULT_SUFFIX]


def read_route_text(path: Path, plugins: PluginManager | None = None) -> str:
    """Return the text of `path` in the encoding that its parser detects, or raise `UnreadableFileError`."""
    return read_text(path, encoding=select_parser(path, plugins).get_encoding(path))


def parse_route_file(path: Path, catalog: Catalog, plugins: PluginManager | None = None) -> RouteFile:
    """Read `path` and parse it as `parse_route_text` does. An unreadable file is reported in `problems`."""
    try:
        text = read_route_text(path, plugins)
    except UnreadableFileError as error:
        route_file = RouteFile(path)
        rule, fix = ("limit", "split it") if error.is_too_large else ("yaml", "make it a readable UTF-8 text file")
        route_file.problems.append(Problem(rule, 1, error.format_cause("this file"), fix))
        return route_file
    return parse_route_text(text, catalog, path, plugins)


def parse_route_text(text: str, catalog: Catalog, path: Path, plugins: PluginManager | None = None) -> RouteFile:
    """Parse `text`, the content of `path`. Errors are reported in `problems`, and the rest is still described."""
    route_file = select_parser(path, plugins).parse(text, path, catalog)
    replace_build_tokens(route_file)
    index_nodes(route_file, catalog)
    return route_file
