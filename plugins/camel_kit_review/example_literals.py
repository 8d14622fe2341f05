"""Finds conditions that compare with a value found only in an example, and so pass that example alone."""

import json
import re
lazy from collections.abc import Iterator

from attrs import evolve

from camel_kit_core.api import Refusal, read_text
from camel_kit_design.expectations import list_body_values
from camel_kit_design.model import ExampleMessage
from camel_kit_design.prose import get_prose
from camel_kit_project.route_builder import build_route_definitions
from camel_kit_review.producers import collect_assigned_values
lazy from camel_kit_core.api import Finding
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_routes.model import RouteExpression

_TOKEN = re.compile(r"[^\W_]+(?:[-_.@][^\W_]+)*")
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"|=~ */([^/]*)/")
# The unquoted operand of an equality. An ordering such as `>= 1001` holds for other messages too.
_BARE_OPERAND = re.compile(
    r"(?:(?<![<>])==?~?|\b(?:eq|ne|contains|startsWith|endsWith|in|regex)\b|~~) *(?![\s$'\"=])([\w.@,-]+)"
)
_ORDERED_OPERAND = re.compile(r"(?:[<>]=?|\brange) *(?:'[^']*'|\"[^\"]*\")")
_SUBSCRIPT = re.compile(r"\[ *(?:'[^']*'|\"[^\"]*\") *\]")
_COMPARISON = re.compile(
    r"[!=]=|=~|\[\?|\[[^\[\]]*=|\b(?:equals|contains|starts-?with|ends-?with|matches|case|regex)", re.IGNORECASE
)
_SIMPLE_COMPARISON = re.compile(r"\} +!?(?:==?|=~|~~|contains|regex|in|startsWith|endsWith) ")
_SOURCE_COMPARISON = re.compile(rf"{_COMPARISON.pattern}|\btest=", re.IGNORECASE)
_REFERENCE = re.compile(r"\$\{(?:in\.)?(header|exchangeProperty|variable)s?\.([\w.-]+)\}")
_LANGUAGE_VALUES = frozenset({"true", "false", "null", "0", "1"})
_STEM_LENGTH = 4


def check_example_literals(review: ReviewContext) -> Iterator[Finding]:
    """Report each condition with a literal that occurs in an example's input and nowhere else in the design."""
    conditions = list(_iterate_conditions(review))
    if not conditions:
        return
    example_tokens = set(_iterate_example_tokens(review))
    stated = _StatedTerms(review)
    for file, line, literal in conditions:
        tokens = _TOKEN.findall(literal.replace("\\", ""))
        token = next((token for token in tokens if token.casefold() in example_tokens and token not in stated), None)
        if token:
            message = f"the condition tests for `{token}`, a value that only an example holds"
            fix = "test the field and the rule that the flow describes; a real constant must be named in its prose"
            finding = review.create_finding("spec-example-literal", line, message, fix)
            yield evolve(finding, file=file, remedy="replan-after-fix")


class _StatedTerms:
    """The words and values that a design names outside its examples' messages."""

    def __init__(self, review: ReviewContext) -> None:
        design, flow = review.design, review.flow
        related = [other for other in design.flows.values() if other is flow or flow.id in other.calls]
        settings = [flow.id, flow.source, flow.sinks, flow.steps, design.properties, design.beans, design.schema]
        texts = [
            *(get_prose(design, other) for other in related),
            json.dumps(settings, ensure_ascii=False, default=str),
            *(_read_source(review, name) for name in design.resources),
        ]
        text = "\n".join(texts).casefold()
        # An example's name describes the rule, but may also quote the example's id, which has digits.
        names = " ".join(example.name for example in flow.examples).casefold()
        self.tokens = set(_TOKEN.findall(text))
        self.words = set(_WORD.findall(f"{text} {names}"))
        self.stems = {word[:_STEM_LENGTH] for word in self.words}
        ungrouped = re.sub(r"(?<=\d)[,_ '](?=\d{3})", "", text)
        self.numbers = {float(number) for number in _NUMBER.findall(f"{text} {ungrouped}")}
        replies = (reply for example in flow.examples for replies in example.replies.values() for reply in replies)
        self.numbers.update(reply.status for reply in replies if reply.status)  # an error body often repeats it

    def __contains__(self, token: str) -> bool:
        """Return whether the design states `token`, as a value, a number, or words with the same stems."""
        token = token.casefold()
        if token in self.tokens or token in _LANGUAGE_VALUES:
            return True
        if _NUMBER.fullmatch(token):
            return float(token) in self.numbers
        # `CANCELLED` is named by "cancellations", and `ORDER_CREATED` by "when an order is created".
        return not any(map(str.isdigit, token)) and all(
            word in self.words or (len(word) >= _STEM_LENGTH and word[:_STEM_LENGTH] in self.stems)
            for word in _WORD.findall(token)
        )


