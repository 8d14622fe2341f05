"""Finds a catch-all `onException` that Camel selects for the cause of an exception that another entry names."""

from typing import NamedTuple
lazy from collections.abc import Iterator, Sequence

from camel_kit_design.catch_all import CATCH_ALL_CLASSES, build_exclusion_predicate
from camel_kit_design.error_policies import (
    CAMEL_EXCEPTION,
    DEFAULT_DELAY_MILLIS,
    EXCEPTION,
    IO_EXCEPTION,
    THROWABLE,
    ExchangeFailure,
    is_catch_all,
    list_excluded_classes,
)
from camel_kit_design.model import ErrorPolicy
from camel_kit_review.on_error.predicates import PredicateError, evaluate_predicate
lazy from camel_kit_core.api import Finding
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_review.on_error.route_structure import RouteStructure
lazy from camel_kit_routes.nodes import RouteNode


class _WrappedException(NamedTuple):
    """An exception that a component throws, and its cause. Each is a class followed by its superclasses in order."""

    wrapper: tuple[str, ...]  # up to the base class of its library
    cause: tuple[str, ...]  # up to Throwable


def _qualify_names(package: str, *names: str) -> tuple[str, ...]:
    return tuple(f"{package}.{name}" for name in names)


_DAO = "org.springframework.dao"
_CAMEL = "org.apache.camel"
_NON_TRANSIENT_CLASSES = _qualify_names(_DAO, "NonTransientDataAccessException", "DataAccessException")
_IO_CAUSE = (IO_EXCEPTION, EXCEPTION, THROWABLE)
_DRIVER_CAUSE = ("org.postgresql.util.PSQLException", "java.sql.SQLException", EXCEPTION, THROWABLE)
# Inheritance distances decide the selection, so no intermediate class may be omitted.
_WRAPPED_EXCEPTIONS = (
    _WrappedException(
        (*_qualify_names(_DAO, "DuplicateKeyException", "DataIntegrityViolationException"), *_NON_TRANSIENT_CLASSES),
        _DRIVER_CAUSE,
    ),
    _WrappedException(
        (
            "org.springframework.jdbc.CannotGetJdbcConnectionException",
            *_qualify_names(_DAO, "DataAccessResourceFailureException", "NonTransientDataAccessResourceException"),
            *_NON_TRANSIENT_CLASSES,
        ),
        _IO_CAUSE,
    ),
    _WrappedException(
        _qualify_names(
            _DAO,
            "CannotAcquireLockException",
            "PessimisticLockingFailureException",
            "ConcurrencyFailureException",
            "TransientDataAccessException",
            "DataAccessException",
        ),
        _DRIVER_CAUSE,
    ),
    _WrappedException(
        _qualify_names("org.springframework.jms", "UncategorizedJmsException", "JmsException"),
        ("jakarta.jms.JMSException", EXCEPTION, THROWABLE),
    ),
    _WrappedException(("org.apache.activemq.ConnectionFailedException", "jakarta.jms.JMSException"), _IO_CAUSE),
    _WrappedException(
        ("org.eclipse.angus.mail.util.MailConnectException", "jakarta.mail.MessagingException"), _IO_CAUSE
    ),
    _WrappedException(
        _qualify_names(_CAMEL, "component.file.GenericFileOperationFailedException", "RuntimeCamelException"), _IO_CAUSE
    ),
    _WrappedException(
        _qualify_names(_CAMEL, "CamelExecutionException", "RuntimeExchangeException", "RuntimeCamelException"),
        _IO_CAUSE,
    ),
    _WrappedException(
        (*_qualify_names(_CAMEL, "InvalidPayloadException", "CamelExchangeException"), CAMEL_EXCEPTION),
        (f"{_CAMEL}.NoTypeConversionAvailableException", EXCEPTION, THROWABLE),
    ),
)


def check_wrapped_exceptions(structure: RouteStructure, rule: str) -> Iterator[Finding]:
    """Report as `rule` each catch-all handler that overrides an `onError` entry with a different action."""
    review, policies = structure.review, structure.review.flow.on_error
    if review.flow.is_in_place:
        return
    catch_all_action = _get_action(next(filter(is_catch_all, policies), ErrorPolicy()))
    policies_by_class = {
        name: each for each in reversed(policies) if not is_catch_all(each) for name in each.exceptions
    }
    for exception in _WRAPPED_EXCEPTIONS:
        class_name = next(filter(policies_by_class.__contains__, exception.wrapper), None)
        if class_name is None or _get_action(policies_by_class[class_name]) == catch_all_action:
            continue
        for route in structure.sources:
            if structure.is_in_handler(route) or not (handler := _find_overriding_handler(structure, route, exception)):
                continue
            message = (
                f"this catch-all onException overrides the handler for {class_name}: Camel selects it for "
                f"a {exception.wrapper[0]}, because it is at least as close to the cause {exception.cause[0]}"
            )
            predicate = build_exclusion_predicate(list_excluded_classes(policies))
            fix = f'give it `onWhen: {{expression: {{simple: {{expression: "{predicate}"}}}}}}`'
            yield review.create_finding(rule, handler.line, message, fix)


def _get_action(policy: ErrorPolicy) -> tuple[object, ...]:
    """Return a value that is equal for policies with the same dead letter, retry count and delays."""
    delay_millis = DEFAULT_DELAY_MILLIS if policy.delay_millis is None else policy.delay_millis
    return policy.dead_letter, policy.retries, (delay_millis, policy.backoff or 1) if policy.retries else None


def _find_overriding_handler(
    structure: RouteStructure, route: RouteNode, exception: _WrappedException
) -> RouteNode | None:
    """Return the catch-all handler of `route` that Camel prefers to a handler for `exception.wrapper`, or None.

    The smallest inheritance distance wins. In a tie, a route-scoped handler wins, and then a match of the cause.
    """
    review = structure.review
    error_handler = structure.get_error_handler(route)
    if error_handler and error_handler.name == "noErrorHandler":
        return None
    handlers = [each for each in structure.list_exception_handlers(route) if _is_candidate(review, each, exception)]
    matches = [
        (hierarchy.index(name), route not in handler.iter_ancestors(), is_wrapper, index, name)
        for is_wrapper, hierarchy in ((False, exception.cause), (True, exception.wrapper))
        for index, handler in enumerate(handlers)
        for name in _list_classes(review, handler)
        if name in hierarchy
    ]
    if not matches:
        return None
    *_, selected_index, selected_name = min(matches)
    is_overriding = any(is_wrapper and index != selected_index for _, _, is_wrapper, index, _ in matches)
    return handlers[selected_index] if is_overriding and selected_name in CATCH_ALL_CLASSES else None


def _is_candidate(review: ReviewContext, handler: RouteNode, exception: _WrappedException) -> bool:
    """Return whether `handler` has no `onWhen`, or one that is known to be true for `exception`."""
    condition = handler.find_child("onWhen")
    if condition is None:
        return True
    # `ExchangeFailure` knows only some superclasses, so each class of the hierarchy is evaluated.
    chain = (*exception.wrapper, exception.cause[0])
    failures = (ExchangeFailure(name, wrappers=chain) for name in exception.wrapper)
    try:
        return all(evaluate_predicate(review, condition, failure) for failure in failures)
    except PredicateError:
        return False


def _list_classes(review: ReviewContext, handler: RouteNode) -> Sequence[str]:
    return [review.resolve_placeholders(name.text) for name in handler.get_list("exception")]
