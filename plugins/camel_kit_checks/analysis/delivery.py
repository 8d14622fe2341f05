"""When the routes of a file acknowledge a message, as far as that file shows. `rules.acknowledgement` joins files."""

import re
from typing import NamedTuple
lazy from collections.abc import Iterator, Mapping, Sequence

from camel_kit_catalog.schemes import DISCARDING_SCHEMES, DURABLE_SCHEMES, JMS_SCHEMES, QUEUE_SCHEMES, SCHEDULER_SCHEMES
from camel_kit_checks import snippets
from camel_kit_checks.analysis.endpoint_options import EndpointOptions, index_uris
from camel_kit_checks.analysis.handlers import catches_every_failure, deduplicate_handlers, describe_handlers
from camel_kit_routes.nodes import NodeKind
from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.analysis.handlers import HandlerBehaviour
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteEndpoint, RouteFile
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.uris import EndpointUri

# ManualCommit and BatchManualCommit are Camel's processors; the others are the header and its constant.
COMMIT_PATTERN = r"(?i)(?<!allow)(?<!allow-)manual_?commit(?!factory)"
_MESSAGELESS_SCHEMES = SCHEDULER_SCHEMES | DISCARDING_SCHEMES
_CAMEL_BUILDERS = ("RouteBuilder", "EndpointRouteBuilder", "SpringRouteBuilder")
_TRANSFORMER_SCHEMES = frozenset(
    {"xslt", "xslt-saxon", "xquery", "xj", "jslt", "jolt", "jsonata", "validator", "json-validator", "bean-validator"}
    | {"freemarker", "mustache", "velocity", "dataformat"}
)
_CODE_STEPS = frozenset({"bean", "process", "script"})


class RouteDelivery(NamedTuple):
    """One route. `source` is `scheme:path`, and `calls` has the `direct:` endpoints that it sends to."""

    source: str
    is_durable: bool
    calls: list[str]
    configuration_ids: list[str]
    if_durable: list[Problem]  # problems if the message comes from a durable source, maybe through `direct:`
    unless_dead_letter: list[Problem]  # problems unless a route configuration has a dead letter
    unless_committed: list[Problem]  # problems unless another file commits the offset


class DeliverySummary(NamedTuple):
    """How the routes of one file acknowledge messages."""

    routes: list[RouteDelivery]
    problems: list[Problem]  # those that no other file can change
    dead_letter_configurations: list[str]  # ids of route configurations that catch everything; "" for no id
    commits_offset: bool


def summarize_delivery(route_file: RouteFile, project: Project) -> DeliverySummary:
    """Return how the routes in `route_file` acknowledge messages and handle failures."""
    may_commit = "ommit" in route_file.text or "OMMIT" in route_file.text
    summary = DeliverySummary([], [], [], may_commit and _commits_offset(route_file))
    endpoints = route_file.resolve_endpoints(project.values, project.catalog)
    is_relevant = any(uri.scheme in DURABLE_SCHEMES or uri.scheme == "direct" for _, uri in endpoints)
    # Routes that only log on a schedule have no message to lose.
    has_messages = not route_file.routes or any(uri.scheme not in _MESSAGELESS_SCHEMES for _, uri in endpoints)
    if not is_relevant and not (route_file.error_handlers and has_messages):
        return summary
    uris = index_uris(route_file, project)
    nodes_by_scope: dict[RouteNode | None, list[RouteNode]] = {}
    for node in route_file.error_handlers:
        nodes_by_scope.setdefault(_get_scope(node), []).append(node)
    handlers = {scope: describe_handlers(nodes, uris, project) for scope, nodes in nodes_by_scope.items()}
    sends: dict[RouteNode, list[tuple[RouteEndpoint, EndpointUri]]] = {}
    for endpoint, uri in endpoints:
        if endpoint.role == "producer":
            sends.setdefault(endpoint.element.get_root(), []).append((endpoint, uri))
    for scope, scoped_handlers in handlers.items():
        if scope and scope.name == "routeConfiguration" and catches_every_failure(scoped_handlers):
            summary.dead_letter_configurations.append(scope.get_text("id"))
        problems = (_check_handler(handler, uris) for handler in scoped_handlers if not _may_reply(handler))
        summary.problems.extend(filter(None, problems))
    # A reply from a file's handler is right for a request-reply route, so it is a problem only if there is none.
    sources = [(route, uris[route.element][0]) for route in route_file.routes if route.source]
    shared_handlers = handlers.get(None, [])
    if sources and all(uri.scheme in DURABLE_SCHEMES for _, uri in sources):
        summary.problems.extend(
            filter(None, (_check_handler(handler, uris) for handler in shared_handlers if _may_reply(handler)))
        )
    has_hidden_handlers = _may_have_hidden_handlers(route_file)
    distinct_handlers = deduplicate_handlers(shared_handlers)
    for route, uri in sources:
        if route.source:
            root = route.element.get_root()
            options = EndpointOptions(route.source, uri, route_file, project)
            delivery = _summarize_route(options, sends.get(root, []), distinct_handlers, handlers.get(root, []), uris)
            summary.routes.append(delivery._replace(unless_dead_letter=[]) if has_hidden_handlers else delivery)
    return summary


