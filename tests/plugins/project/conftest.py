import shutil

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_design.loader import parse_design
from camel_kit_project.generator import generate_project
from camel_kit_project.route_builder import format_designed_route
from tests.support import write_files


@pytest.fixture
def build(tmp_path):
    """A function that generates a design's project and its designed routes, and returns the generated paths."""
    if not shutil.which("mvn"):
        pytest.skip("the catalog is fetched with Maven, which is not installed")

    def build(text, root=tmp_path, **options):
        design = parse_design(text)
        write_files(
            root, {flow.route_file: format_designed_route(design, flow) for flow in design.flows.values() if flow.steps}
        )
        return generate_project(root, design, create_context(root), **options)

    return build
