"""Reads a `yaml flow` block."""

import re
from typing import Any, get_args
lazy from collections.abc import Mapping

from attrs import evolve

from camel_kit_catalog.schemes import INTERNAL_SCHEMES, MAILBOX_SCHEMES, SCHEDULER_SCHEMES, TESTED_FILE_SCHEMES
from camel_kit_design.digests import compute_example_digest
from camel_kit_design.error_policies import HTTP_EXCEPTIONS, SMTP_EXCEPTIONS, list_superclasses
from camel_kit_design.model import (
    BEANS_FILE,
    ROUTES_DIRECTORY,
    UNLIMITED_RETRIES,
    Delivery,
    ErrorPolicy,
    Example,
    ExampleMessage,
    Flow,
)
from camel_kit_design.parser.examples import JAVA_CLASS, JAVA_CLASS_FIX, RESERVED_NAMES, read_example
from camel_kit_design.parser.node_reader import JSON_NUMBER, convert_to_data, parse_boolean
from camel_kit_design.parser.paths import is_portable, read_route_file_path, read_writable_path
from camel_kit_design.parser.secrets import report_literal_secrets
lazy from camel_kit_design.parser.node_reader import NodeReader
lazy from camel_kit_design.parser.nodes import DesignNode

MAX_RETRIES = 1000
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}"
NAME_FIX = "use up to 100 letters, digits, `-`, `_` and `.`, as in `order-intake`"

_FLOW_FIELDS = {
    "id": "order-intake",
    "description": "its one purpose",
    "from": "kafka:{{topic.orders}}",
    "routeFile": "src/main/java/com/example/OrderRoutes.java",
    "to": "",
    "calls": "",
    "onError": "",
    "delivery": "at-least-once",
    "files": "",
    "steps": "",
    "examples": "[{name: ..., given: {body: ...}, expect: {...}}]",
}
_POLICY_FIELDS = {
    "retries": "2",
    "delay": "100ms",
    "backoff": "2",
    "deadLetter": "dead",
    "exception": "java.io.IOException",
    "status": "503",
    "smtpStatus": "550",
}
_STATUS_PATTERN = r"[345](?:[0-9]{2}|[xX]{2})"
_STATUS_FIX = "write an HTTP status from 300 to 599, a range such as `5xx`, or a list of these: `[429, 5xx]`"
_SMTP_STATUS_PATTERN = r"[45](?:[0-9]{2}|[xX]{2})"
_SMTP_STATUS_FIX = "write an SMTP status from 400 to 599, a range such as `5xx`, or a list of these: `[550, 553]`"
_SMTP_SUPERCLASSES = frozenset(name for exception in SMTP_EXCEPTIONS for name in list_superclasses(exception))
_HTTP_SUPERCLASSES = frozenset(name for exception in HTTP_EXCEPTIONS for name in list_superclasses(exception))
_URI_PATTERN = r"(?s)([A-Za-z][\w+.-]*:|\{\{).+"
_DIRECTORY_SOURCES = (*(f"{scheme}:" for scheme in TESTED_FILE_SCHEMES), "{{")
_MAILBOX_SOURCES = (*(f"{scheme}:" for scheme in MAILBOX_SCHEMES), "{{")
_SCHEDULED_SOURCES = tuple(f"{scheme}:" for scheme in (*SCHEDULER_SCHEMES, "sql"))


def read_flow(reader: NodeReader, node: DesignNode, section: str) -> Flow:
    """Return the flow in `node`, without its digest. `section` is its Markdown. Sets `reader.flow_id`."""
    reader.flow_id = _read_flow_id(reader, node.value.get("id") if isinstance(node.value, dict) else None)
    fields = reader.read_fields(node, "a flow", _FLOW_FIELDS, "id", "description", "from", "examples")
    sinks = _read_sinks(reader, fields.get("to"))
    source = _read_uri(reader, fields.get("from"), "`from`")
    existing_route_file = read_route_file_path(reader, fields["routeFile"]) if "routeFile" in fields else ""
    route_file = existing_route_file or f"{ROUTES_DIRECTORY}/{reader.flow_id}.camel.yaml"
    files = (read_writable_path(reader, item) for item in reader.read_items(fields.get("files")))
    calls = (reader.read_string(item, "an id in `calls`") for item in reader.read_items(fields.get("calls")))
    if "steps" in fields:
        report_literal_secrets(reader, fields["steps"])
        if "routeFile" in fields:
            fix = "remove `steps`, and state the change in the flow's prose and examples"
            reader.add_finding(fields["steps"].line, "a flow with `routeFile` has its steps in that file", fix)
    return Flow(
        id=reader.flow_id,
        description=" ".join(reader.read_string(fields.get("description"), "`description`").split()),
        source=source,
        line=node.line,
        section=section,
        digest="",
        sinks=sinks,
        calls=tuple(dict.fromkeys(filter(None, calls))),
        on_error=_read_error_policies(reader, fields.get("onError"), sinks),
        files=tuple(dict.fromkeys(path for path in files if path not in ("", route_file))),
        steps=_read_steps(reader, fields["steps"]) if "steps" in fields else None,
        examples=_read_examples(reader, fields["examples"], source) if "examples" in fields else (),
        delivery=_read_delivery(reader, fields["delivery"]) if "delivery" in fields else None,
        existing_route_file=existing_route_file,
    )


