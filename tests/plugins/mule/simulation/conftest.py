import shutil
from typing import NamedTuple

import pytest
from attrs import evolve

from camel_kit_design.parser.examples import read_example
from camel_kit_design.parser.node_reader import NodeReader
from camel_kit_design.parser.nodes import parse_nodes
from camel_kit_design.revision.example_reader import reparse_example
from camel_kit_design.revision.example_writer import format_example
from camel_kit_mule.connectors.planner import build_plan
from camel_kit_mule.dataweave.engine import open_engine
from camel_kit_mule.simulation.oracle import compute_expectation
from camel_kit_syntax.yaml_tree import convert_to_data, parse_yaml
from tests.support.mule import write_application

CONFIGURATIONS = """
<http:listener-config name="server"><http:listener-connection host="localhost" port="8081"/></http:listener-config>
<http:request-config name="client"><http:request-connection host="localhost" port="8082"/></http:request-config>
"""


class Result(NamedTuple):
    example: dict  # as the design has it
    proven: set  # the `doc:name` of each proven element that has one
    expectation: object
    plan: object

    @property
    def reply(self):
        return self.example["expect"]["reply"]


@pytest.fixture(scope="session")
def shared_engine(tmp_path_factory):
    root = tmp_path_factory.mktemp("application")
    with open_engine(write_application(root, "")) as engine:
        yield root, engine


@pytest.fixture
def simulate(shared_engine):
    """Return a function that simulates the flow `main`, which has `steps`, for the YAML `inputs` of an example."""
    root, engine = shared_engine

    def simulate_flow(steps, inputs="given: {}", *, others="", files=frozendict()):
        shutil.rmtree(root / "src")
        application = write_application(root, f'<flow name="main">{steps}</flow>{others}{CONFIGURATIONS}', files=files)
        plan = build_plan(application)
        assert not plan.excluded_flows
        expectation = compute_expectation(plan, engine, parse_example(inputs))
        (example,) = convert_to_data(parse_yaml(format_example(reparse_example(expectation.example, "main"))))
        elements = (element for element in application.documents[0].walk() if element.id in expectation.element_ids)
        proven = {element.attributes["doc:name"] for element in elements if "doc:name" in element.attributes}
        return Result(example, proven, expectation, plan)

    return simulate_flow


def parse_example(inputs):
    reader = NodeReader("design.md")
    reader.flow_id = "main"
    example = read_example(reader, parse_nodes(f"{{name: a, record: true, {inputs}}}", 1, reader.add_finding), set())
    assert not reader.findings
    return evolve(example, record=False)