def _iterate_conditions(review: ReviewContext) -> Iterator[tuple[str, int, str]]:
    """Yield the file, the line and the text of each literal that a condition compares with."""
    stored = collect_assigned_values(review)
    generated_text = json.dumps(build_route_definitions(review.design, review.flow, []))
    for expression in review.parsed_file.expressions:
        # The condition of a generated handler comes from `onError`.
        if _is_condition(expression) and json.dumps(expression.text) not in generated_text:
            text = review.resolve_placeholders(expression.text)
            constants = [
                review.resolve_placeholders(value)
                for reference in _REFERENCE.findall(text)
                for value, _ in stored.get(reference, ())
                if "${" not in value and len(stored[reference]) == 1 and len(_REFERENCE.sub("", text).split("${")) > 1
            ]
            yield from (
                (review.flow.route_file, expression.line, literal) for literal in (*_list_literals(text), *constants)
            )
    for name in review.flow.files:
        for number, line in enumerate(_read_source(review, name).split("\n"), 1):
            if _SOURCE_COMPARISON.search(line):
                # Source code has many other strings, so only those that look like an id count.
                literals = ("".join(groups) for groups in _QUOTED.findall(line))
                tokens = (token for literal in literals for token in _TOKEN.findall(literal))
                yield from (
                    (name, number, token) for token in tokens if re.search(r"\d", token) and _WORD.search(token)
                )


def _is_condition(expression: RouteExpression) -> bool:
    if expression.language in {"constant", "tokenize"}:
        return False
    pattern = _SIMPLE_COMPARISON if expression.language == "simple" else _COMPARISON
    return expression.predicate or bool(pattern.search(expression.text))


def _list_literals(text: str) -> list[str]:
    """Return the operands of the equality tests in the expression `text`."""
    text = _ORDERED_OPERAND.sub("", _SUBSCRIPT.sub("", text))
    quoted = ["".join(groups) for groups in _QUOTED.findall(text)]
    return [*quoted, *_BARE_OPERAND.findall(_QUOTED.sub("''", text))]


def _iterate_example_tokens(review: ReviewContext) -> Iterator[str]:
    """Yield the values that the examples feed to the route, split into tokens, in lower case."""
    for example in review.flow.examples:
        messages = [*example.given, *(reply for replies in example.replies.values() for reply in replies)]
        values = [
            value
            for rows in example.rows_before.values()
            for row in rows
            for value in row.values()
            if value is not None
        ]
        for message in messages:
            if isinstance(message, ExampleMessage):
                values += [message.key or "", message.file or "", message.path or "", *message.headers.values()]
                values += [text for value in message.variables.values() for text in list_body_values(value)]
                if message.body and message.body.kind == "file":
                    values.append(_read_source(review, message.body.text))
                elif message.body:
                    values += list_body_values(message.body)
        for value in values:
            for token in _TOKEN.findall(str(value).casefold()):
                yield token
                yield token.rpartition(".")[0] or token  # a file's name without its extension


def _read_source(review: ReviewContext, name: str) -> str:
    try:
        return read_text(review.root / name)
    except Refusal:
        return ""  # a missing file has its own finding, and a binary one holds no literal