def _read_delivery(reader: NodeReader, node: DesignNode) -> Delivery | None:
    guarantees: tuple[Delivery, ...] = get_args(Delivery)
    text = reader.read_string(node, "`delivery`")
    if text and text not in guarantees:
        reader.add_unknown_name_finding(node.line, "`delivery` is not a known guarantee", text, guarantees)
    return next((guarantee for guarantee in guarantees if guarantee == text), None)


def _read_flow_id(reader: NodeReader, node: DesignNode | None) -> str:
    flow_id = reader.read_matching_string(node, "`id`", NAME_PATTERN, NAME_FIX)
    if node and (not is_portable(flow_id) or ".." in flow_id or BEANS_FILE.endswith(f"/{flow_id.lower()}.camel.yaml")):
        reader.add_finding(
            node.line, f"`{flow_id}` cannot be the name of a route's file", "choose an id such as `order-intake`"
        )
    return flow_id


def _read_uri(reader: NodeReader, node: DesignNode | None, subject: str) -> str:
    if node:
        report_literal_secrets(reader, node)
    return reader.read_matching_string(
        node, subject, _URI_PATTERN, "write an endpoint URI, such as `kafka:{{topic.orders}}`"
    )


def _read_sinks(reader: NodeReader, node: DesignNode | None) -> dict[str, str]:
    """Return the URIs under `to` by sink name."""
    sinks = {}
    for name, uri in reader.read_mapping(node, "`to`", 'rejected: "kafka:{{topic.rejected}}"').items():
        if name in RESERVED_NAMES:
            reader.add_finding(
                uri.line, f"`{name}` is a reserved name in `expect`", f"call this sink `{name}-out` or the like"
            )
        elif not re.fullmatch(r"\w[\w .-]{0,99}", name):
            reader.add_finding(
                uri.line,
                "a name in `to` is not in the right form",
                "write `name: URI`, with a name of letters, digits and `-`",
            )
        sinks[name] = _read_uri(reader, uri, f"`{name}` in `to`")
    return sinks


def _read_error_policies(
    reader: NodeReader, node: DesignNode | None, sinks: Mapping[str, str]
) -> tuple[ErrorPolicy, ...]:
    """Return the entries of `onError`, and report a failure that two of them select."""
    policies = []
    covered: set[str] = set()
    for item in reader.read_items(node):
        policy = _read_error_policy(reader, item, sinks)
        failures = {
            *policy.exceptions,
            *(f"status {status}" for status in policy.statuses),
            *(f"smtpStatus {status}" for status in policy.smtp_statuses),
        } or {"any failure"}
        for failure in sorted(failures & covered):
            fix = "give each entry its own `exception` or `status`"
            reader.add_finding(item.line, f"`onError` already has an entry for {failure}", fix)
        covered |= failures
        policies.append(policy)
    return tuple(policies)


def _read_error_policy(reader: NodeReader, node: DesignNode, sinks: Mapping[str, str]) -> ErrorPolicy:
    """Return the `onError` entry in `node`, whose dead letter must be one of `sinks`."""
    fields = reader.read_fields(node, "`onError`", _POLICY_FIELDS)
    dead_letter = reader.read_string(fields.get("deadLetter"), "`deadLetter`")
    if dead_letter and dead_letter not in sinks:
        message = "`deadLetter` is not a name in this flow's `to`"
        reader.add_unknown_name_finding(
            fields["deadLetter"].line, message, dead_letter, sinks, "add the name and its URI to `to`"
        )
    elif "*" in sinks.get(dead_letter, "").partition("?")[0]:
        fix = "give the dead letter sink a URI with no `*`"
        reader.add_finding(
            fields["deadLetter"].line, f"`{dead_letter}` has a dynamic part, which nothing would fill in", fix
        )
    statuses = _read_statuses(reader, fields.get("status"), "`status`", _STATUS_PATTERN, _STATUS_FIX)
    smtp_statuses = _read_statuses(
        reader, fields.get("smtpStatus"), "`smtpStatus`", _SMTP_STATUS_PATTERN, _SMTP_STATUS_FIX
    )
    # A status narrows a class that the errors of its protocol belong to, and adds to any other class.
    narrowed_names = {*(_HTTP_SUPERCLASSES if statuses else ()), *(_SMTP_SUPERCLASSES if smtp_statuses else ())}
    class_names = (
        reader.read_matching_string(item, "`exception`", JAVA_CLASS, JAVA_CLASS_FIX)
        for item in reader.read_items(fields.get("exception"))
    )
    policy = ErrorPolicy(
        retries=_read_retries(reader, fields["retries"]) if "retries" in fields else 0,
        delay_millis=reader.read_duration_millis(fields["delay"], "`delay`") if "delay" in fields else None,
        backoff=_read_backoff(reader, fields["backoff"]) if "backoff" in fields else None,
        dead_letter=dead_letter,
        exceptions=tuple(name for name in class_names if name not in narrowed_names),
        statuses=statuses,
        smtp_statuses=smtp_statuses,
    )
    if policy.retries == UNLIMITED_RETRIES and dead_letter:
        fix = "remove it, or give it an entry of its own with the `status` or `exception` that no retry can fix"
        reader.add_finding(fields["deadLetter"].line, "`deadLetter` is never reached with `retries: unlimited`", fix)
    if policy.retries == UNLIMITED_RETRIES and policy.delay_millis == 0:
        reader.add_finding(fields["delay"].line, "`retries: unlimited` needs a `delay` above 0", "write `delay: 1s`")
    return policy