def _summarize_route(
    source: EndpointOptions,
    sends: Sequence[tuple[RouteEndpoint, EndpointUri]],
    shared_handlers: Sequence[HandlerBehaviour],
    route_handlers: Sequence[HandlerBehaviour],
    uris: Mapping[RouteNode, Sequence[EndpointUri]],
) -> RouteDelivery:
    """Return the summary of the route that consumes `source` and sends to `sends`.

    `shared_handlers` are those of the file, and `route_handlers` those of this route. `uris` has each node's resolved
    URIs.
    """
    start, scheme = source.endpoint.element, source.uri.scheme
    reply_problems = (_check_handler(handler, uris) for handler in route_handlers if _may_reply(handler))
    route = RouteDelivery(
        source=f"{scheme}:{source.uri.path}",
        is_durable=scheme in DURABLE_SCHEMES,
        calls=[f"direct:{uri.path}" for send, uri in sends if uri.scheme == "direct" and send.step != "wireTap"],
        configuration_ids=[scalar.text for scalar in start.get_root().get_list("routeConfigurationId")],
        if_durable=[*filter(None, reply_problems), *filter(None, (_check_handoff(*send) for send in sends))],
        unless_dead_letter=[],
        unless_committed=list(_check_manual_commit(source)) if scheme == "kafka" else [],
    )
    if problem := _check_failure_acknowledgement(source):
        handlers = [handler for handler in (*shared_handlers, *route_handlers) if handler.element.name != "doCatch"]
        if not catches_every_failure(handlers) and not _is_wrapped_in_try(start, route_handlers):
            route.unless_dead_letter.append(problem)
    return route


def _may_have_hidden_handlers(route_file: RouteFile) -> bool:
    """Return whether opaque code, or a base class in a library, may give `route_file` a dead letter."""
    if route_file.dsl != "java":
        # A Spring context may refer to a handler that any file defines.
        return route_file.dsl == "xml" and "errorHandlerRef" in route_file.text
    visible_classes = {route_file.path.stem, *(path.stem for path in route_file.imported_paths), *_CAMEL_BUILDERS}
    base_classes = re.findall(r"\bextends\s+(?:\w+\.)*(\w*Builder)\b", route_file.text)
    return (
        not visible_classes.issuperset(base_classes)
        or any(re.search(r"\bthis\s*[,)]", item.text) for item in route_file.unresolved)
        or any(
            node.name == "refErrorHandler"
            or (node.kind is NodeKind.OPAQUE and any(outer.name == "handled" for outer in node.iter_ancestors()))
            for node in route_file.elements
        )
    )


def _get_scope(handler: RouteNode) -> RouteNode | None:
    """Return the route or route configuration that `handler` belongs to, or None if it is the whole file's."""
    root = handler.get_root()
    return None if root.name in {"onException", "errorHandler"} else root


def _commits_offset(route_file: RouteFile) -> bool:
    return bool(re.search(COMMIT_PATTERN, re.sub(r"(?m)^\s*#.*", "", route_file.text)))


def _check_failure_acknowledgement(source: EndpointOptions) -> Problem | None:
    """Return a problem if the Kafka or JMS consumer `source` acknowledges a message whose route fails."""
    scheme = source.uri.scheme
    if scheme == "kafka" and not source.may_equal("breakOnFirstError", "true"):
        message = "a failed record is only logged, and the offset is committed past it"
        fix = "set breakOnFirstError=true, or send every failure to a dead letter"
        return Problem("kafka-failed-record", source.get_line("breakOnFirstError"), message, fix)
    if scheme not in JMS_SCHEMES or source.may_equal("transacted", "true") or source.is_set("transactionManager"):
        return None
    option = "acknowledgementMode" if scheme.startswith("sjms") else "acknowledgementModeName"
    modes = ("CLIENT_ACKNOWLEDGE", "SESSION_TRANSACTED", "0", "2")
    if any(source.may_equal(name, *modes) for name in ("acknowledgementMode", "acknowledgementModeName")):
        return None
    if source.may_equal("consumerType", "Simple", "Custom"):
        return None  # the provider acknowledges only after its listener has returned
    message = "AUTO_ACKNOWLEDGE removes a message from the broker even if the route fails"
    fix = f"set transacted=true or {option}=CLIENT_ACKNOWLEDGE"
    return Problem("jms-acknowledgement", source.get_line(option), message, fix)


