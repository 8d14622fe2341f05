"""Which elements an example proves."""

lazy from collections.abc import Iterable

from camel_kit_mule.connectors.registry import SCOPES, VALIDATION_ERRORS
from camel_kit_mule.source.model import FLOW_ELEMENTS
lazy from camel_kit_mule.source.model import Element

_SCOPES = SCOPES.keys() - VALIDATION_ERRORS.keys() | FLOW_ELEMENTS
# An element that is not proven merely because its parent or its child is.
_SELF_PROVING_ELEMENTS = frozenset(
    {"until-successful", "ee:cache", "error-mapping", "http:response", "http:error-response"}
)


def list_proven_ids(elements: Iterable[Element]) -> frozenset[str]:
    """Return the ids of `elements`, of their parameters, and of the scopes and flows around them."""
    ids = set()
    for element in elements:
        ids.add(element.id)
        parameters = [] if element.name in _SCOPES or element.name == "ee:transform" else list(element.children)
        for parameter in parameters:
            if parameter.name not in _SELF_PROVING_ELEMENTS:
                ids.add(parameter.id)
                parameters += parameter.children
        ancestor = element.parent
        while ancestor and ancestor.parent:
            if ancestor.name not in _SELF_PROVING_ELEMENTS:
                ids.add(ancestor.id)
            ancestor = ancestor.parent
    return frozenset(ids)
