"""One-flow designs for the tests of the defaults."""

import json

from camel_kit_catalog.catalog import open_catalog
from camel_kit_core.bootstrap import create_context
from camel_kit_design.loader import parse_design
from camel_kit_project.defaults.project import ProjectDefaults
from camel_kit_project.target import resolve_project_target

FLOW_ID = "order-relay"


def format_flow(source="direct:start", sink="log:out", **keys):
    """Return a flow's section. `keys` add to the flow's block or replace its entries."""
    example = {"name": "one", "given": {"body": "a"}, "expect": {"out": {"body": "a"}}}
    flow = {"id": FLOW_ID, "description": "Relay orders", "from": source, "to": {"out": sink}, "examples": [example]}
    flow |= keys
    return f"## Flow: {flow['id']}\n```yaml flow\n{json.dumps(flow, indent=1)}\n```\n"


def format_design(*flows, **project):
    """Return a design with the sections `flows`. `project` adds to the project block."""
    return f"# Shop\n```yaml project\n{json.dumps({'name': 'shop'} | project, indent=1)}\n```\n{''.join(flows)}"


def open_defaults(root, text, **options):
    design = parse_design(text)
    return ProjectDefaults(
        root, design, open_catalog(resolve_project_target(root, design), create_context(root)), **options
    )


def format_route(source, *steps):
    """Return a route as a worker would write it; each of `steps` is one line of YAML."""
    lines = "".join(f"        - {step}\n" for step in steps)
    header = f"- route:\n    id: {FLOW_ID}\n    description: Relay orders\n"
    return f"{header}    from:\n      uri: {json.dumps(source)}\n      steps:\n{lines}"
