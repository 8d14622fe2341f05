"""The Mule source of one flow as Markdown, which is all that its workers see of the application."""

import re
lazy from collections.abc import Iterator, Sequence

from camel_kit_core.api import Refusal, format_code_block, read_text
from camel_kit_mule.source.literal_secrets import mask_literal_secrets
from camel_kit_mule.source.model import INCLUSION_PATTERN
from camel_kit_mule.source.reader import find_resource
from camel_kit_mule.source.secrets import mask_values
from camel_kit_stages.markdown import escape_inline_text
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan
lazy from camel_kit_mule.source.model import Application, Element

# What Anypoint Studio adds to an element, and namespace declarations. Neither affects behaviour.
_STUDIO_ATTRIBUTE = re.compile(r"""\s+(?:doc:id|xmlns:[\w.-]+|xsi:schemaLocation)\s*=\s*(?:"[^"]*"|'[^']*')""")
_RESOURCE_ATTRIBUTES = ("resource", "location")
_MODULE_NAME = re.compile(r"(?<![\w:])(?:\w+::)+\w+|(?<=from )\w+|(?<=import )\w+")
_MAX_RESOURCE_CHARACTERS = 50_000


def format_flow_source(plan: MigrationPlan, flow: FlowPlan) -> str:
    """Return the XML of `flow`, its global error handler, and the scripts and templates that they load.

    A secret that its name or its form identifies becomes a reference to the environment. Any other is masked.
    """
    application = plan.application
    elements = [flow.element]
    if flow.error_handler and flow.error_handler.find_flow() is None:
        elements.append(flow.error_handler)
    blocks = [
        f"Its Mule source, from {escape_inline_text(flow.element.file)}:",
        *(_format_masked_block(plan, _format_element(application, element), "xml") for element in elements),
    ]
    for name, text in _read_resources(application, elements):
        blocks += [f"{escape_inline_text(name)}:", _format_masked_block(plan, text, "")]
    return "\n\n".join(blocks)


def _format_masked_block(plan: MigrationPlan, text: str, language: str) -> str:
    return format_code_block(mask_values(mask_literal_secrets(text), plan.secret_values), language)


def _format_element(application: Application, element: Element) -> str:
    """Return the XML of `element` with no blank lines, and without the indentation that its tags share."""
    text = application.get_source(element).decode(errors="replace").replace("\r\n", "\n")
    end_tag = re.search(r"\n([ \t]*)</[^<>]+>$", text)
    line_start = re.compile(rf"\n(?:[ \t]*+\n)*+(?:{end_tag[1] if end_tag else ''})?")
    parts = re.split(r"(?s)(<!\[CDATA\[.*?\]\]>)", text)
    parts[::2] = (line_start.sub("\n", _STUDIO_ATTRIBUTE.sub("", part)) for part in parts[::2])
    return "".join(parts)


def _read_resources(application: Application, elements: Sequence[Element]) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each resource that `elements` load, and of each module that those import."""
    descendants = [descendant for element in elements for descendant in element.walk()]
    names = [name for item in descendants for key in _RESOURCE_ATTRIBUTES if (name := item.attributes.get(key))]
    for item in descendants:
        names += _list_references(" ".join([item.text, *item.attributes.values()]))
    names = list(dict.fromkeys(names))
    for name in names:
        if path := find_resource(application.root, name):
            try:
                text = read_text(path)
            except Refusal:  # a binary resource, which no worker can read
                continue
            names += (reference for reference in _list_references(text) if reference not in names)
            is_too_long = len(text) > _MAX_RESOURCE_CHARACTERS
            yield name, f"(over {_MAX_RESOURCE_CHARACTERS:,} characters; not shown)" if is_too_long else text


def _list_references(text: str) -> list[str]:
    """Return the paths of the files that `text` may include, and of the DataWeave modules that it may use."""
    names = INCLUSION_PATTERN.findall(text)
    for module_name in _MODULE_NAME.findall(text):
        segments = module_name.split("::")  # the last one may be a function
        names += (f"{'/'.join(path)}.dwl" for path in (segments, segments[:-1]) if path)
    return names
