"""A parser for another DSL, registered by a plugin, and the built-in rules on the nodes that it builds."""

import pytest

import camel_kit_checks
import camel_kit_routes
from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import get_default_target
from camel_kit_core import hookimpl
from camel_kit_core.api import create_context, create_plugin_manager
from camel_kit_routes.loader import parse_route_text
from camel_kit_routes.model import OPAQUE_LANGUAGE, RouteFile, RouteParser
from camel_kit_routes.nodes import NodeKind, RouteNode
from camel_kit_routes.parsers.yaml.source_tree import get_yaml_mapping, get_yaml_root
from tests.support.routes import build_route, validate_paths, write_project

XML_FILE = "src/main/resources/camel/b.xml"
LINES_FILE = "src/main/resources/camel/b.lines"


def parse_lines(text, path, catalog):
    """Parse one route with a `STEP URI` on each line. `?` in place of the URI cannot be interpreted."""
    route_file = RouteFile(path, text)
    for line, (name, uri) in enumerate(map(str.split, text.splitlines()), start=1):
        parent = route_file.elements[0] if route_file.elements else None
        if name == "recipientList":
            node = RouteNode(name, path, line, parent, NodeKind.EXPRESSION_HOLDER)
            route_file.elements += [node, RouteNode("lambda", path, line, node, NodeKind.OPAQUE)]
        else:
            node = RouteNode(name, path, line, parent, NodeKind.OPAQUE if uri == "?" else NodeKind.ELEMENT)
            node.required_keys = ("uri",)
            if uri != "?":
                node.set_attribute("uri", uri, line)
            route_file.elements.append(node)
        node.is_step = parent is not None
    return route_file


class LinesPlugin:
    @hookimpl
    def register_route_parsers(self):
        return [RouteParser((".lines", ".xml"), lambda path: path.read_text().startswith("from "), parse_lines)]


@pytest.fixture
def context(tmp_path):
    loaders = [("routes", lambda: camel_kit_routes), ("checks", lambda: camel_kit_checks), ("lines", LinesPlugin)]
    return create_context(tmp_path)._replace(plugins=create_plugin_manager(loaders))


def find_violations(path, context):
    violations = validate_paths([path], context, constitution=False)
    return [(violation.file.name, violation.line, violation.rule) for violation in violations]


@pytest.mark.parametrize("file_name", [LINES_FILE, XML_FILE])
@pytest.mark.parametrize("is_named", [False, True])
def test_rules_check_file_of_registered_parser(tmp_path, context, file_name, is_named):
    write_project(tmp_path, build_route("log: a"), {file_name: "from timer:a\nto log:a?showAl=true\n"})
    path = tmp_path / file_name
    assert find_violations(path if is_named else tmp_path, context) == [(path.name, 2, "unknown-option")]


def test_rules_link_routes_across_dsls(tmp_path, context):
    write_project(tmp_path, build_route("to: direct:audit"), {LINES_FILE: "from direct:audit\nto log:a\n"})
    yaml_path = tmp_path / "src/main/resources/camel/a.camel.yaml"
    assert find_violations(yaml_path, context) == []
    assert find_violations(yaml_path, create_context(tmp_path)) == [("a.camel.yaml", 7, "no-consumer")]


def test_rules_report_nothing_about_opaque_nodes(tmp_path, context):
    text = "from ?\nprocess ?\nto ?\nrecipientList ?\nto log:a?showAl=true\n"
    write_project(tmp_path, build_route("to: direct:any"), {LINES_FILE: text})
    assert find_violations(tmp_path, context) == [("b.lines", 5, "unknown-option")]


def test_opaque_nodes_are_indexed_as_computed_endpoints(tmp_path, context):
    catalog, path = open_catalog(get_default_target(), context), tmp_path / "a.lines"
    route_file = parse_route_text("from timer:a\nto ?\nrecipientList ?\n", catalog, path, context.plugins)
    assert [(endpoint.step, endpoint.uri, endpoint.dynamic) for endpoint in route_file.endpoints] == [
        ("from", "timer:a", False),
        ("to", "", True),
        ("recipientList", "", True),
    ]
    assert [expression.language for expression in route_file.expressions] == [OPAQUE_LANGUAGE]
    assert [(key, value.text) for key, value in route_file.elements[0].iter_values()] == [("uri", "timer:a")]
    assert route_file.elements[1].location == (path, 2)
    assert get_yaml_root(route_file) is None
    with pytest.raises(TypeError, match="not parsed from YAML"):
        get_yaml_mapping(route_file.elements[0])


def test_yaml_node_exposes_attributes_lists_and_maps(tmp_path, context):
    text = (
        "- beans:\n"
        "    - name: store\n"
        "      type: ''\n"
        "      properties:\n"
        "        pool: {size: 3}\n"
        "- onException:\n"
        "    exception:\n"
        "      - java.io.IOException\n"
        "    steps: [{unknownStep: hidden}]\n"
    )
    bean, handler = parse_route_text(text, open_catalog(get_default_target(), context), tmp_path / "a.yaml").elements
    assert bean.copy_texts() == {"name": "store", "type": "", "properties": ""}
    assert [(bean.has_key(key), bean.has_value(key)) for key in ("name", "type", "script")] == [
        (True, True),
        (True, False),
        (False, False),
    ]
    pool = bean.get_map("properties").get_map("pool")
    assert (pool.get_text("size"), pool.get_line("size")) == ("3", 5)
    assert handler.get_list("exception") == [("java.io.IOException", 8)]
    assert ("unknownStep", ("hidden", 9)) in handler.iter_values()
