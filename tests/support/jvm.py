"""Generated projects for the tests and the benchmark of `verify`."""

import shutil

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_core.settings import build_option_layer
from camel_kit_design.loader import parse_design
from camel_kit_design.model import DESIGN_FILE, ROUTES_DIRECTORY
from camel_kit_project.generator import generate_project
from camel_kit_project.route_builder import format_designed_route
from tests.support import write_files

NEEDS_MAVEN = [pytest.mark.jvm, pytest.mark.skipif(not shutil.which("mvn"), reason="needs Maven")]

PROJECT = """# Parcels

```yaml project
name: parcels
properties:
  camel.component.kafka.brokers: localhost:9092
  camel.component.kafka.group-id: parcels
  camel.component.kafka.auto-offset-reset: earliest
  camel.component.kafka.break-on-first-error: true
  label: heavy
```
"""
FLOW = """
```yaml flow
id: parcel-sortNAME
description: Send a parcel to the topic for its weight
from: kafka:parcelsNAME
to:
  heavyNAME: kafka:heavyNAME
  lightNAME: kafka:lightNAME
steps:
  - choice:
      when:
        - expression: {simple: {expression: "${header.weight} >= 30"}}
          steps:
            - setHeader: {name: label, expression: {constant: {expression: "{{label}}"}}}
            - to: {uri: "kafka:heavyNAME"}
      otherwise:
        steps:
          - to: {uri: "kafka:lightNAME"}
examples:
  - name: heavy
    given: {body: anvil, headers: {weight: 90}}
    expect: {heavyNAME: [{body: anvil, headers: {label: heavy}}]}
  - name: on the limit
    given: {body: crate, headers: {weight: 30}}
    expect: {heavyNAME: [{body: crate}]}
  - name: light
    given: {body: letter, headers: {weight: 1}}
    expect: {lightNAME: [{body: letter}]}
```
"""


def build_sample_design(flows=1):
    """Return the text of a design with `flows` flows, named `parcel-sort1`, `parcel-sort2` and so on."""
    return PROJECT + "".join(FLOW.replace("NAME", str(number)) for number in range(1, flows + 1))


def get_route_path(number=1):
    return f"{ROUTES_DIRECTORY}/parcel-sort{number}.camel.yaml"


def create_quiet_context(root, *settings, progress=lambda line: None):
    context = create_context(root)
    return context._replace(settings=context.settings.merge_layer(build_option_layer([], settings)), progress=progress)


def write_generated_project(root, text, files=None):
    """Write the project of the design `text` and the additional `files` to `root`, and return the parsed design."""
    design = parse_design(text)
    routes = {flow.route_file: format_designed_route(design, flow) for flow in design.flows.values() if flow.steps}
    write_files(root, {DESIGN_FILE: text, **routes, **(files or {})})
    generate_project(root, design, create_quiet_context(root))
    return design


def replace_in_file(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
