"""Decides for each Mule element whether it is migrated automatically."""

import re
from enum import StrEnum
lazy from collections.abc import Mapping

from attrs import evolve, frozen

from camel_kit_mule.assessment import known_elements
from camel_kit_mule.connectors.registry import COUNTERPARTS, SCOPES, find_unsupported_reason
from camel_kit_mule.dataweave.scripts import list_scripts
from camel_kit_mule.source.model import FLOW_ELEMENTS
lazy from camel_kit_mule.plan import MigrationPlan
lazy from camel_kit_mule.source.model import Application, Element

_JAVA_REFERENCE = re.compile(r"\bjava!\w")
_DATAWEAVE_1_HEADER = re.compile(r"\s*%dw\s+1")


class Status(StrEnum):
    SUPPORTED = "supported"
    NEEDS_DECISION = "needs-decision"  # Camel can do it, but the migration leaves it out or differs from Mule
    UNSUPPORTED = "unsupported"  # no counterpart is known


@frozen
class Classification:
    status: Status
    counterpart: str
    reason: str
    is_omitted: bool = False  # the migration has nothing in its place, even if its flow is migrated
    is_inherited: bool = False  # `status` and `reason` are those of an ancestor


_MIGRATED_COUNTERPARTS = frozendict(
    {
        **COUNTERPARTS,
        **known_elements.GLOBAL_COUNTERPARTS,
        **{name: COUNTERPARTS[step] for name, step in known_elements.STEP_BY_CONFIGURATION.items()},
    }
)
_CONVERTIBLE_NAMES = frozenset(_MIGRATED_COUNTERPARTS).difference(known_elements.MANUAL_COUNTERPARTS)
_MIGRATED_REASON = "can be migrated automatically"
_DOMAIN_REASON = "a domain is not migrated; copy its configurations into each application that uses them"
_METADATA = Classification(Status.SUPPORTED, "", "has no effect at run time")


def is_metadata(element: Element) -> bool:
    """Return whether `element` has no effect at run time, as a description has."""
    return element.name in known_elements.METADATA_NAMES or element.prefix in known_elements.METADATA_PREFIXES


def is_scope(element: Element) -> bool:
    """Return whether the children of `element` are steps, rather than its settings."""
    return element.name in FLOW_ELEMENTS or element.name in SCOPES


def is_part(element: Element) -> bool:
    """Return whether `element` only configures its parent, as `ee:message` does."""
    parent = element.parent
    if parent is None or parent.parent is None or is_scope(parent):
        # Outside a `choice`, `when` is the condition of an error handler.
        return element.name == "when" and parent is not None and parent.name.startswith("on-error")
    return element.name in known_elements.PART_NAMES


def find_counterpart(element: Element) -> str:
    """Return what replaces `element` in Camel, or "" if nothing is known to."""
    return (
        known_elements.MANUAL_COUNTERPARTS.get(element.name)
        or _MIGRATED_COUNTERPARTS.get(element.name)
        or known_elements.COMPONENT_BY_PREFIX.get(element.prefix)
        or known_elements.PATTERN_BY_PREFIX.get(element.prefix, "")
    )


