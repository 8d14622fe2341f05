"""The key `routeFile` of a flow."""

import pytest

from camel_kit_design.loader import DesignError, parse_design

JAVA_FILE = "src/main/java/com/example/Routes.java"


def build_design(**flow_keys):
    blocks = [
        f"```yaml flow\nid: {flow_id}\ndescription: d\nfrom: direct:{flow_id}\n{keys}\n"
        "examples: [{name: e, given: {body: a}, expect: {reply: {body: a}}}]\n```\n"
        for flow_id, keys in flow_keys.items()
    ]
    return "\n".join(["```yaml project\nname: p\n```\n", *blocks])


def test_flows_share_route_file():
    flows = parse_design(build_design(a=f"routeFile: {JAVA_FILE}", b=f"routeFile: ./{JAVA_FILE}", c="")).flows
    assert [(flow.route_file, flow.is_in_place) for flow in flows.values()] == [
        (JAVA_FILE, True),
        (JAVA_FILE, True),
        ("src/main/resources/camel/c.camel.yaml", False),
    ]


@pytest.mark.parametrize(
    ("flow_keys", "expected"),
    [
        ({"a": "routeFile: ../other/Routes.java"}, "leaves the project"),
        ({"a": "routeFile: pom.xml"}, "is not a route file"),
        ({"a": "routeFile: src/test/java/Routes.java"}, "is not a route file"),
        ({"a": "routeFile: src/main/resources/application.yaml"}, "is not a route file"),
        ({"a": "routeFile: src/main/resources/routes.txt"}, "is not a route file"),
        ({"a": f"routeFile: {JAVA_FILE}\nsteps: [{{log: x}}]"}, "has its steps in that file"),
        ({"a": "routeFile: src/main/resources/camel/b.camel.yaml", "b": ""}, "is also the route file of `b`"),
        ({"a": f"routeFile: {JAVA_FILE}", "b": f"routeFile: {JAVA_FILE.lower()}"}, "is also the route file of `a`"),
        ({"a": f"routeFile: {JAVA_FILE}", "b": f"files: [{JAVA_FILE}]"}, "is the route of `a`"),
    ],
)
def test_parser_rejects_invalid_route_file(flow_keys, expected):
    with pytest.raises(DesignError, match=expected):
        parse_design(build_design(**flow_keys))
