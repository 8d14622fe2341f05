"""Builds a flow's route, with the error handling that its `onError` states."""

import json
from typing import Any, NamedTuple
lazy from collections.abc import Collection, Iterable, Mapping, Sequence

from camel_kit_design.catch_all import CATCH_ALL_CLASSES, build_exclusion_predicate, parse_excluded_classes
from camel_kit_design.error_policies import (
    CAMEL_EXCEPTION,
    DEFAULT_DELAY_MILLIS,
    HTTP_EXCEPTIONS,
    SEND_FAILED_EXCEPTION,
    SMTP_EXCEPTIONS,
    THROWABLE,
    get_max_delay_millis,
    is_catch_all,
    list_caught_classes,
    list_excluded_classes,
)
from camel_kit_design.model import UNLIMITED_RETRIES, ErrorPolicy
from camel_kit_design.partial_delivery import list_partial_delivery_sinks
from camel_kit_design.steps import iterate_keys
from camel_kit_syntax.yaml_writer import dump_yaml
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_routes.nodes import RouteNode

# Options of every `redeliveryPolicy` that retries. Camel's defaults log a retry at DEBUG and delay the shutdown.
REDELIVERY_DEFAULTS: Mapping[str, str | bool] = {
    "retryAttemptedLogLevel": "WARN",
    "allowRedeliveryWhileStopping": False,
}
# The steps inside these run on copies of the message, each with an "original message" of its own.
FAN_OUT_STEPS = frozenset({"split", "multicast", "recipientList", "enrich", "wireTap"})
_CONCURRENCY_KEYS = frozenset({"parallelProcessing", "executorService", "wireTap", "threads"})
_ROLLBACK_STEP = {"rollback": {"markRollbackOnlyLast": True}}  # a handled failure would commit
_REMOVE_ALL_HEADERS_STEP = {"removeHeaders": {"pattern": "*"}}  # restoring a claim check only adds headers
_STORE = "CamelClaimCheckRepository"
_SENT = "already sent to the dead letter"
_NO_TEMPORARY_REJECTION = "${exception.stacktrace} !regex '(?sm).*^(Caused by: )?[a-z.]+SMTP[A-Za-z]+Exception: 4.*'"
# After a partial delivery, JavaMail throws with the server's 2xx reply to the mail. Each rejection is a cause.
_PARTIAL_DELIVERY_PREDICATE = (
    "${exception.stacktrace} regex '(?sm).*^(Caused by: )?[a-z.]+SMTPSendFailedException: 2.*'"
    f" && {_NO_TEMPORARY_REJECTION}"
)
# JavaMail lists a recipient with status 552 as valid and unsent.
_PARTIAL_DELIVERY_LOG = (
    "The mail was not sent to the recipients that the server rejected:"
    " invalid [${join(',','',${exception.invalidAddresses})}],"
    " over quota [${join(',','',${exception.validUnsentAddresses})}]"
)


class _ClaimCheck(NamedTuple):
    """A copy of the message as it entered a flow, stored with Camel's Claim Check."""

    key: str
    is_private: bool  # parts that enter at the same time would share their caller's store, which is not thread-safe
    is_used_once: bool  # several parts may fail, and only the first failure sends the message to the dead letter

    def build_save_steps(self) -> list[Any]:
        if not self.is_private:
            return [self._build_step("Set")]
        detach_store_steps = [_build_set_property_step("callerClaims", _STORE), {"removeProperty": {"name": _STORE}}]
        return [
            *detach_store_steps,
            self._build_step("Set"),
            _build_set_property_step(self._private_store_property, _STORE),
            _build_set_property_step(_STORE, "callerClaims"),
        ]

    def build_restore_steps(self, send_step: Any) -> list[Any]:
        """Return the steps that restore the saved message and then run `send_step`."""
        steps = [_build_set_property_step(_STORE, self._private_store_property)] if self.is_private else []
        steps.append(_REMOVE_ALL_HEADERS_STEP)
        if not self.is_used_once:
            return [*steps, self._build_step("Get"), send_step]
        mark_step = {"setBody": {"expression": {"constant": {"expression": _SENT}}}}
        filter_step = {
            "filter": {"expression": {"simple": {"expression": f"${{body}} != '{_SENT}'"}}, "steps": [send_step]}
        }
        return [*steps, mark_step, self._build_step("GetAndRemove"), filter_step]

    @property
    def _private_store_property(self) -> str:
        return f"{self.key.replace('.', '-')}-claims"

    def _build_step(self, operation: str) -> dict[str, Any]:
        return {"claimCheck": {"operation": operation, "key": self.key}}


