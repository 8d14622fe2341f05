"""Whether a Simple expression yields message data, given what a route has stored so far."""

import re
from collections import ChainMap, Counter
from typing import NamedTuple
lazy from collections.abc import Iterable, Mapping, Sequence

from camel_kit_checks.analysis.escaping import (
    ALL_SYNTAXES,
    NO_SYNTAX,
    get_encoded_syntaxes,
    get_regex_syntaxes,
    is_numeric_type,
)
from camel_kit_routes import simple
from camel_kit_routes.uris import split_outside_braces
lazy from camel_kit_checks.analysis.escaping import Syntax

MESSAGE = "message"  # data that a sender or a service controls
OPAQUE = "opaque"  # the result of code that is not analysed
OTHER_ROUTE = "other route"  # only under UNSET_HEADERS: the header's own key is its source
BODY = "body"
UNSET_HEADERS = "header.*"

_MAX_ORIGINS = 32
_MAX_NESTING = 8
_REFERENCE = (
    r"(?:in\.)?(?:(?P<body>body)(?![\w(])|(?P<store>header|variable|exchangeProperty)s?"
    r"(?:[.:](?P<name>kafka\.[A-Z_]+|(?:global:|route:)?[\w-]+)|\['?(?P<quoted>[^\]']+)'?\]))"
)
_VALIDATING_OPERATOR = r"[=!]=|=~|regex|in |range|is[ A-Z]"
_CONVERSION = r"(?:(header|variable|exchangeProperty)As\('?([^,']+)'?, *|(?:mandatoryB|b)odyAs\()([^)]+)\)"
# Their result comes from the configuration or the clock, or is a number, a boolean or a digest.
_SAFE_FUNCTIONS = frozenset(
    {"date", "uuid", "random", "id", "exchangeId", "routeId", "routeGroup", "fromRouteId", "stepId", "camelId"}
    | {"messageTimestamp", "threadId", "threadName", "hostname", "hostName", "env", "sys", "sysenv", "properties"}
    | {"propertiesExist", "type", "null", "empty", "newEmpty", "hash", "base64Encode", "size", "length", "sum", "abs"}
    | {"ceil", "floor", "min", "max", "average", "range", "contains", "not", "isEmpty", "isAlpha", "isNumeric"}
    | {"isAlphaNumeric", "bodyType", "kindOfType", "camelContext", "attachmentsSize"}
)
_DECODING_FUNCTIONS = frozenset({"base64Decode", "htmlDecode", "unquote", "jsonpath", "simpleJsonpath", "jq", "xpath"})
_SAFE_RESULT = (
    r"\.(?:size|length|hashCode|isEmpty|statusCode|getStatusCode|(?:int|long|double)Value|class\.\w+)(?:\(\))?$"
    r"|^file:(?:size|length|modified)$"
)
# Headers and properties that Camel sets to a number, a date or a name from the route.
_SAFE_NAME = (
    r"(?i)(?:camel|kafka\.)\w*(?:index|size|count|counter|code|length|offset|partition|timestamp|time|topic|complete"
    r"|modified|redelivered|period|routeid|method|completedby|timername)|firedTime"
)


class TaintOrigin(NamedTuple):
    """One source of a value, and the syntaxes that it has since been escaped for."""

    source: str  # MESSAGE, OPAQUE, or the key of a header, property or variable that another route may set
    escaped_for: frozenset[Syntax] = NO_SYNTAX


class TaintValue(NamedTuple):
    """What a body, header, property or variable may hold. With no origins it is safe in every syntax."""

    origins: frozenset[TaintOrigin] = frozenset()
    validated: frozenset[tuple[str, Syntax]] = frozenset()  # accessors such as `[id]`; "" for the whole value

    def mark_escaped(self, syntaxes: Iterable[Syntax]) -> TaintValue:
        """Return this value, encoded for `syntaxes`."""
        added = frozenset(syntaxes)
        origins = (TaintOrigin(source, escaped_for | added) for source, escaped_for in self.origins)
        return (
            TaintValue(frozenset(origin for origin in origins if origin.escaped_for != ALL_SYNTAXES)) if added else self
        )

    def get_unescaped_sources(self, syntax: Syntax) -> frozenset[str]:
        """Return the source of each origin that is not escaped for `syntax`."""
        return frozenset(source for source, escaped_for in self.origins if syntax not in escaped_for)

    def apply_validation(self) -> TaintValue:
        """Return this value, escaped for the syntaxes for which it was validated as a whole."""
        return self.mark_escaped(syntax for accessor, syntax in self.validated if not accessor)

    def mark_decoded(self) -> TaintValue:
        """Return this value after a parser has undone its encoding."""
        return TaintValue(frozenset(TaintOrigin(origin.source) for origin in self.origins))


