"""Java route builders for the tests of the parser and of mutation."""

from functools import cache
from pathlib import Path

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import CamelTarget, get_default_target
from camel_kit_core.api import create_context
from camel_kit_routes.loader import parse_route_text
from tests.support import REPOSITORY

FIRST_STATEMENT_LINE = 3


@cache
def get_catalog(version=None):
    target = CamelTarget("main", version) if version else get_default_target("main")
    return open_catalog(target, create_context(REPOSITORY))


def format_builder(statements, members="", imports="", base="RouteBuilder"):
    """Return the class `Routes`, whose `configure` has `statements` from FIRST_STATEMENT_LINE on."""
    packages = ("", ".builder", ".model", ".model.dataformat")
    camel_imports = " ".join(f"import org.apache.camel{package}.*;" for package in packages)
    return (
        f"{camel_imports} {imports}\n"
        f"public class Routes extends {base} {{ public void configure() throws Exception {{\n"
        f"{statements}\n}}\n{members}\n}}\n"
    )


def parse_java(text, version=None):
    return parse_route_text(text, get_catalog(version), Path("Routes.java"))


def parse_statements(statements, members="", **options):
    return parse_java(format_builder(statements, members, **options))
