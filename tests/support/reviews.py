"""One-flow designs and routes for tests of the spec review."""

import json

from camel_kit_core.bootstrap import create_context
from camel_kit_design.loader import parse_design
from camel_kit_review.flow_review import review_flow
from tests.support import write_files
from tests.support.designs import format_design_text

ROUTE_FILE = "src/main/resources/camel/order-intake.camel.yaml"
EXAMPLE = "{name: passes, given: {body: a}, expect: {out: {body: a}}}"
PROJECT = "name: shop\nproperties: {host: localhost, off: 'false'}\n"


def build_design(source="kafka:in", sink="kafka:out", *, examples=(EXAMPLE,), more="", project="", prose="Some prose."):
    flow = f"id: order-intake\ndescription: Pass it on\nfrom: '{source}'\nto:\n  out: '{sink}'\n{more}"
    flow += "examples:\n" + "".join(f"  - {example}\n" for example in examples)
    return parse_design(format_design_text(flow, project=PROJECT + project).replace("Some prose.", prose))


def build_route(source, *steps, route_id="order-intake"):
    """Return a route file that consumes from `source`. Each of `steps` is one line of YAML."""
    header = f"- route:\n    id: {route_id}\n    from:\n      uri: {json.dumps(source)}\n      steps:\n"
    return header + "".join(f"        - {step}\n" for step in steps)


def build_send(uri):
    return f"to: {json.dumps(uri)}"


def build_header(name, value):
    return f"setHeader: {{name: {json.dumps(name)}, simple: {json.dumps(value)}}}"


def review_route(root, design, route, *rules):
    """Return the findings of `rules` for the flow order-intake with the text `route`."""
    write_files(root, {ROUTE_FILE: route})
    return [
        finding for finding in review_flow(root, design, "order-intake", create_context(root)) if finding.rule in rules
    ]