SAFE_VALUE = TaintValue()
MESSAGE_VALUE = TaintValue(frozenset({TaintOrigin(MESSAGE)}))
OPAQUE_VALUE = TaintValue(frozenset({TaintOrigin(OPAQUE)}))
OTHER_ROUTE_VALUE = TaintValue(frozenset({TaintOrigin(OTHER_ROUTE)}))


def merge_values(values: Iterable[TaintValue]) -> TaintValue:
    """Return a value that may be any of `values`."""
    unsafe = [value for value in values if value.origins]
    if len(unsafe) <= 1:
        return unsafe[0] if unsafe else SAFE_VALUE
    origins = frozenset(origin for value in unsafe for origin in value.origins)
    validated = unsafe[0].validated.intersection(*(value.validated for value in unsafe))
    return TaintValue(origins, validated) if len(origins) <= _MAX_ORIGINS else MESSAGE_VALUE


def build_key(store: str, name: str) -> str:
    """Return the key of the header, exchangeProperty or variable `name`. Header names ignore case."""
    return f"{store}.{name.lower() if store == 'header' else name}"


class TaintScope:
    """The values at one step of a route, by `BODY` or a key from `build_key`."""

    def __init__(self, values: ChainMap[str, TaintValue]) -> None:
        self.values = values

    def create_branch(self) -> TaintScope:
        """Return a scope for a branch, whose changes do not affect this one."""
        return TaintScope(self.values.new_child())

    def get_changes(self) -> Mapping[str, TaintValue]:
        """Return what was set since `create_branch` made this scope."""
        return self.values.maps[0]

    def merge_branches(self, branches: Sequence[Mapping[str, TaintValue]]) -> None:
        """Continue after exactly one of `branches`, each given by its changes."""
        counts = Counter(key for changes in branches for key in changes)
        merged = {key: [self.get_value(key)] if count < len(branches) else [] for key, count in counts.items()}
        for changes in branches:
            for key, value in changes.items():
                merged[key].append(value)
        self.values.update({key: merge_values(values) for key, values in merged.items()})

    def get_value(self, key: str) -> TaintValue:
        """Return the value under `key`, which this route may not have set."""
        if key in self.values:
            return self.values[key]
        store, _, name = key.partition(".")
        if re.fullmatch(_SAFE_NAME, name):
            return SAFE_VALUE
        if name == "CamelExceptionCaught":
            return MESSAGE_VALUE
        origins = (self.values[UNSET_HEADERS] if store == "header" else OTHER_ROUTE_VALUE).origins
        return TaintValue(frozenset(TaintOrigin(key) if origin.source == OTHER_ROUTE else origin for origin in origins))

    def evaluate_text(self, text: str, depth: int = 0) -> TaintValue:
        """Return the value of the Simple expression `text`."""
        parsed = simple.parse_template(text)
        value = merge_values(self.evaluate_function(function, depth) for function in parsed.outer_functions)
        return value if parsed.skeleton.strip() == simple.FUNCTION_MARKER else TaintValue(value.origins)

    def evaluate_function(self, function: str, depth: int = 0) -> TaintValue:
        """Return the value of `${function}`."""
        if depth > _MAX_NESTING:
            return MESSAGE_VALUE
        name = re.split(r"\W", function, maxsplit=1)[0]
        if name in _SAFE_FUNCTIONS or re.search(_SAFE_RESULT, function):
            return SAFE_VALUE
        if name == "convertTo" and is_numeric_type(function.rpartition(",")[2].removesuffix(")")):
            return SAFE_VALUE
        if reference := _parse_reference(function):
            return self._evaluate_reference(*reference, depth)
        if name == "iif":
            return self.evaluate_text("".join(split_outside_braces(function, ",")[1:]), depth + 1)
        if " ? " in function:
            return self.evaluate_text(function.partition(" ? ")[2], depth + 1)
        if name in {"bean", "ref", "function"}:
            value = OPAQUE_VALUE
        elif "${" in function:
            value = TaintValue(self.evaluate_text(function, depth + 1).origins)
        elif name in {"file", "exception", "exchange", "headers", "variables", "originalBody", "messageAs"}:
            value = MESSAGE_VALUE
        else:
            value = SAFE_VALUE if name in {"map", "list"} else TaintValue(self.get_value(BODY).origins)
        return (
            value.mark_decoded() if name in _DECODING_FUNCTIONS else value.mark_escaped(get_encoded_syntaxes(function))
        )

    def _evaluate_reference(self, key: str, accessor: str, depth: int) -> TaintValue:
        """Return the value under `key`, read through `accessor`, at the nesting level `depth`."""
        value = self.get_value(key) if key else SAFE_VALUE
        if not accessor:
            return value.apply_validation()
        # A method of a validated value, such as `.toLowerCase()`, is as safe as that value.
        validated = {syntax for prefix, syntax in value.validated if _extends_accessor(accessor, prefix)}
        arguments = self.evaluate_text(accessor, depth + 1) if "(" in accessor else SAFE_VALUE
        merged = merge_values((TaintValue(value.origins).mark_escaped(validated), arguments))
        return merged.mark_escaped(get_encoded_syntaxes(accessor) if "(" in accessor else ())

    def assume_outcome(self, predicate: str, outcome: bool) -> set[str]:
        """Mark the values that are validated if the Simple `predicate` gives `outcome`, and return their keys."""
        validations = _find_validations(predicate, outcome)
        for key, accessor, syntax in validations:
            value = self.get_value(key)
            self.values[key] = value._replace(validated=value.validated | {(accessor, syntax)})
        return {key for key, _, _ in validations}


