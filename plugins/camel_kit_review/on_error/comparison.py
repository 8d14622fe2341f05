"""Compares a route file's error handling with the flow's `onError`.

For each step that can fail and each kind of exception, the outcome in the route is compared with the design's.
"""

import json
from itertools import takewhile
lazy from collections.abc import Iterator

from attrs import evolve

from camel_kit_catalog.schemes import HTTP_CLIENT_SCHEMES, JMS_SCHEMES, MAIL_SCHEMES, SQL_SCHEMES
from camel_kit_design.endpoints import get_declared_scheme, is_called_over_http
from camel_kit_design.error_policies import (
    CONNECT_EXCEPTION,
    ERROR_STATUSES,
    EXCEPTION,
    HTTP_EXCEPTIONS,
    RUNTIME_EXCEPTION,
    SMTP_ERROR_STATUSES,
    SMTP_EXCEPTION,
    SMTP_SEND_EXCEPTION,
    THROWABLE,
    ExchangeFailure,
    build_http_failure,
    select_policy,
)
from camel_kit_design.model import UNLIMITED_RETRIES, ErrorPolicy
from camel_kit_design.partial_delivery import list_partial_delivery_sinks
from camel_kit_design.steps import CATCHING_STEPS, iterate_keys
from camel_kit_project.route_builder import build_route_definitions, build_smtp_status_predicate, build_status_predicate
from camel_kit_review.on_error.examples import (
    count_arrivals,
    defines_dead_letter_body,
    expects_log_line,
    list_recovered_failures,
    may_drop_message,
)
from camel_kit_review.on_error.original_message import check_original_message
from camel_kit_review.on_error.outcomes import FailureTracer
from camel_kit_review.on_error.propagation import check_propagation
from camel_kit_review.on_error.retries import check_retries, count_retries
from camel_kit_review.on_error.route_structure import RouteStructure, is_enabled, list_steps
from camel_kit_review.on_error.wrapped_exceptions import check_wrapped_exceptions
lazy from camel_kit_core.api import Finding
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_review.on_error.outcomes import FailureOutcome
lazy from camel_kit_routes.nodes import RouteNode

RULE = "spec-error-handling"
# What a sink throws when its server is unavailable.
_OUTAGE_EXCEPTIONS = {
    **dict.fromkeys(HTTP_CLIENT_SCHEMES, (CONNECT_EXCEPTION, "java.net.SocketTimeoutException")),
    **dict.fromkeys(SQL_SCHEMES, ("org.springframework.jdbc.CannotGetJdbcConnectionException",)),
    **dict.fromkeys(JMS_SCHEMES, ("org.springframework.jms.JmsException",)),
    **dict.fromkeys(
        ("file", "ftp", "ftps", "sftp"), ("org.apache.camel.component.file.GenericFileOperationFailedException",)
    ),
    "kafka": ("org.apache.kafka.common.errors.TimeoutException",),
}
_FALLBACK_STEPS = frozenset({"setBody", "transform", "setHeader", "setHeaders", "setProperty", "setVariable"})
_STATUSES_BY_FREQUENCY = tuple(dict.fromkeys([503, 404, 500, 400, *ERROR_STATUSES]))
_SMTP_STATUSES_BY_FREQUENCY = tuple(dict.fromkeys([451, 550, *SMTP_ERROR_STATUSES]))
_REPEATING_STEPS = frozenset({"loop", "split", "multicast", "recipientList"})
_PARTIAL_DELIVERY = ExchangeFailure(SMTP_SEND_EXCEPTION, 250)


def check_error_handling(review: ReviewContext) -> Iterator[Finding]:
    """Yield each distinct difference between the route file's error handling and the design."""
    structure = RouteStructure(review)
    if structure.main_route is None:
        return  # reported as spec-id
    reported: set[tuple[str, int, str]] = set()
    differences = _PolicyComparator(structure).find_differences()
    for finding in (*differences, *check_wrapped_exceptions(structure, RULE), *check_propagation(structure)):
        if (key := (finding.rule, finding.line, finding.fix)) not in reported:
            reported.add(key)
            yield finding