def _read_retries(reader: NodeReader, node: DesignNode) -> int:
    count = convert_to_data(node)
    if count == "unlimited":
        return UNLIMITED_RETRIES
    if type(count) is int and 0 <= count <= MAX_RETRIES:
        return count
    message = f"`retries` must be a whole number from 0 to {MAX_RETRIES}, or `unlimited`"
    reader.add_finding(node.line, message, "write a number without quotes, or `retries: unlimited`")
    return 0


def _read_statuses(
    reader: NodeReader, node: DesignNode | None, subject: str, pattern: str, fix: str
) -> tuple[str, ...]:
    if node is None:
        return ()
    items = reader.read_items(node)
    if not items:
        reader.add_finding(node.line, f"{subject} is empty", fix)
    return tuple(sorted({reader.read_matching_string(item, subject, pattern, fix).lower() for item in items} - {""}))


def _read_backoff(reader: NodeReader, node: DesignNode) -> float | None:
    """Return the multiplier of the retry delay; `true` means 2."""
    if (is_enabled := parse_boolean(node)) is not None:
        return 2.0 if is_enabled else None
    if isinstance(node.value, str) and JSON_NUMBER.fullmatch(node.value) and 1 <= float(node.value) <= 100:
        return float(node.value)
    reader.add_finding(
        node.line, "`backoff` must be a number from 1 to 100", "write what each delay is multiplied by: `backoff: 2`"
    )
    return None


def _read_steps(reader: NodeReader, node: DesignNode) -> tuple[Any, ...]:
    if not isinstance(node.value, list) or not node.value:
        fix = "write a list such as `- to: {uri: ...}`, or remove `steps` to have a model write the route"
        reader.add_finding(node.line, "`steps` must be a list of Camel's steps", fix)
        return ()
    for step in node.value:
        if not isinstance(step.value, dict) or len(step.value) != 1:
            fix = "start each step with `- `, and indent its options under its name"
            reader.add_finding(step.line, "a step is a mapping with one key, the step's name", fix)
    return tuple(convert_to_data(node))


def _read_examples(reader: NodeReader, node: DesignNode, source: str) -> tuple[Example, ...]:
    """Return the examples of the flow whose `from` is `source`."""
    examples: dict[str, Example] = {}
    slugs: set[str] = set()
    for item in reader.read_items(node):
        finding_count = len(reader.findings)
        example = read_example(reader, item, slugs)
        if example.name and example.name in examples:
            message = f"the example on line {examples[example.name].line} has the same name"
            reader.add_finding(item.line, message, "give each example of a flow its own name")
        if not example.given and len(reader.findings) == finding_count and not source.startswith(_SCHEDULED_SOURCES):
            reader.add_finding(item.line, "this example feeds nothing to the flow", "add `given: {body: ...}`")
        if example.files_after is not None and not source.startswith(_DIRECTORY_SOURCES):
            message = "`filesAfter` needs a flow whose `from` is `file:`, `ftp:`, `ftps:` or `sftp:`"
            reader.add_finding(item.line, message, "remove it")
        has_attachments = any(isinstance(given, ExampleMessage) and given.attachments for given in example.given)
        if has_attachments and not source.startswith(_MAILBOX_SOURCES):
            reader.add_finding(item.line, "`attachments` in `given` needs a flow that reads a mailbox", "remove it")
        has_object = any(isinstance(given, ExampleMessage) and given.body_class for given in example.given)
        if has_object and source.partition(":")[0] not in INTERNAL_SCHEMES:
            message = "`bodyClass` needs a flow whose `from` is `direct:`, `seda:` or `disruptor:`"
            reader.add_finding(item.line, message, "remove it, and give the body as the source delivers it")
        examples[example.name] = _add_implied_poll(example, source)
    if not examples:
        reader.add_finding(
            node.line, "a flow needs at least one example", f"write `examples: {_FLOW_FIELDS['examples']}`"
        )
    return tuple(examples.values())


def _add_implied_poll(example: Example, source: str) -> Example:
    """Return `example` with `given: {}` if it has no `given`, and its rows or arrivals require `source` to fire."""
    needs_poll = example.rows_before or any(example.expect.values())
    if example.given or not (needs_poll and source.startswith(_SCHEDULED_SOURCES)):
        return example
    example = evolve(example, given=(ExampleMessage(),))
    return evolve(example, digest=compute_example_digest(example))
