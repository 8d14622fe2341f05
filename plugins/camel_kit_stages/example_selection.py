"""Selects the examples that a brief quotes."""

import re
lazy from collections.abc import Collection, Mapping

from camel_kit_design.steps import iterate_keys
from camel_kit_stages.brief_excerpts import select_representative_criteria, split_examples
from camel_kit_syntax.yaml_tree import YamlError, convert_to_data, parse_yaml
lazy from camel_kit_design.model import Example, Flow

MAX_UNABRIDGED_EXAMPLE_CHARACTERS = 1_600
MAX_FORMAT_EXAMPLE_CHARACTERS = 1_000
MIN_PROSE_CHARACTERS = 600  # with less prose, the examples are the specification
_METADATA_KEYS = frozenset({"name", "covers"})
_INPUT_KEYS = frozenset({"given", "replies", "before", "properties"})
_TOKEN = re.compile(r"\w+")
# The keys and matchers of the example format, which say nothing about a flow.
_FORMAT_TOKENS = frozenset(
    {*_INPUT_KEYS, "expect", "reply", "error", "true", "True", "None", "database", "after", "filesAfter", "unordered"}
    | {"body", "headers", "key", "file", "method", "path", "status", "delay", "times", "wait", "restart", "level"}
    | {"absent", "present", "ignore", "matches"}
)


def select_informative_criteria(flow: Flow) -> set[str]:
    """Return the criteria of the examples of `flow` that an implementer needs in addition to the prose.

    These are the first example, and each one that is recorded or has a field or an expected word that the prose and
    its own input lack. Examples with a new sink, kind of reply or computed value fill the remainder of
    `MAX_UNABRIDGED_EXAMPLE_CHARACTERS`.
    """
    texts = split_examples(flow)
    specification = flow.section.partition("\nexamples:")[0]
    prose = specification.partition("```yaml flow")[0]
    if len(prose) < MIN_PROSE_CHARACTERS or sum(map(len, texts.values())) <= MAX_UNABRIDGED_EXAMPLE_CHARACTERS:
        return {example.criterion for example in flow.examples}
    required_criteria, optional_criteria = {flow.examples[0].criterion}, select_representative_criteria(flow)
    known_tokens, known_replies = {*_FORMAT_TOKENS, *_TOKEN.findall(specification)}, set[tuple[object, ...]]()
    for example in flow.examples:
        tokens, replies = _collect_required_tokens(texts[example.criterion]), _collect_reply_kinds(example)
        if example.recorded or tokens is None or any(map(_is_word, tokens - known_tokens)):
            required_criteria.add(example.criterion)
        elif not (tokens <= known_tokens and replies <= known_replies):
            optional_criteria.add(example.criterion)
        known_tokens |= tokens or set()
        known_replies |= replies
    return _extend_criteria(texts, required_criteria, optional_criteria, MAX_UNABRIDGED_EXAMPLE_CHARACTERS)


def select_format_criteria(flow: Flow) -> set[str]:
    """Return the criteria of the examples of `flow` that show a designer how to write a further one."""
    first_criteria = {example.criterion for example in flow.examples[:1]}
    optional_criteria = select_representative_criteria(flow)
    return _extend_criteria(split_examples(flow), first_criteria, optional_criteria, MAX_FORMAT_EXAMPLE_CHARACTERS)


def _extend_criteria(
    texts: Mapping[str, str], criteria: set[str], optional_criteria: Collection[str], max_length: int
) -> set[str]:
    """Return `criteria` and each of `optional_criteria` that keeps the total length of `texts` within `max_length`."""
    selected = set(criteria)
    length = sum(len(text) for criterion, text in texts.items() if criterion in selected)
    for criterion, text in texts.items():
        if criterion in optional_criteria and criterion not in selected and length + len(text) <= max_length:
            selected.add(criterion)
            length += len(text)
    return selected


def _is_word(token: str) -> bool:
    """Return whether `token` can be a field name or a literal. One with a digit is usually computed from the input."""
    return len(token) > 1 and not any(map(str.isdigit, token))


def _collect_required_tokens(example_text: str) -> set[str] | None:
    """Return the tokens of the input's keys, and those of the expectations that are in no input value.

    Returns None if `example_text` does not parse on its own.
    """
    try:
        [example] = convert_to_data(parse_yaml(example_text))
    except YamlError:
        return None
    inputs = {key: value for key, value in example.items() if key in _INPUT_KEYS}
    expectations = {key: value for key, value in example.items() if key not in _INPUT_KEYS | _METADATA_KEYS}
    input_tokens = _collect_tokens(inputs)
    return (_collect_tokens(expectations) - input_tokens) | set(_TOKEN.findall(" ".join(iterate_keys(inputs))))


def _collect_tokens(value: object) -> set[str]:
    """Return the words and numbers in the keys and scalars of `value`, at any depth."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return set().union(*map(_collect_tokens, value)) if isinstance(value, list) else set(_TOKEN.findall(str(value)))


def _collect_reply_kinds(example: Example) -> set[tuple[object, ...]]:
    """Return the sink, status, delay and error of each reply in `example`. The expected reply has the sink ""."""
    replies = {**example.replies, "": (example.reply,) if example.reply else ()}
    return {
        (sink, reply.status, reply.delay_millis, bool(reply.error))
        for sink, messages in replies.items()
        for reply in messages
    }