def classify_elements(plan: MigrationPlan) -> dict[str, Classification]:
    """Return the classification of each element of the application of `plan`, by id, in document order.

    A supported element of a flow that is not migrated stays supported; the flow itself does not.
    """
    application, reasons = plan.application, _collect_reasons(plan)
    omitted_ids = {*plan.exclusion_causes, *(item.element_id for item in application.problems if item.is_blocking)}
    classifications: dict[str, Classification] = {}
    for document in application.documents:
        for element in document.walk():
            result = _classify_below(element, classifications[element.parent.id] if element.parent else None)
            reason = reasons.get(element.id) or _find_script_problem(application, element)
            if reason and result.status is not Status.UNSUPPORTED:
                is_omitted = result.is_omitted or element.id in omitted_ids
                result = Classification(Status.NEEDS_DECISION, result.counterpart, reason, is_omitted)
            classifications[element.id] = result
    for name, reason in plan.excluded_flows.items():
        flow = application.flows[name]
        is_unsupported = any(classifications[element.id].status is Status.UNSUPPORTED for element in flow.walk())
        for element in flow.walk():
            if (result := classifications[element.id]).status is Status.SUPPORTED and not is_metadata(element):
                classifications[element.id] = evolve(result, reason=f"{_MIGRATED_REASON}, but its flow is left out")
        status = Status.UNSUPPORTED if is_unsupported else Status.NEEDS_DECISION
        classifications[flow.id] = Classification(status, classifications[flow.id].counterpart, reason, is_omitted=True)
    for document in application.inactive_documents:
        for element in document.walk():
            classifications[element.id] = _classify_inactive(element, document)
    return classifications


def _classify_below(element: Element, parent: Classification | None) -> Classification:
    """Return the classification of `element`, whose parent has the classification `parent`."""
    if is_metadata(element):
        return _METADATA
    counterpart, is_known = find_counterpart(element), is_part(element) or element.name in _CONVERTIBLE_NAMES
    if parent and element.parent:
        is_within_omission = parent.is_omitted and not is_scope(element.parent)
        if is_within_omission and (is_known or element.prefix == element.parent.prefix):
            return evolve(parent, counterpart=counterpart or parent.counterpart, is_inherited=True)
        if is_part(element):
            return Classification(Status.SUPPORTED, parent.counterpart, _MIGRATED_REASON, is_inherited=True)
    if is_known:
        if element.parent and element.parent.parent and (reason := find_unsupported_reason(element)):
            return Classification(Status.NEEDS_DECISION, counterpart, reason, is_omitted=True)
        return Classification(Status.SUPPORTED, counterpart, _MIGRATED_REASON)
    if element.name.endswith(known_elements.MULE_3_SUFFIXES):
        return Classification(Status.UNSUPPORTED, "", "is an element of Mule 3, not of Mule 4", is_omitted=True)
    if counterpart:
        reason = _DOMAIN_REASON if element.prefix == "domain" else "is not migrated automatically"
        return Classification(Status.NEEDS_DECISION, counterpart, reason, is_omitted=True)
    return Classification(Status.UNSUPPORTED, "", "has no known counterpart in Camel", is_omitted=True)


def _classify_inactive(element: Element, document: Element) -> Classification:
    if document.prefix in known_elements.METADATA_PREFIXES:
        return _METADATA
    reason = "Mule does not load this file as a configuration, so it is not migrated"
    return Classification(
        Status.NEEDS_DECISION, find_counterpart(element), reason, is_omitted=True, is_inherited=element is not document
    )


def _collect_reasons(plan: MigrationPlan) -> Mapping[str, str]:
    """Return why `plan` does not carry over an element exactly, by the element's id."""
    reasons: dict[str, dict[str, None]] = {}
    for element_id, reason in (
        *((problem.element_id, problem.message) for problem in plan.application.problems),
        *plan.exclusion_causes.items(),
        *((deviation.element.id, deviation.reason) for deviation in plan.deviations if deviation.element),
    ):
        reasons.setdefault(element_id, {})[reason] = None
    return {element_id: "; ".join(texts) for element_id, texts in reasons.items()}


def _find_script_problem(application: Application, element: Element) -> str:
    """Return why a script of `element` needs a decision, or ""."""
    for script in list_scripts(application, element, is_recursive=False):
        if script.problem:
            return script.problem
        if _JAVA_REFERENCE.search(script.text):
            return "its script calls Java code, which is not copied and which the DataWeave engine cannot run"
        if _DATAWEAVE_1_HEADER.match(script.text):
            return "its script is DataWeave 1.0, which the DataWeave engine cannot run"
    return ""
