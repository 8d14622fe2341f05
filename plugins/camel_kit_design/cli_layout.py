"""The layout of a directory that the Camel CLI runs, in which a design's files lie side by side."""

from attrs import evolve

from camel_kit_design.model import CLI_LAYOUT, RESOURCES_DIRECTORY, Design
from camel_kit_design.sections import split_document
lazy from camel_kit_syntax.yaml_editor import YamlEditor
lazy from camel_kit_syntax.yaml_tree import YamlMapping, parse_yaml_documents


def apply_cli_layout(design: Design) -> Design:
    """Return `design` with the route files and the `files` of its flows directly in the project's directory."""
    flows = {
        flow.id: evolve(flow, has_cli_layout=True, files=tuple(map(convert_to_cli_path, flow.files)))
        for flow in design.flows.values()
    }
    return evolve(design, has_cli_layout=True, flows=flows)


def convert_to_cli_path(path: str) -> str:
    """Return where the file with `path` in Maven's layout goes. The CLI needs no directories for a Java package."""
    return path.rpartition("/")[2] if path.endswith(".java") else path.removeprefix(f"{RESOURCES_DIRECTORY}/")


def add_layout_key(text: str) -> str:
    """Return the valid design `text` with `layout: camel-cli` in its project block."""
    block = next(section.block for section in split_document(text).sections if section.block.kind == "project")
    (node,) = parse_yaml_documents(block.text)
    assert isinstance(node, YamlMapping)
    editor = YamlEditor(block.text, node)
    editor.set_entries(node, {"layout": CLI_LAYOUT})
    return text.replace(block.text, editor.apply_edits(), 1)
