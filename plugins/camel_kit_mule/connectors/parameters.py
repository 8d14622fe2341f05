"""Finds the request parameters that a flow reads. In Camel, all three kinds are headers."""

import re
lazy from collections.abc import Iterator

from camel_kit_core.api import Refusal, read_text
from camel_kit_mule.source.model import INCLUSION_PATTERN
from camel_kit_mule.source.reader import find_resource
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan
lazy from camel_kit_mule.source.model import Application, Element

PARAMETER_KINDS = ("headers", "queryParams", "uriParams")
_SELECTOR = re.compile(
    r"""attributes\.['"]?(headers|queryParams|uriParams)['"]?(?:\.\*?(\w+)|(?:\.|\[\s*)(?:'([^']+)'|"([^"]+)"))"""
)


def iterate_texts(application: Application, root: Element) -> Iterator[str]:
    """Yield the text and the attribute values of each element in `root`, and the resources that they load."""
    for element in root.walk():
        texts = [element.text, *(text for name, text in element.attributes.items() if not name.startswith("doc:"))]
        yield from texts
        names = [element.attributes.get("resource"), element.attributes.get("location")]
        names += (name for text in texts if "${" in text for name in INCLUSION_PATTERN.findall(text))
        for name in filter(None, names):
            if path := find_resource(application.root, name):
                try:
                    yield read_text(path)
                except Refusal, OSError:  # a binary or unreadable resource has no script
                    continue


def list_parameters(plan: MigrationPlan, flow: FlowPlan) -> dict[str, set[str]]:
    """Return the `PARAMETER_KINDS` as which `flow` and the flows that it calls read each parameter, by name."""
    parameters: dict[str, set[str]] = {}
    for reached in plan.list_reachable_flows([flow.id]):
        for root in filter(None, (reached.element, reached.error_handler)):
            for text in iterate_texts(plan.application, root):
                for kind, *names in _SELECTOR.findall(text):
                    parameters.setdefault("".join(names), set()).add(kind)
    return parameters
