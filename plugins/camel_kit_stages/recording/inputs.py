"""Derives inputs for a route with no model: from samples, from its conditions, and from failures of its sinks."""

import base64
import re
from decimal import Decimal
from typing import Any, NamedTuple
lazy from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from camel_kit_catalog.schemes import (
    COMMON_FILE_SCHEMES,
    DISCARDING_SCHEMES,
    HTTP_CLIENT_SCHEMES,
    SCHEDULER_SCHEMES,
)
from camel_kit_design.model import Example, ExampleMessage, MessageBody, StubbedError, WaitAction
from camel_kit_design.parser.examples import JAVA_CLASS, build_text_body
from camel_kit_design.parser.paths import is_portable
from camel_kit_design.revision.example_writer import NumberText, format_json, parse_json
from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_stages.recording.conditions import (
    PLACEHOLDER_VALUE,
    Comparison,
    list_comparisons,
    list_input_headers,
    list_random_ranges,
)
from camel_kit_stages.recording.http_requests import find_http_request
from camel_kit_verify.recording.body_patterns import build_body
lazy from camel_kit_stages.recording.project_routes import ProjectRoute, ProjectRoutes
lazy from camel_kit_verify.recording.observation import Observation

_DEFAULT_BODIES = frozendict(
    {
        "message.txt": ("a text", "hello"),
        "message.json": ("JSON", '{"id": 1}'),
        "message.xml": ("XML", "<message/>"),
        "number.txt": ("a numeric", "7"),
    }
)
_CONNECTION_ERRORS = frozenset({"java.io.IOException", "java.lang.Exception", "java.lang.Throwable"})
_MAX_BATCH_SIZE = 50
_MAX_NAME_LENGTH = 120


class Candidate(NamedTuple):
    """An input to try."""

    example: Example
    is_given: bool = False  # a person or a worker chose it
    is_default: bool = False  # nothing suggests that the route accepts it, so an error says nothing about the route
    boundary: Comparison | int | None = None  # the comparison, batch size or timeout whose limit it has