class _PolicyComparator:
    """Compares the traced outcome of each possible failure with the `onError` entry that applies to it."""

    def __init__(self, structure: RouteStructure) -> None:
        self.structure = structure
        self.review = structure.review
        self.flow = structure.review.flow
        self.recovered = list_recovered_failures(self.review.design, self.flow)
        self.designed_steps = CATCHING_STEPS.intersection(iterate_keys(self.flow.steps))
        self.answers_http = is_called_over_http(self.review.design, self.flow)

    def find_differences(self) -> Iterator[Finding]:
        """Yield a finding for each outcome that neither `onError`, `steps` nor an example specifies."""
        yield from self._check_partial_delivery()
        for step, failures in self._list_failing_steps():
            compared: set[tuple[ErrorPolicy, FailureOutcome]] = set()
            for failure in failures:
                policy = select_policy(self.flow.on_error, failure) or ErrorPolicy()
                for outcome in FailureTracer(self.structure, failure).trace_failure(step):
                    if (policy, outcome) in compared:
                        continue
                    if not self._is_required(step, failure, policy, outcome):
                        compared.add((policy, outcome))
                        yield from self._compare_outcome(step, failure, policy, outcome)
                    elif policy.retries and count_retries(self.review, outcome) == policy.retries:
                        yield from check_retries(self.review, policy, outcome)  # no example can show a delay

    def _check_partial_delivery(self) -> Iterator[Finding]:
        """Report each send with `sendpartial` whose partial delivery is retried, dead-lettered or propagated."""
        if self.flow.is_in_place or self.designed_steps:
            return
        partial_names = list_partial_delivery_sinks(self.review.design, self.flow)
        for step, names in self.structure.sink_names.items():
            if names.isdisjoint(partial_names) or self.structure.is_in_handler(step):
                continue
            outcomes = list(FailureTracer(self.structure, _PARTIAL_DELIVERY).trace_failure(step))
            if outcomes and not any(map(self._is_success, outcomes)):
                message = f"a mail that `{min(names)}` delivers to only some recipients counts as a failure"
                fix = f"send it with a plain `to` in the main route, under these handlers: {self._format_handlers()}"
                yield self.review.create_finding(RULE, step.line, message, fix)
            elif any(outcome.exception_handler for outcome in outcomes) and self._skips_inner_steps(step):
                message = f"after a partial delivery by `{min(names)}`, Camel skips the rest of this inner route"
                yield self.review.create_finding(RULE, step.line, message, "send the mail in the main route")

    def _skips_inner_steps(self, step: RouteNode, routes: tuple[RouteNode, ...] = ()) -> bool:
        """Return whether a handler that continues after `step` skips steps, as it resumes in a calling route.

        `routes` are the inner routes that the failure has already left.
        """
        route = next(element for element in step.iter_ancestors() if element.name == "from")
        error_handler = self.structure.get_error_handler(route)
        if route in routes or error_handler is None or error_handler.name != "noErrorHandler":
            return False
        for element in takewhile(lambda element: element is not route, (step, *step.iter_ancestors())):
            siblings = list_steps(element.parent) if element.parent else []
            later_steps = siblings[siblings.index(element) + 1 :] if element in siblings else []
            if element.name in _REPEATING_STEPS or any(later.name != "log" for later in later_steps):
                return True
        return any(self._skips_inner_steps(caller, (*routes, route)) for caller in self.structure.callers[route])

    def _is_success(self, outcome: FailureOutcome) -> bool:
        """Return whether `outcome` ends a failure with no retry and no send to a dead letter."""
        dead_letters = {policy.dead_letter for policy in self.flow.on_error}
        is_retried = count_retries(self.review, outcome) != 0
        return outcome.disposition != "propagated" and not is_retried and not dead_letters & self._list_sinks(outcome)

    def _list_failing_steps(self) -> Iterator[tuple[RouteNode, list[ExchangeFailure]]]:
        """Yield each send to a sink with the sink's failures, then other steps with the exceptions that are named."""
        designed = [ExchangeFailure(name) for policy in self.flow.on_error for name in policy.exceptions]
        designed = [failure for failure in designed if failure.exception not in HTTP_EXCEPTIONS]
        for step, names in self.structure.sink_names.items():
            if names and not self.structure.is_in_handler(step):
                failures = [failure for name in sorted(names) for failure in self._list_sink_failures(name)]
                yield step, list(dict.fromkeys([*failures, ExchangeFailure(RUNTIME_EXCEPTION), *designed]))
        handlers = self.review.list_nodes("onException")
        for route in self.structure.sources:
            if not self.structure.is_in_handler(route) and any(map(self._is_unguarded, list_steps(route))):
                yield route, [ExchangeFailure(RUNTIME_EXCEPTION), *designed, *self._list_caught_failures(handlers)]
        for block in self.review.list_nodes("doTry"):
            steps = [step for step in list_steps(block) if not self.structure.sink_names.get(step)]
            if steps and not self.structure.is_in_handler(block):
                yield block, self._list_caught_failures([child for child in block.children if child.name == "doCatch"])

    def _is_unguarded(self, step: RouteNode) -> bool:
        """Return whether `step` can fail where neither a doTry nor an inner route gets the failure first."""
        return step.name not in {"log", "doTry", "stop"} and step not in self.structure.called_routes

    def _list_sink_failures(self, name: str) -> list[ExchangeFailure]:
        """Return the HTTP or SMTP error statuses and the outage exceptions of the sink `name`."""
        scheme = get_declared_scheme(self.review.design, self.review.design.sinks[name]) or "http"
        if scheme in MAIL_SCHEMES:
            return [ExchangeFailure(SMTP_EXCEPTION, status) for status in _SMTP_STATUSES_BY_FREQUENCY]
        statuses = _STATUSES_BY_FREQUENCY if scheme in HTTP_CLIENT_SCHEMES else ()
        return [
            *(build_http_failure(scheme, status) for status in statuses),
            *map(ExchangeFailure, _OUTAGE_EXCEPTIONS.get(scheme, ())),
        ]

    def _list_caught_failures(self, handlers: list[RouteNode]) -> list[ExchangeFailure]:
        """Return a failure for each exception class that `handlers` catch, except HTTP exceptions."""
        names = (
            self.review.resolve_placeholders(name.text)
            for handler in handlers
            for name in handler.get_list("exception")
        )
        return [
            ExchangeFailure(EXCEPTION if name == THROWABLE else name) for name in names if name not in HTTP_EXCEPTIONS
        ]

    def _is_required(
        self, step: RouteNode, failure: ExchangeFailure, policy: ErrorPolicy, outcome: FailureOutcome
    ) -> bool:
        """Return whether the flow's `steps`, `delivery` or examples ask for `outcome`, whatever `policy` says."""
        if any(
            element.is_step and element.name in self.designed_steps
            for element in (outcome.element, *outcome.element.iter_ancestors())
        ):
            return True
        if not outcome.has_handler or outcome.element.name == "deadLetterChannel":
            return False
        is_lossy = self.flow.delivery == "at-most-once" and not self.flow.on_error
        if is_lossy and count_retries(self.review, outcome) == 0:
            return True  # the design accepts the loss, and states no handling that a handler could contradict
        is_catch = outcome.element.name != "onException"
        if (policy.selects_by_status or policy.exceptions not in {(), (EXCEPTION,), (THROWABLE,)}) and not is_catch:
            return any(failure == recovered._replace(wrappers=()) for _, recovered in self.recovered)
        if names := self.structure.sink_names.get(step):
            has_send = bool(self._list_sinks(outcome))
            return any(
                (name in names or has_send) if not recovered.is_rejection else failure.is_rejection
                for name, recovered in self.recovered
            )
        is_catch_all = failure.exception in {EXCEPTION, RUNTIME_EXCEPTION}
        return (is_catch or not is_catch_all or bool(self.recovered)) and self._has_example(step, outcome)

    def _has_example(self, step: RouteNode, outcome: FailureOutcome) -> bool:
        """Return whether an example can be one of `outcome`, for a failure that is not a sink's, such as bad input."""
        examples = self.flow.examples
        if names := self._list_sinks(outcome):
            return any(all(count_arrivals(example, name) for name in names) for example in examples)
        if outcome.disposition == "propagated":
            return any(example.error for example in examples)
        logs = (element for element in outcome.steps if element.name == "log")
        log_templates = (self.review.resolve_placeholders(element.get_text("message")) for element in logs)
        sets_fallback = any(element.name in _FALLBACK_STEPS for element in outcome.steps)
        is_in_split = any(element.name == "split" for element in self.structure.iterate_enclosing(step))
        return (
            (sets_fallback and outcome.disposition == "continued")
            or is_in_split
            or any(expects_log_line(self.flow, template) for template in log_templates)
            or any(example.reply or may_drop_message(example) for example in examples)
        )

    def _compare_outcome(
        self, step: RouteNode, failure: ExchangeFailure, policy: ErrorPolicy, outcome: FailureOutcome
    ) -> Iterator[Finding]:
        """Report how the handler, retries or dead letter of `outcome` differ from `policy`."""
        description = str(failure) if failure.status or failure.exception in policy.exceptions else "a failure"
        if sink_names := sorted(self.structure.sink_names.get(step, ())):
            description += f" of `{sink_names[0]}`"
        if policy == ErrorPolicy() and self._is_retried_without_limit(step, outcome):
            message = f"no handler matches {failure}, so after an outage Camel would retry it without limit"
            yield evolve(self._build_finding(outcome, message, policy), severity="suggestion")
        elif not outcome.has_handler:
            if policy.retries or policy.dead_letter:
                yield self._build_finding(
                    outcome, f"{_describe_bypass(outcome)} {description}, although `onError` covers it", policy
                )
        elif message := self._compare_disposition(policy, outcome):
            message = f"{outcome.element.name} {message.format(failure=description)}"
            finding = self._build_finding(outcome, message, policy)
            hints = () if policy.dead_letter else self._list_narrowing_hints(outcome, sink_names)
            yield evolve(finding, fix=". ".join([*hints, finding.fix]))
        elif outcome.exception_handler is None and outcome.error_handler is None and policy.retries:
            yield self._build_finding(outcome, f"{outcome.element.name} catches {description} with no retry", policy)
        else:
            yield from check_retries(self.review, policy, outcome)
            if policy.dead_letter:
                yield from self._check_dead_letter(step, policy, outcome)

    def _list_narrowing_hints(self, outcome: FailureOutcome, sink_names: list[str]) -> Iterator[str]:
        """Yield the changes with which the handler of `outcome` would not swallow a failure of `sink_names`."""
        if self.answers_http:
            yield (
                "to answer the caller, set an error status with `setHeader: CamelHttpResponseCode` in the handler's "
                "own steps; a status that a bean sets does not count"
            )
        if outcome.element.name not in {"doCatch", "onException"}:
            return
        handled = sorted(failure for name, failure in self.recovered if name in sink_names and failure.status)
        if handled:
            statuses = tuple(str(failure.status) for failure in handled)
            build_predicate = build_smtp_status_predicate if handled[0].is_smtp else build_status_predicate
            predicate = build_predicate(self.flow, ErrorPolicy(statuses=statuses, smtp_statuses=statuses))
            yield f"to handle only the statuses of the examples, give it an `onWhen` with the Simple text {predicate}"
        elif sink_names and (other_names := sorted({name for name, _ in self.recovered})):
            yield (
                f"to handle only a failure of `{other_names[0]}`, use a doTry that holds that send and not the one to "
                f"`{sink_names[0]}`; an `onWhen` that calls a bean counts as matching every failure"
            )

    def _is_retried_without_limit(self, step: RouteNode, outcome: FailureOutcome) -> bool:
        """Return whether a failure of `step` with `outcome` inherits another handler's unlimited retries.

        When a retry throws an exception that no handler matches, Camel keeps the previous handler.
        """
        is_unmatched = (
            outcome.element.name in {"from", "defaultErrorHandler"} and count_retries(self.review, outcome) == 0
        )
        has_unlimited = any(policy.retries == UNLIMITED_RETRIES for policy in self.flow.on_error)
        return is_unmatched and has_unlimited and step.name != "from"

    def _compare_disposition(self, policy: ErrorPolicy, outcome: FailureOutcome) -> str:
        """Return a message template, with `{failure}`, if `outcome` ends differently from `policy`; else ""."""
        if not policy.dead_letter:
            if outcome.disposition == "propagated" or self._replies_with_error(outcome):
                return ""
            return "swallows {failure}, which must propagate to the source"
        if policy.dead_letter not in self._list_sinks(outcome):
            return f"does not always send {{failure}} to the dead letter `{policy.dead_letter}`"
        if outcome.disposition == "continued":
            return "lets the route continue after {failure} has gone to the dead letter"
        if outcome.disposition == "propagated":
            return "sends {failure} to the dead letter and also propagates it to the source"
        return ""

    def _replies_with_error(self, outcome: FailureOutcome) -> bool:
        """Return whether the handler tells an HTTP caller of the failure, with a status that is not a success."""
        statuses = [
            self.review.resolve_placeholders(expression.text)
            for expression in self.review.parsed_file.expressions
            if expression.owner in outcome.steps and expression.owner.get_text("name") == "CamelHttpResponseCode"
        ]
        is_error = bool(statuses) and not statuses[-1].startswith(("2", "3"))
        return self.answers_http and outcome.disposition == "handled" and is_error

    def _check_dead_letter(self, step: RouteNode, policy: ErrorPolicy, outcome: FailureOutcome) -> Iterator[Finding]:
        """Check that `outcome` delivers the original message to the dead letter of `policy`, and cannot drop it."""
        review = self.review
        send = next(element for element in outcome.steps if policy.dead_letter in self._get_sinks(element))
        if is_enabled(review, send, "deadLetterHandleNewException"):
            message = "the message is dropped when the dead letter fails too"
            line = send.get_line("deadLetterHandleNewException")
            yield review.create_finding(RULE, line, message, "write `deadLetterHandleNewException: false`")
        if guard := next(
            (block for block in outcome.steps if block.name == "doTry" and block in send.iter_ancestors()), None
        ):
            message = "doTry drops the message when the dead letter fails too"
            yield review.create_finding(RULE, guard.line, message, "send to the dead letter outside doTry")
        if review.list_nodes("transacted") and not any(element.name == "rollback" for element in outcome.steps):
            message = "the transaction is committed when a message goes to the dead letter"
            fix = "end the steps of an onException with `rollback: {markRollbackOnlyLast: true}`"
            yield review.create_finding(RULE, outcome.element.line, message, fix)
        if step.name != "from" and not defines_dead_letter_body(self.flow, policy.dead_letter):
            yield from check_original_message(self.structure, step, outcome, send)

    def _list_sinks(self, outcome: FailureOutcome) -> set[str]:
        return {name for step in outcome.steps for name in self._get_sinks(step)}

    def _get_sinks(self, step: RouteNode) -> frozenset[str]:
        """Return the sinks of `step`. A wire tap has none: the source is acknowledged even if it fails."""
        return frozenset() if step.name == "wireTap" else self.structure.sink_names.get(step, frozenset())

    def _format_handlers(self) -> str:
        definitions = build_route_definitions(self.review.design, self.flow, list(self.flow.steps or ()))
        return json.dumps(definitions[:-1], ensure_ascii=False)

    def _build_finding(self, outcome: FailureOutcome, message: str, policy: ErrorPolicy) -> Finding:
        """Return a finding with `message` at the handler of `outcome`, with a fix that implements `policy`."""
        handlers = self._format_handlers()
        name = outcome.element.name
        if name in {"doCatch", "onFallback", "doTry", "circuitBreaker"}:
            fix = "move the send out of the block, or catch only the failure that an example shows"
            if name == "circuitBreaker":
                fix = "add `inheritErrorHandler: true` to it"
            elif policy != ErrorPolicy():
                fix += ", with an onException that has `onWhen`"
        elif name == "noErrorHandler":
            fix = "remove it from the flow's own route"
        elif self.flow.on_error:
            fix = f"put these handlers at the top of the file, in place of any others for the same failure: {handlers}"
        else:
            fix = "remove it, or narrow it to the failure that an example shows; the flow has no `onError`"
        return self.review.create_finding(RULE, outcome.element.line, message, fix)


def _describe_bypass(outcome: FailureOutcome) -> str:
    """Return the start of a sentence that says why `outcome` has no handler."""
    if outcome.element.name == "from":
        return "the route has no handler for"
    if outcome.element.name == "onWhen":
        return "onWhen reads a status code, and itself throws on"
    return f"{outcome.element.name} bypasses the handlers for"
