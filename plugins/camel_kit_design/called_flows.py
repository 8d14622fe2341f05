"""The called flows that an example stubs in `replies` or checks in `expect`."""

from attrs import evolve

from camel_kit_catalog.schemes import CORE_INTERNAL_SCHEMES
from camel_kit_design.endpoints import get_effective_scheme, resolve_address
lazy from camel_kit_design.model import Design, Example, Flow


def list_named_flow_ids(design: Design, flow: Flow, example: Example) -> list[str]:
    """Return the ids of the called flows in the `replies` or the `expect` of `example`, an example of `flow`."""
    names = dict.fromkeys([*example.replies, *example.expect])
    if names.keys() <= flow.sinks.keys():
        return []
    called_ids = design.get_called_flow_ids(flow.id)
    return [name for name in names if name in called_ids]


def find_interception_error(design: Design, caller: Flow, called: Flow) -> str:
    """Return why a test of `caller` cannot intercept the calls to `called` by that flow's id, or "" if it can."""
    address = resolve_address(design, called.source)
    for flow in design.get_reachable_flows(caller.id):
        for name, uri in flow.sinks.items():
            if resolve_address(design, uri) == address:
                return f"its source is the sink `{name}`"
    is_internal = get_effective_scheme(called.source, design) in CORE_INTERNAL_SCHEMES
    return "" if is_internal else "its source is neither `direct` nor `seda`"


def remove_call_expectations(design: Design, flow: Flow) -> Flow:
    """Return `flow` with only sinks in the `expect` of its examples. Their stubs remain."""
    called_ids = design.get_called_flow_ids(flow.id)
    examples = (
        evolve(example, expect={name: messages for name, messages in example.expect.items() if name not in called_ids})
        for example in flow.examples
    )
    return evolve(flow, examples=tuple(examples)) if called_ids else flow


def find_handling_caller(design: Design, flow: Flow) -> Flow | None:
    """Return a flow that has `onError` and calls `flow`, directly or indirectly."""
    callers = (other for other in design.flows.values() if other.on_error and other.calls and other.id != flow.id)
    return next(
        (other for other in callers if any(called.id == flow.id for called in design.get_reachable_flows(other.id))),
        None,
    )