def _extends_accessor(accessor: str, prefix: str) -> bool:
    return accessor == prefix or (accessor.startswith(f"{prefix}.") and accessor.endswith(")"))


def _parse_reference(function: str) -> tuple[str, str] | None:
    """Return the key and the accessor that `${function}` reads. The key is "" for a conversion to a number."""
    if match := re.match(_REFERENCE, function):
        key = match["body"] or build_key(match["store"], match["name"] or match["quoted"])
    elif match := re.match(_CONVERSION, function):
        key = "" if is_numeric_type(match[3]) else build_key(match[1], match[2]) if match[1] else BODY
    else:
        return None
    return key, re.sub(r"\['([^']*)'\]", r"[\1]", function[match.end() :])


def _find_validations(predicate: str, outcome: bool) -> set[tuple[str, str, Syntax]]:
    """Return each key, accessor and syntax that is safe if `predicate` has the result `outcome`."""
    if not re.search(_VALIDATING_OPERATOR, predicate):
        return set()
    parsed = simple.parse_template(predicate)
    words, functions = simple.split_tokens(parsed), iter(parsed.outer_functions)
    if "&&" in words and "||" in words:
        return set()
    terms: list[list[str]] = [[]]
    for word in words:
        if word in {"&&", "||"}:
            terms.append([])
        else:
            terms[-1].append(word)
    results = []
    for term in terms:
        operands = [next(functions, "") for _ in range("".join(term).count(simple.FUNCTION_MARKER))]
        results.append(_find_term_validations(term, operands[0], outcome) if len(operands) == 1 else set())
    # A true conjunction, or a false disjunction, decides every term; otherwise only one term is known to hold.
    return set().union(*results) if ("||" in words) is not outcome else set.intersection(*results)


def _find_term_validations(term: Sequence[str], function: str, outcome: bool) -> set[tuple[str, str, Syntax]]:
    """Return the validations that hold if `term`, a comparison of `${function}`, has the result `outcome`."""
    syntaxes = NO_SYNTAX
    if test := re.fullmatch(r"is(?:Numeric|Alpha|AlphaNumeric)\((?:\$\{(.*)\})?\)", function):
        function, syntaxes = test[1] or BODY, ALL_SYNTAXES if outcome and len(term) == 1 else NO_SYNTAX
    elif len(term) == 3 and term[0] == simple.FUNCTION_MARKER:
        operator = "!==" if term[1] == "!=" else term[1].replace("not ", "!")
        if operator.startswith("!") is not outcome:
            syntaxes = _get_comparison_syntaxes(operator.removeprefix("!"), term[2])
    reference = _parse_reference(function)
    return {(*reference, syntax) for syntax in syntaxes} if reference and reference[0] else set()


def _get_comparison_syntaxes(operator: str, operand: str) -> frozenset[Syntax]:
    if operator == "regex":
        return ALL_SYNTAXES if "{{" in operand else get_regex_syntaxes(operand[1:-1])
    is_fixed = operator in {"==", "=~", "in", "range"} or (operator == "is" and is_numeric_type(operand))
    return ALL_SYNTAXES if is_fixed else NO_SYNTAX
