"""The delivery guarantee that applies to a flow."""

from camel_kit_design.endpoints import get_effective_scheme
lazy from camel_kit_catalog.schemes import CONFIGURABLE_DURABLE_SCHEMES
lazy from camel_kit_design.model import Delivery, Design, Flow


def get_delivery(design: Design, flow: Flow) -> Delivery | None:
    """Return the flow's stated guarantee, else the default of a durable source, else None."""
    is_durable = get_effective_scheme(flow.source, design) in CONFIGURABLE_DURABLE_SCHEMES
    return flow.delivery or ("at-least-once" if is_durable else None)


def accepts_loss(design: Design, flow: Flow) -> bool:
    """Return whether `flow` is at-most-once. A called flow with no guarantee is, if all of its callers are."""
    pending, visited, is_accepted = [flow], {flow.id}, False
    for current in pending:
        if delivery := get_delivery(design, current):
            if delivery != "at-most-once":
                return False
            is_accepted = True
            continue
        callers = [other for other in design.flows.values() if current.id in other.calls]
        if not callers:
            return False
        pending += [caller for caller in callers if caller.id not in visited]
        visited.update(caller.id for caller in callers)
    return is_accepted
