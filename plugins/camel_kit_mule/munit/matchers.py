"""The matchers of MUnit Tools and `dw::test::Asserts` that an example can state."""

import re
from enum import Enum, auto
from typing import Any
lazy from collections.abc import Callable, Mapping

from attrs import frozen

from camel_kit_mule.events import ConversionError
from camel_kit_mule.munit.values import Observation, convert_to_text, parse_value


class Relation(Enum):
    EQUALS = auto()
    EQUALS_IGNORING_CASE = auto()
    CONTAINS_TEXT = auto()
    CONTAINS = auto()  # a substring or an item, depending on the actual value
    STARTS_WITH = auto()
    ENDS_WITH = auto()
    IS_NOT_NULL = auto()
    HAS_SIZE = auto()
    HAS_KEY = auto()
    HAS_MEDIA_TYPE = auto()


_PATTERNS = frozendict(
    {
        Relation.EQUALS: "{}",
        Relation.EQUALS_IGNORING_CASE: "(?iu:{})",
        Relation.CONTAINS_TEXT: ".*{}.*",
        Relation.CONTAINS: ".*{}.*",
        Relation.STARTS_WITH: "{}.*",
        Relation.ENDS_WITH: ".*{}",
        Relation.HAS_MEDIA_TYPE: "(?i:{})(;.*)?",
    }
)


@frozen
class Matcher:
    relation: Relation
    operand: Any = None

    def format_pattern(self) -> str:
        """Return the regular expression for this matcher of text."""
        text = re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", convert_to_text(self.operand)).replace("'", r"\x27")
        return _PATTERNS[self.relation].format(text.replace("\n", r"\n").replace("\r", r"\r"))


@frozen
class Assertion:
    """The result of `actual must matchers`, and of a comparison with a result of the flow."""

    actual: Any
    matchers: tuple[Matcher, ...]


def format_text_matcher(*matchers: Matcher) -> str:
    """Return the design spec's matcher for a text that satisfies all of `matchers`."""
    *others, last = (matcher.format_pattern() for matcher in matchers)
    lookaheads = "".join(f"(?={pattern}\\z)" for pattern in others)
    return f"@matches('(?s){lookaheads}{last}')@"


def list_matchers(*values: Any) -> tuple[Matcher, ...]:
    """Return the matchers in `values`, each of which is a matcher or a list of them."""
    matchers: list[Matcher] = []
    for value in values:
        if isinstance(value, list):
            matchers += list_matchers(*value)
        elif isinstance(value, Matcher):
            matchers.append(value)
        else:
            raise ConversionError("its matcher is not one that an example can state")
    return tuple(matchers)


def _create_size_matcher(size: Any) -> Matcher:
    if isinstance(size, Matcher) and size.relation is Relation.EQUALS:
        size = size.operand
    if type(parse_value(size)) is not int:
        raise ConversionError("an example can expect only an exact size")
    return Matcher(Relation.HAS_SIZE, size)


def _create_equality_matcher(expected: Any) -> Matcher:
    if isinstance(expected, Observation):
        raise ConversionError("it compares two results of the flow")
    return Matcher(Relation.EQUALS, expected)


def _combine_matchers(*matchers: Any) -> list[Matcher]:
    return list(list_matchers(*matchers))


def _bind_relation(relation: Relation) -> Callable[[Any], Matcher]:
    return lambda operand: Matcher(relation, operand)


MATCHER_FUNCTIONS: Mapping[str, Callable[..., Any]] = frozendict(
    equalTo=_create_equality_matcher,
    equalToIgnoringCase=_bind_relation(Relation.EQUALS_IGNORING_CASE),
    containsString=_bind_relation(Relation.CONTAINS_TEXT),
    contain=_bind_relation(Relation.CONTAINS),
    startsWith=_bind_relation(Relation.STARTS_WITH),
    startWith=_bind_relation(Relation.STARTS_WITH),
    endsWith=_bind_relation(Relation.ENDS_WITH),
    endWith=_bind_relation(Relation.ENDS_WITH),
    nullValue=lambda: Matcher(Relation.EQUALS),
    beNull=lambda: Matcher(Relation.EQUALS),
    notNullValue=lambda: Matcher(Relation.IS_NOT_NULL),
    notBeNull=lambda: Matcher(Relation.IS_NOT_NULL),
    isEmptyString=lambda: Matcher(Relation.EQUALS, ""),
    hasSize=_create_size_matcher,
    haveSize=_create_size_matcher,
    hasKey=_bind_relation(Relation.HAS_KEY),
    haveKey=_bind_relation(Relation.HAS_KEY),
    withMediaType=_bind_relation(Relation.HAS_MEDIA_TYPE),
    both=_combine_matchers,
    allOf=_combine_matchers,
    must=lambda actual, matchers: Assertion(actual, list_matchers(matchers)),
)