def _check_manual_commit(source: EndpointOptions) -> Iterator[Problem]:
    """Report the Kafka consumer `source` if it does not commit offsets automatically."""
    is_manual = source.get_value("allowManualCommit").lower() == "true"
    is_batching = source.may_equal("batching", "true")
    is_automatic = source.get_value("autoCommitEnable").lower() != "false" and not (is_manual and is_batching)
    if is_automatic or source.is_set("offsetRepository", "kafkaManualCommitFactory", "seekTo"):
        return
    if not is_manual and (is_batching or "{" in source.get_value("allowManualCommit")):
        return
    processor = f"org.apache.camel.component.kafka.{'Batch' if is_batching else ''}ManualCommit"
    fix = f"end the route with {snippets.PROCESS.format_for(source.dsl, class_name=processor)}"
    parts = source.endpoint.element.iter_descendants()
    calls_code = is_manual and any(
        part.name in _CODE_STEPS or part.get_text("uri").startswith("bean:") for part in parts
    )
    yield Problem(
        "kafka-manual-commit",
        source.get_line("autoCommitEnable"),
        "no offset is ever committed, so each restart repeats or skips records",
        fix if is_manual else f"set allowManualCommit=true, and {fix}",
        certain=not calls_code,
    )


def _is_wrapped_in_try(start: RouteNode, handlers: Sequence[HandlerBehaviour]) -> bool:
    """Return whether the route's steps are all in one `doTry` whose `doCatch` is a dead letter for every failure."""
    steps = [step for step in start.children if step.is_step and step.name not in {"log", "onCompletion"}]
    catches = (handler for handler in handlers if [handler.element.parent] == steps)
    return any(handler.catches_all and handler.is_dead_letter and not handler.rethrows for handler in catches)


def _check_handoff(endpoint: RouteEndpoint, uri: EndpointUri) -> Problem | None:
    """Return a problem if the send `endpoint` returns before its message is delivered."""
    if endpoint.step == "wireTap" and uri.scheme not in DISCARDING_SCHEMES:
        message = "the source is acknowledged without waiting for wireTap, so a failure or a crash loses the copy"
        return Problem("early-acknowledgement", endpoint.line, message, "write `to`, or `multicast` to keep the body")
    if uri.scheme not in QUEUE_SCHEMES:
        return None
    wait = uri.options.get("waitForTaskToComplete", "").lower()
    expects_reply = "InOut" in {endpoint.element.get_text("pattern"), uri.options.get("exchangePattern")}
    if wait == "always" or "{" in wait or ((expects_reply or endpoint.step == "enrich") and wait != "never"):
        return None
    message = f"the source is acknowledged once {uri.scheme} has queued the message, so a failure or a crash loses it"
    return Problem(
        "early-acknowledgement", endpoint.line, message, "write direct:, or set waitForTaskToComplete=Always"
    )


def _may_reply(handler: HandlerBehaviour) -> bool:
    """Return whether `handler` ends the route with a reply, which only a request-reply source passes on."""
    return handler.action == "handled" and handler.sets_result


def _check_handler(handler: HandlerBehaviour, uris: Mapping[RouteNode, Sequence[EndpointUri]]) -> Problem | None:
    """Return a problem if `handler` ends a failure with no step that keeps the message."""
    node = handler.element
    if not handler.action or handler.stores_message or handler.rethrows:
        return None
    if handler.action != "handled" and handler.sets_result:
        return None  # the route continues with a fallback value
    if node.name == "doCatch" and not _guards_send(node, uris):
        return None
    cause = {"doCatch": "doCatch ends the failure", "deadLetterChannel": "the dead letter stores nothing"}.get(
        node.name, f"the failure is marked as {handler.action}"
    )
    message = f"{cause}, and no step keeps the message, so it is lost"
    fix = "send the message to a dead letter queue, topic or directory here, or let the failure propagate"
    is_certain = handler.is_broad and not handler.is_conditional and not handler.logs_message
    return Problem("swallowed-failure", node.line, message, fix, is_certain)


def _guards_send(catch: RouteNode, uris: Mapping[RouteNode, Sequence[EndpointUri]]) -> bool:
    """Return whether the `doTry` of `catch` sends the message anywhere.

    A transformer or validator does not count if `catch` logs: that rejects bad input, as around `unmarshal`.
    """
    has_log = any(step.name == "log" for step in catch.iter_descendants())
    ignored_schemes = DISCARDING_SCHEMES | _TRANSFORMER_SCHEMES if has_log else DISCARDING_SCHEMES
    steps = [step for step in (catch.parent or catch).children if step.name not in {"doCatch", "doFinally"}]
    return any(uri.scheme not in ignored_schemes for uri in _iterate_reached_uris(steps, uris))


def _iterate_reached_uris(
    steps: Sequence[RouteNode], uris: Mapping[RouteNode, Sequence[EndpointUri]]
) -> Iterator[EndpointUri]:
    """Yield the URIs in `steps`. A `direct:` call to a route of the same file yields that route's URIs instead."""
    routes_by_path = {
        uri.path: node for node, items in uris.items() if node.name == "from" for uri in items if uri.scheme == "direct"
    }
    pending_steps, visited_paths = list(steps), set()
    for step in pending_steps:
        for uri in (uri for part in (step, *step.iter_descendants()) for uri in uris.get(part, ())):
            if uri.scheme != "direct" or uri.path not in routes_by_path:
                yield uri
            elif uri.path not in visited_paths:
                visited_paths.add(uri.path)
                pending_steps += routes_by_path[uri.path].children