def format_designed_route(design: Design, flow: Flow) -> str:
    """Return the route file of `flow`, which has `steps`."""
    return dump_yaml(build_route_definitions(design, flow, list(flow.steps or ())))


def format_route_skeleton(design: Design, flow: Flow) -> str:
    """Return the part of the route file of `flow` that `design` determines. A worker appends the flow's steps."""
    return dump_yaml(build_route_definitions(design, flow, []))


def is_handler_safeguard(node: RouteNode) -> bool:
    """Return whether `node` is a step or predicate that this module adds to an `onException`, and no example tests."""
    if _is_partial_delivery_handler(node.get_root()):
        return True
    if parse_excluded_classes(node.get_text("expression")):
        return node.get_root().name == "onException"
    steps: dict[str, Mapping[str, object]] = {**_ROLLBACK_STEP, **_REMOVE_ALL_HEADERS_STEP}
    return (
        node.name in steps
        and node.get_root().name == "onException"
        and all(node.get_text(key).lower() == str(value).lower() for key, value in steps[node.name].items())
    )


def _is_partial_delivery_handler(node: RouteNode) -> bool:
    """Return whether `node` is the `onException` for a partial delivery, with no step other than `log`."""
    if node.name != "onException":
        return False
    descendants = list(node.iter_descendants())
    has_predicate = any(each.get_text("expression") == _PARTIAL_DELIVERY_PREDICATE for each in descendants)
    return has_predicate and all(each.name == "log" for each in descendants if each.is_step)


def list_skeleton_advice(design: Design, flow: Flow, step_names: Collection[str]) -> list[str]:
    """Return the changes that the skeleton's error handling needs if a worker adds steps with `step_names`."""
    if not _has_dead_letter(flow):
        return []
    advice = []
    if "transacted" in step_names:
        advice.append(f"With `transacted`, end the dead letter's steps with `{json.dumps(_ROLLBACK_STEP)}`.")
    if {*FAN_OUT_STEPS, "aggregate"}.isdisjoint(step_names):
        return advice
    if flow.source.startswith("direct:"):
        return [*advice, "Start an `aggregate`'s steps with the route's first steps again, to keep a failed batch."]
    return [*advice, f"With {', '.join(sorted(FAN_OUT_STEPS))}: {describe_claim_check(design, flow)}."]


def describe_claim_check(design: Design, flow: Flow) -> str:
    """Return the instruction that replaces `useOriginalMessage` with a claim check in the route of `flow`."""
    claim_check = _build_claim_check(design, flow, is_used_once=True)
    send = {"to": {"uri": "DEAD_LETTER_URI"}}
    return (
        f"in place of `useOriginalMessage`, start the route's steps, and an `aggregate`'s, with "
        f"`{json.dumps(claim_check.build_save_steps())}`, "
        f"and make the handler's steps `{json.dumps(claim_check.build_restore_steps(send))}`"
    )


def build_route_definitions(design: Design, flow: Flow, steps: list[Any]) -> list[dict[str, Any]]:
    """Return the error handlers of `flow` and its route with `steps`, as data in Camel's YAML DSL."""
    is_called = flow.source.startswith("direct:")
    has_fan_out = not FAN_OUT_STEPS.isdisjoint(iterate_keys(steps))
    claim_check = None
    # Camel's `useOriginalMessage` would give the caller's message, or a part, so these flows keep their own copy.
    if (is_called or has_fan_out) and _has_dead_letter(flow):
        claim_check = _build_claim_check(design, flow, is_used_once=has_fan_out or not steps)
        steps = [*claim_check.build_save_steps(), *_save_aggregated_batches(steps, claim_check)]
    route: dict[str, Any] = {"id": flow.id, "description": flow.description}
    is_partial = bool(list_partial_delivery_sinks(design, flow))
    if is_called and not flow.on_error and not is_partial:
        route["errorHandler"] = {"noErrorHandler": {}}  # or its failures would bypass the caller's handler
    route["from"] = {"uri": flow.source, "steps": steps}
    is_transacted = "transacted" in iterate_keys(steps)
    handlers = [
        selector | _build_action(flow, policy, claim_check, is_transacted=is_transacted)
        for selector, policy in _list_selectors(flow, is_partial=is_partial)
    ]
    if is_partial:
        handlers.insert(0, _build_partial_delivery_handler(flow))
    return [*({"onException": handler} for handler in handlers), {"route": route}]


