"""REST operations that call no `direct:` route, and so have no `from`."""

import pytest

from camel_kit_core.api import create_context
from camel_kit_core.testing import ScriptedAgent
from camel_kit_design.loader import load_design
from camel_kit_graph.builder import build_graph
from camel_kit_stages.recording.flow_drafter import DesignDraft
from camel_kit_stages.recording.inputs import InputGenerator
from camel_kit_stages.recording.project_routes import ProjectRoutes
from tests.support import run_cli, write_files
from tests.support.existing_projects import copy_project
from tests.support.jvm import replace_in_file

PROPERTIES_FILE = "src/main/resources/application.properties"
JAVA_FILE = "src/main/java/com/acme/tickets/TicketApi.java"
FILES = {
    JAVA_FILE: """\
package com.acme.tickets;

@org.springframework.stereotype.Component("tickets")
public class TicketApi extends org.apache.camel.builder.RouteBuilder {
    public void configure() {
        rest("/tickets")
                .get("/{id}").to("bean:tickets?method=find(${header.id})")
                .put("/{id}").to("direct:update");
        from("direct:update").routeId("update").setBody(simple("updated ${header.id}"));
    }

    public String find(String id) {
        return "ticket " + id;
    }
}
""",
    "src/main/resources/camel/search.xml": """\
<rests xmlns="http://camel.apache.org/schema/xml-io">
  <rest path="/search">
    <get routeId="search">
      <param name="text" type="query" required="true"/>
      <to uri="bean:tickets?method=find(${header.text})"/>
    </get>
  </rest>
</rests>
""",
}
YAML_FILES = {
    "src/main/resources/camel/notes.yaml": "- rest:\n    post:\n      - path: /notes\n        to: mock:notes\n"
}
FIND_ID = "ticket-api-rest-get-tickets-id"


def list_requests(root):
    """Return the source, the sinks and the first request of each flow that `adopt` drafts, by flow id."""
    routes = ProjectRoutes(root, create_context(root))
    draft = DesignDraft("", routes, "tickets")
    assert draft.add_flows(route for route in routes.routes if not route.path.endswith("tickets.xml")) == {}
    requests = {}
    for flow in draft.flows.values():
        (message,) = next(InputGenerator(flow.id, draft.routes[flow.id], routes).generate_seeds({})).example.given
        requests[flow.id] = (flow.source, list(flow.sinks.values()), f"{message.method} {message.path}")
    return requests


def test_operation_of_each_dsl_gets_flow_and_request(tmp_path):
    assert list_requests(copy_project("spring-xml", tmp_path, FILES | YAML_FILES)) == {
        FIND_ID: ("rest:get:/tickets/{id}", [], "GET /tickets/1"),
        "update": ("direct:update", [], "PUT /tickets/1"),
        "search": ("rest:get:/search", [], "GET /search?text=1"),
        "notes-rest-post-notes": ("rest:post:/notes", ["mock:notes"], "POST /notes"),
    }


@pytest.mark.parametrize(
    ("properties", "expected_prefix"),
    [
        ("camel.rest.contextPath=api", "/api"),
        ("camel.rest.component=servlet\ncamel.rest.context-path=/ignored", "/camel"),
        (
            "camel.rest.component=servlet\ncamel.servlet.mapping.context-path=/v1/*\nserver.servlet.context-path=/app",
            "/app/v1",
        ),
    ],
)
def test_request_has_context_path(tmp_path, properties, expected_prefix):
    requests = list_requests(copy_project("spring-xml", tmp_path, FILES | {PROPERTIES_FILE: properties}))
    assert requests[FIND_ID][2] == f"GET {expected_prefix}/tickets/1"


def test_graph_lists_operation_with_its_bean(tmp_path):
    graph = build_graph(copy_project("spring-xml", tmp_path, FILES), create_context(tmp_path))
    (route,) = (route for route in graph.routes if route.name == "search")
    assert (route.source.address, [bean.name for bean in route.beans]) == ("rest:get:/search", ["tickets"])
    assert [origin.label for origin in graph.origins] == ["PUT /tickets/{id}"]


CHANGE_DESIGN = f"""\
```yaml project
name: tickets
```
```yaml flow
id: {FIND_ID}
description: Find a ticket
routeFile: {JAVA_FILE}
from: "rest:get:/tickets/{{id}}"
examples:
  - name: the reply is in capitals
    given: {{method: GET, path: /api/tickets/1}}
    expect: {{reply: {{body: TICKET 1}}}}
```
"""


@pytest.mark.jvm
@pytest.mark.extended
def test_adopt_records_operations_and_ship_changes_one(tmp_path):
    root = copy_project("spring-xml", tmp_path, FILES | {"change.md": CHANGE_DESIGN})
    write_files(root, {PROPERTIES_FILE: (root / PROPERTIES_FILE).read_text() + "camel.rest.context-path=/api\n"})
    replace_in_file(root / "pom.xml", "camel-spring-boot-starter", "camel-platform-http-starter")

    result = run_cli("adopt", FIND_ID, "search", "update", cwd=root, timeout=2400)

    assert result.returncode == 0, result.stdout + result.stderr
    replies = {flow.id: flow.examples[0].reply.body.text for flow in load_design(root).flows.values()}
    assert replies == {FIND_ID: "ticket 1", "search": "ticket 1", "update": "updated 1"}

    bean = '"bean:tickets?method=find(${header.id})"'
    new_route = f'        from("direct:find").to({bean}).setBody(simple("${{body.toUpperCase()}}"));\n    }}\n'
    changed = FILES[JAVA_FILE].replace(bean, '"direct:find"').replace("    }\n", new_route, 1)
    outcome = ScriptedAgent(root, "claude-native", {JAVA_FILE: changed}).ship("change.md", "--ask", "never")

    assert outcome.status == "COMPLETED", outcome
    assert (root / JAVA_FILE).read_text() == changed
