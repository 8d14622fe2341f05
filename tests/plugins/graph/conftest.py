import json

import pytest

from camel_kit_core.api import create_context
from camel_kit_graph.builder import build_graph
from camel_kit_graph.output.json import format_json
from tests.support import write_files
from tests.support.graph_projects import format_pom


@pytest.fixture
def create_graph(tmp_path):
    """Return a function that writes `files` beside a POM, and builds the graph of `path`. None omits a file."""

    def write_and_build(files, path="."):
        files = {"pom.xml": format_pom("shop")} | files
        write_files(tmp_path, {name: text for name, text in files.items() if text is not None})
        return build_graph(tmp_path / path, create_context(tmp_path))

    return write_and_build


@pytest.fixture
def create_document(create_graph):
    """Like `create_graph`, but the function returns the JSON document."""
    return lambda *arguments: json.loads(format_json(create_graph(*arguments), None))
