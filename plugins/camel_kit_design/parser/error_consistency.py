"""Design errors in `onError` that show only against the flow's sinks and examples."""

from camel_kit_catalog.schemes import HTTP_CLIENT_SCHEMES, MAIL_SCHEMES
from camel_kit_design.error_policies import build_reply_failure, select_policy
from camel_kit_design.model import UNLIMITED_RETRIES
from camel_kit_design.steps import CATCHING_STEPS, iterate_keys
lazy from camel_kit_design.endpoints import get_declared_scheme
lazy from camel_kit_design.model import Design, Example, Flow
lazy from camel_kit_design.parser.node_reader import NodeReader
lazy from camel_kit_design.partial_delivery import is_partial_rejection

# An HTTP call or a mail sink may be behind these, in a route that the design does not hold.
_OPAQUE_SCHEMES = frozenset({"direct", "seda", "kamelet", "bean", ""})


def check_error_policies(reader: NodeReader, design: Design) -> None:
    """Report each `onError` of `design` that cannot apply, or with which an example would never end."""
    for flow in design.flows.values():
        reader.flow_id = flow.id
        if any(policy.statuses for policy in flow.on_error) and not _may_call(design, flow, HTTP_CLIENT_SCHEMES):
            message = "`status` in `onError` selects HTTP responses, and this flow calls no HTTP service"
            fix = "select the failure with `exception`, or with `smtpStatus` for a mail, or remove `status`"
            reader.add_finding(flow.line, message, fix)
        if any(policy.smtp_statuses for policy in flow.on_error) and not _may_call(design, flow, MAIL_SCHEMES):
            message = "`smtpStatus` in `onError` selects SMTP replies, and this flow sends no mail"
            reader.add_finding(flow.line, message, "select the failure with `exception` or `status`")
        if any(policy.retries == UNLIMITED_RETRIES for policy in flow.on_error):
            for example in flow.examples:
                _check_recovery(reader, design, flow, example)


def _may_call(design: Design, flow: Flow, called_schemes: frozenset[str]) -> bool:
    flows = design.get_reachable_flows(flow.id)
    schemes = {get_declared_scheme(design, uri) for reached in flows for uri in reached.sinks.values()}
    has_unknown_call = any(called not in design.flows for reached in flows for called in reached.calls)
    return has_unknown_call or not schemes.isdisjoint(called_schemes | _OPAQUE_SCHEMES)


def _check_recovery(reader: NodeReader, design: Design, flow: Flow, example: Example) -> None:
    """Report a sink whose last reply, which repeats, is a failure that `flow` retries without limit."""
    for name, replies in example.replies.items():
        if name not in flow.sinks or not replies or is_partial_rejection(design, flow.sinks[name], replies[-1]):
            continue
        failure = build_reply_failure(replies[-1], get_declared_scheme(design, flow.sinks[name]))
        policy = select_policy(flow.on_error, failure) if failure else None
        if failure is None or policy is None or policy.retries != UNLIMITED_RETRIES:
            continue
        if any(policy.dead_letter == name for policy in flow.on_error):
            continue  # the failure of a dead letter is not retried
        may_be_caught = flow.steps is None or not CATCHING_STEPS.isdisjoint(iterate_keys(flow.steps))
        may_be_ignored = "throwexceptiononfailure=false" in flow.sinks[name].lower()
        call_count = sum(message.times for message in example.expect.get(name, ()))
        is_retried = not failure.is_rejection and call_count > len(replies)
        if not may_be_ignored and (example.error or policy.selects_by_status or is_retried or not may_be_caught):
            message = f"the last reply of `{name}` fails and repeats, so `retries: unlimited` would never end"
            reader.add_finding(example.line, message, f"end the replies of `{name}` with a success, such as `{{}}`")
