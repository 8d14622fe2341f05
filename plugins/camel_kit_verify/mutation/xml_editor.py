"""Applies an edit to an XML route file."""

import re
from html import escape

from camel_kit_verify.mutation.edits import ReplaceStep, RouteEdit, SetAttribute
lazy from camel_kit_routes.model import RouteFile

_ATTRIBUTE = re.compile(r"""\s+([^\s=<>]+)\s*=\s*("[^"]*"|'[^']*')""")
_START_TAG = re.compile(rf"<(?P<prefix>[^\s/>:]+:)?[^\s/>]+(?:{_ATTRIBUTE.pattern})*+\s*/?>")


def edit_xml(route_file: RouteFile, edit: RouteEdit) -> str | None:
    """Return the content of `route_file` with `edit`."""
    text, span = route_file.text, edit.node.span
    if span is None or not isinstance(edit, SetAttribute | ReplaceStep) or not (tag := _START_TAG.match(text, *span)):
        return None
    value = escape(edit.text).encode("ascii", "xmlcharrefreplace").decode()
    attributes = list(_ATTRIBUTE.finditer(text, *tag.span()))
    if isinstance(edit, ReplaceStep):
        namespaces = "".join(match[0] for match in attributes if match[1].startswith("xmlns"))
        step = f'<{tag["prefix"] or ""}{edit.name}{namespaces} {edit.key}="{value}"/>'
        return text[: span.start] + step + text[span.end :]
    if attribute := next((match for match in attributes if match[1] == edit.key), None):
        return f'{text[: attribute.start(2)]}"{value}"{text[attribute.end(2) :]}'
    if edit.key != "expression":
        return None
    return text[: tag.end()] + value + text[text.rindex("</", *span) :]