def build_status_predicate(flow: Flow, policy: ErrorPolicy) -> str:
    """Return a Simple predicate for the `statuses` of `policy`, less the codes that other entries of `flow` name.

    It reads the exception's message: `${exception.statusCode}` throws once a split has wrapped the exception,
    and vertx-http sets no response code header on a failure.
    """
    others = (status for other in flow.on_error if other is not policy for status in other.statuses)
    return f"${{exception.message}} regex '(?s).* with statusCode: {_build_status_pattern(policy.statuses, others)}.*'"


def build_smtp_status_predicate(flow: Flow, policy: ErrorPolicy) -> str:
    """Return a Simple predicate for the `smtp_statuses` of `policy`, less the codes that other entries of `flow` name.

    It reads the stack trace, because the status of a rejected recipient is only in the exception's cause.
    Indented lines do not match: they are the failures of earlier attempts, which Camel adds as suppressed.
    """
    others = (status for other in flow.on_error if other is not policy for status in other.smtp_statuses)
    pattern = _build_status_pattern(policy.smtp_statuses, others)
    return f"${{exception.stacktrace}} regex '(?sm).*^(Caused by: )?[a-z.]+SMTP[A-Za-z]+Exception: {pattern}.*'"


def _build_status_pattern(statuses: Sequence[str], other_statuses: Iterable[str]) -> str:
    """Return a regular expression for `statuses`, less the exact codes among `other_statuses`."""
    excluded = [status for status in other_statuses if status.isdigit() and f"{status[0]}xx" in statuses]
    lookahead = f"(?!{'|'.join(excluded)})" if excluded else ""
    return f"{lookahead}({'|'.join(statuses).replace('x', '.')})"


def build_redelivery_policy(policy: ErrorPolicy) -> dict[str, Any]:
    """Return the options of Camel's `redeliveryPolicy` for `policy`."""
    options: dict[str, Any] = {"maximumRedeliveries": policy.retries}
    if policy.retries or policy.delay_millis is not None:
        options["redeliveryDelay"] = str(DEFAULT_DELAY_MILLIS if policy.delay_millis is None else policy.delay_millis)
    if policy.backoff:
        options |= {"useExponentialBackOff": True, "backOffMultiplier": policy.backoff}
    if policy.backoff or (policy.delay_millis or 0) > 60_000:
        # 0 means no limit; by default Camel cuts every delay to a minute.
        options["maximumRedeliveryDelay"] = str(get_max_delay_millis(policy) or 0)
    if policy.retries:
        options |= REDELIVERY_DEFAULTS
    return options | {"logHandled": True} if policy.dead_letter else options


def _has_dead_letter(flow: Flow) -> bool:
    return any(policy.dead_letter for policy in flow.on_error)


def _build_claim_check(design: Design, flow: Flow, *, is_used_once: bool) -> _ClaimCheck:
    is_private = flow.source.startswith("direct:") and _may_have_concurrent_caller(design, flow)
    return _ClaimCheck(flow.id, is_private=is_private, is_used_once=is_used_once)


def _may_have_concurrent_caller(design: Design, flow: Flow) -> bool:
    """Return whether a flow may call `flow` concurrently. One without `steps` may, as its route is written later."""
    callers = (
        other
        for other in design.flows.values()
        if other.calls and (other.steps is None or not _CONCURRENCY_KEYS.isdisjoint(iterate_keys(other.steps)))
    )
    return any(flow.id in (reached.id for reached in design.get_reachable_flows(other.id)[1:]) for other in callers)


def _list_smtp_classes(flow: Flow) -> list[str]:
    """Return the classes of an SMTP handler. Camel prefers a closer class, so those that `flow` names repeat here."""
    named = {name for policy in flow.on_error for name in policy.exceptions}
    return [*filter(named.__contains__, SMTP_EXCEPTIONS), SEND_FAILED_EXCEPTION]


def _build_partial_delivery_handler(flow: Flow) -> dict[str, Any]:
    """Return the `onException` that continues the route if each recipient got the mail or was rejected permanently."""
    return _build_selector(_list_smtp_classes(flow), _PARTIAL_DELIVERY_PREDICATE) | {
        "redeliveryPolicy": {"maximumRedeliveries": 0},  # or it inherits the retries of the previous attempt
        "continued": {"constant": {"expression": "true"}},
        "steps": [{"log": {"message": _PARTIAL_DELIVERY_LOG, "loggingLevel": "WARN"}}],
    }


