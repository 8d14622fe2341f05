"""Naming routes that have no id, and finding the route of a flow."""

import re
from pathlib import Path

import pytest

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import get_default_target
from camel_kit_core.api import create_context
from camel_kit_design.parser.flow_block import NAME_PATTERN
from camel_kit_routes.loader import parse_route_text
from camel_kit_routes.route_names import find_route, name_routes


@pytest.fixture
def catalog(tmp_path):
    return open_catalog(get_default_target(), create_context(tmp_path))


def parse_routes(catalog, *routes, file_name="OrderRoutes.camel.yaml"):
    """Parse a file with one route on each line, for each pair of an id and a source in `routes`."""
    lines = (
        f'- route: {{{f"id: {route_id}, " if route_id else ""}from: {{uri: "{uri}", steps: [to: "log:a"]}}}}\n'
        for route_id, uri in routes
    )
    return parse_route_text("".join(lines), catalog, Path(file_name))


def test_name_routes_derives_unique_names_for_routes_without_id(catalog):
    route_file = parse_routes(
        catalog,
        ("", "direct:priceOrder?block=false"),
        ("", "timer:tick?period=1"),
        ("order-routes-timer-tick-2", "direct:b"),
        ("", "timer:tick?period=2"),
    )
    assert [name for name, _ in name_routes(route_file)] == [
        "order-routes-direct-price-order",
        "order-routes-timer-tick",
        "order-routes-timer-tick-2",
        "order-routes-timer-tick-3",
    ]


@pytest.mark.parametrize(
    "uri", ["ftp://ann:hunter2@host/in", "ftp:host/in?password=hunter2", "{{source:hunter2}}", "file:" + "é/x" * 200]
)
def test_name_routes_returns_flow_id_without_secret(catalog, uri):
    [(name, _)] = name_routes(parse_routes(catalog, ("", uri), file_name="_" + "Long" * 50 + ".yaml"))
    assert re.fullmatch(NAME_PATTERN, name)
    assert "hunter" not in name


@pytest.mark.parametrize(
    ("name", "source_uri", "expected_line"),
    [
        ("declared", "direct:other", 1),
        ("order-routes-timer-tick-2", "direct:other", 4),
        ("any", "file://inbox?noop=true", 2),
        ("any", "timer:tick?period=2", 4),
        ("any", "timer:tick", None),
        ("any", "direct:a", None),
    ],
)
def test_find_route_matches_name_then_source_of_route_without_id(catalog, name, source_uri, expected_line):
    route_file = parse_routes(
        catalog, ("declared", "direct:a"), ("", "file:{{in}}"), ("", "timer:tick?period=1"), ("", "timer:tick?period=2")
    )
    route = find_route(route_file, name, source_uri, catalog, {"in": "inbox"})
    assert (route.line if route else None) == expected_line
