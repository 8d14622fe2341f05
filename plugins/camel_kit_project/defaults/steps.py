"""Defaults of steps and error handlers."""

import re
lazy from collections.abc import Iterator

from camel_kit_design.delivery import accepts_loss
from camel_kit_project.defaults.components.files import build_repository_beans
from camel_kit_project.defaults.examples import expects_duplicate_after_restart
from camel_kit_project.defaults.model import DefaultOption
from camel_kit_project.defaults.streaming import list_streaming_options
from camel_kit_project.route_builder import REDELIVERY_DEFAULTS
from camel_kit_project.state.sources import AGGREGATION_REPOSITORY_CLASS
from camel_kit_routes.placeholders import resolve_placeholders
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.nodes import RouteNode

_REDELIVERY_REASONS = {
    "retryAttemptedLogLevel": "each retry is logged",
    "allowRedeliveryWhileStopping": "retries end when the application stops",
}


def list_step_options(element: RouteNode, scope: FlowScope) -> Iterator[DefaultOption]:
    """Yield the defaults of `element`, whether or not it already has those options."""
    yield from list_streaming_options(element, scope)
    if element.name == "redeliveryPolicy":
        if resolve_placeholders(element.get_text("maximumRedeliveries"), scope.properties) not in {"", "0"}:
            for name, value in REDELIVERY_DEFAULTS.items():
                text = str(value).lower() if isinstance(value, bool) else str(value)
                yield DefaultOption(name, text, _REDELIVERY_REASONS[name])
    elif element.name == "deadLetterChannel" and not accepts_loss(scope.design, scope.flow):
        reason = "a message that the dead letter cannot take is not dropped"
        yield DefaultOption("deadLetterHandleNewException", "false", reason)
    elif element.name == "aggregate" and not accepts_loss(scope.design, scope.flow):
        is_local = is_in_memory(element, scope) or _get_batch_repository(element, scope)
        if is_local and element.get_text("completeAllOnStop") != "true":
            yield DefaultOption("forceCompletionOnStop", "true", "a stop sends the open batch")
    elif element.name == "idempotentConsumer":
        # In a transaction a database stores the key together with the rows, which `eager: false` would undo.
        is_transactional = "transacted" in scope.usage.eips and "Jdbc" in _get_repository_type(element, scope)
        if not (is_transactional or accepts_loss(scope.design, scope.flow)):
            yield DefaultOption("eager", "false", "a key is stored only after its message is delivered")


def get_repository_replacement(element: RouteNode, scope: FlowScope) -> DefaultOption | None:
    """Return a file repository for the step `element`, if it keeps state in memory and nothing depends on that."""
    if element.name == "aggregate":
        return _get_batch_repository(element, scope)
    if element.name != "idempotentConsumer":
        return None
    reference = _get_reference(element)
    is_generated = reference.startswith(f"{scope.flow.id}-processed-keys")
    if not is_generated and (not is_in_memory(element, scope) or _is_repository_required(reference, scope)):
        return None
    # Steps that share a bean share its replacement, and each inline `#class:` is a repository of its own.
    steps = [step for step in scope.usage.elements if step.name == element.name]
    is_shared = reference and not reference.startswith("#class:")
    index = next(
        i for i, step in enumerate(steps) if step is element or (is_shared and _get_reference(step) == reference)
    )
    name = reference if is_generated else f"{scope.flow.id}-processed-keys{f'-{index + 1}' if index else ''}"
    reason = "keys are remembered over a restart"
    return DefaultOption("idempotentRepository", name, reason, beans=build_repository_beans(name))


def _is_repository_required(reference: str, scope: FlowScope) -> bool:
    """Return whether the design depends on the in-memory idempotent repository `reference`, beyond naming it.

    It does if it configures the repository, shares it with other steps or flows, or expects a restart to clear it.
    """
    if not reference or (scope.flow.steps is None and not _get_designed_type(reference, scope)):
        return False
    if expects_duplicate_after_restart(scope):
        return True
    if reference.startswith("#class:"):
        return "(" in reference
    if not any(bean.get("name") == reference and bean.keys() == {"name", "type"} for bean in scope.design.beans):
        return True
    other_texts = [flow.section for flow in scope.design.flows.values() if flow.id != scope.flow.id]
    for element in scope.usage.elements:
        other_texts += (f"#{element.get_text(key)}" for key in ("ref", "uri", "expression"))
    # The prefix distinguishes a reference from the same word in prose.
    pattern = rf"""(?:[#`]|(?:bean|ref|Repository)["']?:\s*["']?){re.escape(reference)}(?![\w-])"""
    return any(re.search(pattern, text) for text in other_texts)


def _get_batch_repository(element: RouteNode, scope: FlowScope) -> DefaultOption | None:
    """Return a file repository for the `aggregate` step `element`, if its messages are acknowledged before it sends.

    A batch that ends with its input gets none: a restart reads that input again, and would count a stored part twice.
    A route can also ask for the repository by its name.
    """
    steps = [step for step in scope.usage.elements if step.name == element.name]
    index = next(i for i, step in enumerate(steps) if step is element)
    name = f"{scope.flow.id}-batches{f'-{index + 1}' if index else ''}"
    ends_with_input = element.get_text("completionFromBatchConsumer") == "true" or "CamelSplit" in scope.usage.text
    is_needed = not (
        ends_with_input or element.get_text("optimisticLocking") == "true" or accepts_loss(scope.design, scope.flow)
    )
    if _get_reference(element) != name and (_get_reference(element) or not is_needed):
        return None
    beans = build_repository_beans(name, AGGREGATION_REPOSITORY_CLASS, suffix="")
    return DefaultOption("aggregationRepository", name, "a batch survives a crash and a failed send", beans=beans)


def is_in_memory(element: RouteNode, scope: FlowScope) -> bool:
    """Return whether the `aggregate` or `idempotentConsumer` keeps its state in the JVM's memory only."""
    type_name = _get_repository_type(element, scope).rpartition(".")[2]
    return not _get_reference(element) or type_name.startswith(("Memory", "Caffeine"))


def _get_reference(element: RouteNode) -> str:
    reference = element.get_text("aggregationRepository") or element.get_text("idempotentRepository")
    return reference if reference.startswith("#class:") else reference.removeprefix("#").removeprefix("bean:")


def _get_repository_type(element: RouteNode, scope: FlowScope) -> str:
    """Return the repository's class, or "" if neither the route nor the design defines it."""
    reference = _get_reference(element)
    bean = scope.usage.beans.get(reference)
    inline = reference if reference.startswith("#class:") else ""
    return (inline or (bean.get_text("type") if bean else _get_designed_type(reference, scope))).partition("(")[0]


def _get_designed_type(name: str, scope: FlowScope) -> str:
    types = (str(bean.get("type")) for bean in scope.design.beans if bean.get("name") == name)
    return next(types, scope.properties.get(f"camel.beans.{name}", ""))