class InputGenerator:
    """Generates the candidates for `route`, whose flow is `flow_id`."""

    def __init__(self, flow_id: str, route: ProjectRoute, project_routes: ProjectRoutes) -> None:
        self._flow_id = flow_id
        self._route = route
        self._project_routes = project_routes
        self._scheme = project_routes.get_source_scheme(route)
        self._routes = project_routes.list_reachable_routes(route)
        self._nodes = [node for reached in self._routes for node in reached.list_nodes()]
        self._comparisons = list_comparisons(self._routes, project_routes.public_properties)
        self._random_ranges = list_random_ranges(self._routes, project_routes.public_properties)
        self._has_input = self._scheme not in {*SCHEDULER_SCHEMES, "sql"}

    def generate_seeds(self, samples: Mapping[str, bytes]) -> Iterator[Candidate]:
        """Yield a candidate for each of `samples`, by file name, and then for each default body."""
        if not self._has_input:
            yield self._create_candidate("one firing", ExampleMessage())
            return
        request = self._build_request()
        if request.method in {"GET", "HEAD", "DELETE"}:
            yield self._create_candidate(f"{request.method} {request.path}", request)
            return
        reads_text = any(comparison.part == "body" for comparison in self._comparisons)
        for name, content in samples.items():
            message = self._build_message(request, name, _build_sample_body(content, keeps_layout=reads_text))
            yield self._create_candidate(f"sample {name}", message)._replace(is_given=True)
        for name, (label, text) in self._build_default_bodies().items():
            message = self._build_message(request, name, build_body(text))
            yield self._create_candidate(f"{label} message", message)._replace(is_default=True)

    def generate_variations(
        self, example: Example, observation: Observation, sinks: Mapping[str, str]
    ) -> Iterator[Candidate]:
        """Yield changed copies of `example`, which gave `observation`. `sinks` are the flow's URIs by name."""
        if example.replies:
            return
        if observation.is_holding or any(node.name == "idempotentConsumer" for node in self._nodes):
            yield from self._repeat_input(example)
        if self._has_input and len(example.given) == 1 and isinstance(message := example.given[0], ExampleMessage):
            for comparison in self._comparisons:
                for value in comparison.list_values():
                    varied = _rename_example(example, f"{comparison.subject} {value}")
                    boundary = comparison if comparison.is_boundary(value) else None
                    for changed in _set_value(message, comparison, value):
                        yield Candidate(evolve(varied, given=(changed,)), boundary=boundary)
        yield from self._vary_random_value(example)
        for name in observation.messages:
            if name in sinks:
                yield from _vary_replies(example, name, sinks[name].partition(":")[0], self._list_handled_exceptions())

    def generate_forwarded_input(self, example: Example) -> Iterator[Candidate]:
        """Yield the body, the headers and the variables that `example` gives to a flow that calls this one."""
        message = example.given[0] if example.given else None
        if isinstance(message, ExampleMessage) and not self._build_request().path:
            forwarded = ExampleMessage(
                body=message.body, headers=message.headers, body_class=message.body_class, variables=message.variables
            )
            yield self._create_candidate(example.name, forwarded)

    def add_random_value(self, example: Example) -> Example:
        """Return `example` with a value for `random`, if it has none and the routes call that function."""
        if example.random_value is not None or not self._random_ranges:
            return example
        values = self._random_ranges[0]
        return evolve(example, random_value=values[len(values) // 2])

    def _vary_random_value(self, example: Example) -> Iterator[Candidate]:
        """Yield `example` with `random` around each integer that a condition has, and at the ends of each range."""
        boundaries: dict[int, Comparison | None] = {}
        for comparison in self._comparisons:
            for text in comparison.list_values():
                if re.fullmatch(r"-?\d+", text) and not boundaries.get(int(text)):
                    boundaries[int(text)] = comparison if comparison.is_boundary(text) else None
        for value in dict.fromkeys([*boundaries, *(values[end] for values in self._random_ranges for end in (0, -1))]):
            if any(value in values for values in self._random_ranges):
                varied = evolve(_rename_example(example, f"random {value}"), random_value=value)
                yield Candidate(varied, boundary=boundaries.get(value))

    def _create_candidate(self, name: str, message: ExampleMessage) -> Candidate:
        name = " ".join(name.split())[:_MAX_NAME_LENGTH]
        example = Example(name, f"{self._flow_id}/{name}", "", 0, "", given=(message,), record=True)
        return Candidate(self.add_random_value(example))

    def _list_handled_exceptions(self) -> list[str]:
        """Return the classes that the routes' error handlers name, except for those that a broken connection has."""
        handlers = (node for node in self._nodes if node.name in {"onException", "doCatch"})
        names = dict.fromkeys(item.text for node in handlers for item in node.get_list("exception"))
        return [name for name in names if re.fullmatch(JAVA_CLASS, name) and name not in _CONNECTION_ERRORS]

    def _build_default_bodies(self) -> Mapping[str, tuple[str, str]]:
        """Return the label and the text of each default body by file name. For a splitter, the text has two parts."""
        if not any(node.name == "split" for node in self._nodes):
            return _DEFAULT_BODIES
        tokens = dict.fromkeys(node.get_text("token") or "," for node in self._nodes if node.name == "tokenize")
        outer, *inner = (token.replace(r"\n", "\n").replace(r"\r", "\r") for token in tokens or [","])
        parts = (f"one{inner[0]}two", f"three{inner[0]}four") if inner else ("one", "two")  # for a nested splitter
        return _DEFAULT_BODIES | {"message.txt": ("a two-part", outer.join(parts))}

    def _build_request(self) -> ExampleMessage:
        """Return the method and the path with which a client reaches the route, or else the headers that it reads."""
        headers = dict.fromkeys(list_input_headers(self._routes), PLACEHOLDER_VALUE)
        method, path = find_http_request(self._route.route, self._project_routes)
        if not path:
            return ExampleMessage(headers=headers)
        variables = re.findall(r"\{(\w+)\}", path)
        return ExampleMessage(
            method=method.upper() or None,
            path=re.sub(r"\{\w+\}", PLACEHOLDER_VALUE, path),
            headers={name: value for name, value in headers.items() if name not in variables},
        )

    def _build_message(self, request: ExampleMessage, file_name: str, body: MessageBody) -> ExampleMessage:
        if self._scheme not in COMMON_FILE_SCHEMES:
            return evolve(request, body=body)
        assert self._route.route.source is not None
        required_name = self._project_routes.resolve_endpoint(self._route.route.source).options.get("fileName", "")
        names = (name for name in (required_name, file_name) if name and "$" not in name and is_portable(name))
        return ExampleMessage(body=body, file=next(names, "message"))

    def _repeat_input(self, example: Example) -> Iterator[Candidate]:
        """Yield inputs that repeat the message of `example`, to complete a batch by its size or by its timeout."""
        if len(example.given) != 1:
            return

        def list_numbers(*options: str) -> list[int]:
            texts = (node.get_text(option) for node in self._nodes for option in options)
            resolved = (resolve_placeholders(text, self._project_routes.properties) for text in texts)
            return [int(text) for text in resolved if text.isdecimal() and int(text)]

        sizes = [size for size in list_numbers("completionSize") if size <= _MAX_BATCH_SIZE]
        for size in dict.fromkeys([*sizes, 2]):
            repeated = evolve(_rename_example(example, f"{size} times"), given=example.given * size)
            yield Candidate(repeated, boundary=size if size in sizes else None)
        for millis in list_numbers("completionTimeout", "completionInterval"):
            given = (*example.given * 2, WaitAction(millis + 1000))  # Camel checks for timeouts once a second
            yield Candidate(evolve(_rename_example(example, "twice, then a wait"), given=given), boundary=millis)


def _rename_example(example: Example, change: str) -> Example:
    name = " ".join(f"{example.name}, {change}".split())[:_MAX_NAME_LENGTH].rstrip()
    return evolve(example, name=name, criterion=f"{example.criterion.partition('/')[0]}/{name}")


def _build_sample_body(content: bytes, *, keeps_layout: bool) -> MessageBody:
    """Return the body for `content`. With `keeps_layout`, JSON is text, which a test sends with its white space."""
    try:
        text = content.decode()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        return MessageBody("binary", base64.b64encode(content).decode())
    return build_text_body(text) if keeps_layout else build_body(text)


def _vary_replies(example: Example, name: str, scheme: str, exceptions: Sequence[str]) -> Iterator[Candidate]:
    """Yield copies of `example` in which the sink `name`, whose URI has `scheme`, fails, also with `exceptions`."""
    if scheme in DISCARDING_SCHEMES - {"mock"}:
        return
    replies = {f"{name} fails": ExampleMessage(error=StubbedError("connection reset"))}
    if scheme in HTTP_CLIENT_SCHEMES:
        replies |= {f"{name} answers {status}": ExampleMessage(status=status) for status in (404, 500)}
    for class_name in exceptions:
        replies[f"{name} throws {class_name.rpartition('.')[2]}"] = ExampleMessage(
            error=StubbedError("failed", class_name)
        )
    for change, reply in replies.items():
        yield Candidate(evolve(_rename_example(example, change), replies={name: (reply,)}))


def _set_value(message: ExampleMessage, comparison: Comparison, value: str) -> Iterator[ExampleMessage]:
    """Yield `message` with `value` in the part that `comparison` seems to read, unless it has no such part."""
    name, body = comparison.subject, message.body
    if comparison.part == "header":
        yield evolve(message, headers={**message.headers, name: value})
    elif comparison.part == "file" and message.file:
        file_name = value if name == "name" and "." in value[1:] else f"message.{value.lstrip('.')}"
        yield from [evolve(message, file=file_name)] if is_portable(file_name) and "/" not in file_name else []
    elif comparison.part == "body" and body and body.kind == "text":
        yield evolve(message, body=build_text_body(value))
    elif comparison.part == "field" and body and body.kind == "json":
        data, json_value = parse_json(body.text), _convert_to_json(value, comparison)
        if not _set_member(data, name, json_value) and isinstance(data, dict):
            data[name] = json_value
        yield evolve(message, body=MessageBody("json", format_json(data)))
    elif comparison.part == "field" and body and body.kind == "xml" and not re.search("[<&\"']", value):
        pattern = rf"""(<(?:\w+:)?{re.escape(name)}(?:\s[^<>]*)?(?<!/)>)[^<]*(?=</)|(\s{re.escape(name)}=["'])[^"']*"""
        yield evolve(message, body=build_body(re.sub(pattern, lambda match: (match[1] or match[2]) + value, body.text)))


def _convert_to_json(value: str, comparison: Comparison) -> object:
    if comparison.is_quoted:
        return value
    return {"true": True, "false": False}.get(value, NumberText(Decimal(value)) if comparison.is_number else value)


def _set_member(data: Any, name: str, value: object) -> bool:
    """Set the first member called `name` in `data`, at any depth. Return whether there is one."""
    if isinstance(data, dict) and name in data:
        data[name] = value
        return True
    children = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return any(_set_member(child, name, value) for child in children)