def _list_selectors(flow: Flow, *, is_partial: bool) -> list[tuple[dict[str, Any], ErrorPolicy]]:
    """Return the `exception` and `onWhen` of each handler, with its policy, in the order that Camel must try them."""
    # CamelException is the superclass of every client's exception. Camel prefers a closer class, so those repeat here.
    named = {name for policy in flow.on_error for name in policy.exceptions}
    http_classes = [*filter(named.__contains__, HTTP_EXCEPTIONS), CAMEL_EXCEPTION]
    selectors: list[tuple[dict[str, Any], ErrorPolicy]] = []
    for policy in flow.on_error:
        if policy.statuses:
            selectors.append((_build_selector(http_classes, build_status_predicate(flow, policy)), policy))
        if policy.smtp_statuses:
            predicate = build_smtp_status_predicate(flow, policy)
            if is_partial and all(status.startswith("5") for status in policy.smtp_statuses):
                predicate += f" && {_NO_TEMPORARY_REJECTION}"  # with both kinds of rejection, the 4xx entry applies
            selectors.append((_build_selector(_list_smtp_classes(flow), predicate), policy))
    selectors += [
        (_build_class_selector(flow, class_names), policy)
        for policy in flow.on_error
        if (class_names := list_caught_classes(policy))
    ]
    # When a retry fails with an exception that no handler matches, Camel goes on with the previous handler.
    if not any(map(is_catch_all, flow.on_error)) and any(
        policy.retries == UNLIMITED_RETRIES or (policy.retries and policy.selects_by_status) for policy in flow.on_error
    ):
        selectors.append((_build_class_selector(flow, [THROWABLE]), ErrorPolicy()))
    return selectors


def _build_class_selector(flow: Flow, class_names: Sequence[str]) -> dict[str, Any]:
    """Return the selector of `class_names`. A catch-all excludes the classes that other entries of `flow` name."""
    excluded_names = list_excluded_classes(flow.on_error)
    if CATCH_ALL_CLASSES.isdisjoint(class_names) or not excluded_names:
        return {"exception": list(class_names)}
    return _build_selector(class_names, build_exclusion_predicate(excluded_names))


def _build_selector(class_names: Sequence[str], predicate: str) -> dict[str, Any]:
    return {"exception": list(class_names), "onWhen": {"expression": {"simple": {"expression": predicate}}}}


def _build_action(
    flow: Flow, policy: ErrorPolicy, claim_check: _ClaimCheck | None, *, is_transacted: bool
) -> dict[str, Any]:
    """Return the redelivery policy and the steps of the `onException` for `policy`."""
    action: dict[str, Any] = {"redeliveryPolicy": build_redelivery_policy(policy)}
    if policy.dead_letter:
        send = {"to": {"uri": flow.sinks[policy.dead_letter]}}
        action["handled"] = {"constant": {"expression": "true"}}
        action |= (
            {"steps": claim_check.build_restore_steps(send)}
            if claim_check
            else {"useOriginalMessage": True, "steps": [send]}
        )
        if is_transacted:
            action["steps"].append(_ROLLBACK_STEP)
    elif any(other.retries and other.dead_letter for other in flow.on_error):
        # Without steps of its own, a handler runs those of the handler that matched the previous attempt.
        action["steps"] = [{"log": {"message": "The failure propagates to the source", "loggingLevel": "WARN"}}]
    return action


def _build_set_property_step(name: str, source: str) -> dict[str, Any]:
    return {"setProperty": {"name": name, "expression": {"simple": {"expression": f"${{exchangeProperty.{source}}}"}}}}


def _save_aggregated_batches(value: Any, claim_check: _ClaimCheck) -> Any:
    """Return the steps `value` with `claim_check` repeated in each `aggregate`, so that a failed batch stays whole."""
    if isinstance(value, list):
        return [_save_aggregated_batches(item, claim_check) for item in value]
    if not isinstance(value, dict):
        return value
    step = {key: _save_aggregated_batches(child, claim_check) for key, child in value.items()}
    if isinstance(aggregate := step.get("aggregate"), dict) and isinstance(aggregate.get("steps"), list):
        aggregate["steps"][:0] = claim_check.build_save_steps()
    return step
