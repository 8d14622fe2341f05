"""The syntax of the Simple language, as Camel's parser implements it."""

import re
from functools import lru_cache
from typing import NamedTuple
lazy from collections.abc import Iterator

from camel_kit_catalog.catalog import get_camel_release
from camel_kit_routes.suggestions import find_suggestion, format_suggestion
lazy from camel_kit_catalog.catalog import Catalog

FUNCTION_MARKER = "\x01"  # stands for a whole ${...} in a skeleton
TERNARY_SINCE = (4, 18)
OPERATORS_IN_BRACES_SINCE = (4, 23)
EXACT_DECIMALS_SINCE = (4, 23)
_ALL_OPERATORS_IN_BRACES_SINCE = (4, 24)
_LATE_OPERATORS_IN_BRACES = frozenset({"?:", "equals", "!equals", "!startsWith", "!endsWith"})
_INVALID_OPERATORS = frozenset("+-*/=?")

_BRACES = re.compile(r"\$\{|\$simple\{|\}")
_COMMON_FUNCTION = re.compile(r"(?:body|(?:headers?|variable|exchangeProperty|exception)\.[\w-]+)(?:\[[\w-]+\]|\.\w+)*")
_TOKEN = re.compile(r"""(?:not (?:contains|regex|in|is|range)|(?:starts|ends) with)(?=\s)|(?:'[^']*'|"[^"]*"|\S)+""")
_OPERAND = re.compile(rf"""{FUNCTION_MARKER}(?:\+\+|--)?|'[^']*'|"[^"]*"|-?\.?\d[\d.,]*|null|true|false|[A-Za-z]\d+""")
_OPERATORS = frozenset(
    {"==", "!=", "=~", "!=~", ">", ">=", "<", "<=", "~~", "!~~", "startsWith", "endsWith", "starts with", "ends with"}
    | {f"{negation}{word}" for word in ("contains", "regex", "in", "is", "range") for negation in ("", "!", "not ")}
)
_OPERATOR_CORRECTIONS = {
    "=": "==",
    "===": "==",
    "eq": "==",
    "equals": "==",
    "<>": "!=",
    "!==": "!=",
    "ne": "!=",
    "!equals": "!=",
    "and": "&&",
    "&": "&&",
    "or": "||",
    "|": "||",
    "=>": ">=",
    "=<": "<=",
    "gt": ">",
    "lt": "<",
    "matches": "regex",
    "like": "regex",
    "between": "range",
    "includes": "contains",
}
# What may follow a function's name, beyond what the catalog lists. The empty text stands for nothing.
_UNLISTED_FUNCTION_SUFFIXES = {
    **dict.fromkeys(("body", "exchange", "exception", "camelContext"), ("", ".", "[", "?")),
    **dict.fromkeys(("header", "variable", "exchangeProperty"), (".", ":", "[", "?")),
    **dict.fromkeys(("headers", "variables"), ("", ".", ":", "[", "?")),
    **dict.fromkeys(("env", "sysenv", "bean"), (".", ":")),
    **dict.fromkeys(("uuid", "messageHistory", "hostname", "logExchange"), ("",)),
    **dict.fromkeys(("date", "date-with-timezone", "file"), (":",)),
}
_FUNCTION_CORRECTIONS = {
    "property": "exchangeProperty.NAME",
    "exchangeProperties": "exchangeProperty.NAME",
    "var": "variable.NAME",
    "now": "date:now:yyyy-MM-dd",
    "date": "date:now:yyyy-MM-dd",
    "messageId": "id",
    "hostName": "hostname",
    "out": "body",
    "payload": "body",
}
_OPERATOR_INSIDE = r" (==|!=|[<>]=?|&&|\|\||[-+*/=?]|\?:|!?(?:contains|regex|equals|startsWith|endsWith))(?= )"
_DATE_COMMANDS = ("now", "millis", "exchangeCreated", "file", "header.", "variable.", "exchangeProperty.")


class SyntaxProblem(NamedTuple):
    """A problem in a Simple text, without a location."""

    rule: str
    message: str
    fix: str
    function_name: str = ""  # of a function that the project may define itself
    is_operator_error: bool = False  # no placeholder's value can correct it


class SimpleTemplate(NamedTuple):
    """A Simple text. `skeleton` is that text with FUNCTION_MARKER in place of each outermost `${...}`."""

    skeleton: str
    outer_functions: list[str]  # what each FUNCTION in the skeleton holds
    functions: list[str]  # those and the nested ones
    is_closed: bool


def parse_template(text: str) -> SimpleTemplate:
    """Split `text` into its literal text and its functions."""
    skeleton, outer, functions, end_offset = [], [], [], 0
    starts: list[int] = []
    for brace in _BRACES.finditer(text):
        if brace[0] != "}":
            if not starts:
                skeleton.append(text[end_offset : brace.start()])
            starts.append(brace.end())
        elif starts:
            start = starts.pop()
            functions.append(text[start : min(brace.start(), start + 2000)])
            if not starts:
                outer.append(functions[-1])
                end_offset = brace.end()
    return SimpleTemplate(FUNCTION_MARKER.join([*skeleton, text[end_offset:]]), outer, functions, not starts)


def split_tokens(parsed: SimpleTemplate) -> list[str]:
    """Return the operands and operators of the predicate `parsed`."""
    return _TOKEN.findall(parsed.skeleton)


def find_syntax_problems(parsed: SimpleTemplate, is_predicate: bool, catalog: Catalog) -> Iterator[SyntaxProblem]:
    """Yield the problems of `parsed` in the Simple of `catalog`. With `is_predicate`, check its operators too."""
    if not parsed.is_closed:
        yield SyntaxProblem("simple-syntax", "a ${ is never closed", "add the missing }")
        return
    for function in dict.fromkeys(parsed.functions):
        if not _COMMON_FUNCTION.fullmatch(function) and (syntax_problem := check_function(function, catalog)):
            yield syntax_problem
    if is_predicate and (syntax_problem := check_predicate(parsed, catalog)):
        yield syntax_problem


def check_function(function: str, catalog: Catalog) -> SyntaxProblem | None:
    """Return the problem of `${function}` in the Simple of `catalog`, or None."""
    release, suffixes_by_name = get_camel_release(catalog), _index_function_suffixes(catalog)
    if release >= OPERATORS_IN_BRACES_SINCE:
        function = function.removeprefix("!")
    if function != function.strip():
        return SyntaxProblem(
            "simple-syntax", "a function has a space just inside its braces", f"write ${{{function.strip()}}}"
        )
    unprefixed = re.sub(r"^in\.(?=body|header)", "", function)
    name, suffix = re.match(r"(date-with-timezone|\w*)(.?)", unprefixed).groups()  # type: ignore[union-attr]
    if function.startswith("${") or (" ? " in function and release >= TERNARY_SINCE):
        return None
    unquoted_text = re.sub(r"'[^']*'|\"[^\"]*\"", "''", unprefixed)
    operators = re.findall(_OPERATOR_INSIDE, unquoted_text.rpartition(")")[2])
    if operators and name in _UNLISTED_FUNCTION_SUFFIXES and not name.startswith(("date", "env")):
        unsupported = (operator for operator in operators if not _is_read_inside_braces(operator, release))
        return next((_describe_operator_inside_braces(function, operator, release) for operator in unsupported), None)
    if suffix not in suffixes_by_name.get(name, ()):
        return _describe_unknown_function(function, name, catalog) if catalog.get_simple_functions() else None
    if (
        unquoted_text.count("(") != unquoted_text.count(")")
        or unquoted_text.count("[") != unquoted_text.count("]")
        or unquoted_text.endswith(".")
    ):
        return (
            None
            if name == "date" or name == "replace"
            else SyntaxProblem(
                "simple-syntax", f"${{{function}}} is incomplete", "close each ( and [, and end on a name"
            )
        )
    return _check_argument(name, unprefixed.partition(":")[2], catalog)


def _check_argument(name: str, argument: str, catalog: Catalog) -> SyntaxProblem | None:
    """Return the problem of `argument` of the function `name`, which is checked for `date` and `file`."""
    if name == "date" and not argument.startswith((*_DATE_COMMANDS, "$")):
        return SyntaxProblem("simple-function", f"date:{argument} does not say which date", "write ${date:now:PATTERN}")
    known = (catalog.get_language("file") or {}).get("functions", ()) if name == "file" else ()
    if known and f"file:{argument}" not in {*known, "file:ext"}:
        return SyntaxProblem(
            "simple-function", f"Simple has no function file:{argument}", format_suggestion(f"file:{argument}", known)
        )
    return None


def _is_read_inside_braces(operator: str, release: tuple[int, ...]) -> bool:
    since = _ALL_OPERATORS_IN_BRACES_SINCE if operator in _LATE_OPERATORS_IN_BRACES else OPERATORS_IN_BRACES_SINCE
    return operator not in _INVALID_OPERATORS and release >= since


def _describe_operator_inside_braces(function: str, operator: str, release: tuple[int, ...]) -> SyntaxProblem:
    """Return the problem that Camel `release` does not evaluate `operator` inside `function`."""
    left, _, right = function.partition(f" {operator} ")
    message = f"{operator} inside ${{...}} is read as part of a name"
    if operator in "+-*/":
        return SyntaxProblem(
            "simple-syntax", message, "Simple has no arithmetic operators: compute it in groovy, jq or a bean"
        )
    if operator == "=" or (operator.endswith("equals") and release < OPERATORS_IN_BRACES_SINCE):
        operator = _OPERATOR_CORRECTIONS[operator]
    if operator == "?" or " ? " in right or (operator == "?:" and release < TERNARY_SINCE):
        return SyntaxProblem("simple-syntax", message, "write ${iif(${...} > 1,yes,no)}, or use a choice")
    return SyntaxProblem("simple-syntax", message, f"end the function before the operator: ${{{left}}} {operator} ...")


def _describe_unknown_function(function: str, name: str, catalog: Catalog) -> SyntaxProblem:
    """Return the problem that `catalog` has no function `name`, with which `function` starts."""
    signatures = _index_signatures(catalog)
    if name in _FUNCTION_CORRECTIONS:
        fix = f"write ${{{_FUNCTION_CORRECTIONS[name].replace('NAME', function.partition('.')[2] or 'NAME')}}}"
    elif function.startswith("!"):
        fix = f"write ${{{function[1:]}}} == false"
    elif name in signatures:
        fix = f"write ${{{signatures[name]}}}"
    elif suggestion := find_suggestion(name, signatures, 0.72):
        fix = f"write ${{{suggestion}{function[len(name) :]}}}"
    else:
        fix = f"write ${{header.{name}}} (a header), ${{body[{name}]}} (a field) or {{{{{function}}}}} (a property)"
    return SyntaxProblem(
        "simple-function", f"Simple in Camel {catalog.target.camel_version} has no function {function}", fix, name
    )


@lru_cache(maxsize=8)
def _index_signatures(catalog: Catalog) -> dict[str, str]:
    """Return the first signature of each function in `catalog`, by name."""
    listed = reversed([*catalog.get_simple_functions(), "file:name", "hostname"])
    return {re.split(r"[(.:]", signature)[0]: signature for signature in listed}


@lru_cache(maxsize=8)
def _index_function_suffixes(catalog: Catalog) -> dict[str, set[str]]:
    """Return the characters that may follow the name of each function in `catalog`."""
    suffixes_by_name = {name: set(suffixes) for name, suffixes in _UNLISTED_FUNCTION_SUFFIXES.items()}
    for signature in catalog.get_simple_functions():
        name = re.split(r"[(.:]", signature)[0]
        if name not in {"date", "date-with-timezone", "bean", "hostName"}:
            suffix = signature[len(name) :][:1]
            suffixes_by_name.setdefault(name, set()).update(
                ("", "(", ".", ":", "[") if "ttachment" in name else (suffix,)
            )
    suffixes_by_name.get("not", set()).add("(")
    return suffixes_by_name


@lru_cache(maxsize=8)
def _get_operators(catalog: Catalog) -> frozenset[str]:
    listed = (catalog.get_language("simple") or {}).get("operators", {})
    newer = {"!startsWith", "!endsWith"} if get_camel_release(catalog) >= TERNARY_SINCE else set()
    return _OPERATORS | newer | {name for name, operator in listed.items() if operator.get("operatorKind") == "binary"}


def check_predicate(parsed: SimpleTemplate, catalog: Catalog) -> SyntaxProblem | None:
    """Return the first problem of the predicate `parsed`, or None.

    A predicate is comparisons or single values, joined by && and ||, with white space around every operator.
    """
    words, operators = split_tokens(parsed), _get_operators(catalog)
    if not {"?", "?:", "~>", "?~>"}.isdisjoint(words) and get_camel_release(catalog) >= TERNARY_SINCE:
        return None
    if get_camel_release(catalog) >= OPERATORS_IN_BRACES_SINCE:
        words = [word.removeprefix("!") if word.startswith(f"!{FUNCTION_MARKER}") else word for word in words]
    position = 0
    while True:
        left, operator, right = (*words[position : position + 3], "", "", "")[:3]
        if not _OPERAND.fullmatch(left) or (left[0] not in f"{FUNCTION_MARKER}'\"" and operator in operators):
            return _describe_invalid_operand(left, "")
        if operator in operators:
            if not _OPERAND.fullmatch(right) or not _accepts_operand(operator, right):
                return _describe_invalid_operand(right, operator)
            position += 2
        elif position and left[0] not in f"{FUNCTION_MARKER}tf" and operator in {"", "&&", "||"}:
            return SyntaxProblem(
                "simple-syntax",
                f"{words[position - 1]} is followed by a value alone",
                "repeat the comparison, or write ${...} in 'a,b'",
            )
        position += 2
        if position > len(words):
            return None
        if words[position - 1] not in {"&&", "||"}:
            return _describe_invalid_operator(words[position - 1], operators)


def _accepts_operand(operator: str, operand: str) -> bool:
    if operator.endswith("range"):
        return FUNCTION_MARKER in operand or bool(re.fullmatch(r"""['"]\d+\.\.\d+['"]""", operand))
    return not operator.endswith("is") or operand[0] in f"{FUNCTION_MARKER}'\""


def _describe_invalid_operator(word: str, operators: frozenset[str]) -> SyntaxProblem:
    """Return the problem that `word` is not one of `operators`."""
    displayed = word.replace(FUNCTION_MARKER, "${...}")
    if word.lower() in _OPERATOR_CORRECTIONS:
        return SyntaxProblem(
            "simple-syntax",
            f"Simple has no operator {word}",
            f"write {_OPERATOR_CORRECTIONS[word.lower()]}",
            is_operator_error=True,
        )
    if word in {"+", "-", "*", "/", "%"}:
        return SyntaxProblem(
            "simple-syntax",
            f"Simple has no operator {word}",
            "compute it in groovy, jq or a bean",
            is_operator_error=True,
        )
    if re.match(r"[=!<>&|]=?[&|]?[\w'\"\x01-]", word) or _OPERAND.fullmatch(word):
        return _describe_invalid_operand(word, "")
    known = sorted(name for name in operators if " " not in name)
    return SyntaxProblem(
        "simple-syntax",
        f"Simple has no operator {displayed}",
        format_suggestion(word, known, max_listed=len(known)),
        is_operator_error=True,
    )


def _describe_invalid_operand(word: str, operator: str) -> SyntaxProblem:
    """Return the problem that `word`, after `operator`, is no operand. It quotes no value, which may be a secret."""
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", word)
    is_operator_error = False
    if not word:
        message, fix = "the predicate ends where a value must follow", "complete it, as in ${header.a} == 'b'"
    elif "'" in unquoted or '"' in unquoted:
        message, fix = "a quote is never closed", "close it; for a quote inside text, use the other kind around it"
    elif re.search(r"[=<>]|&&|\|\|", unquoted) and not operator.endswith("regex"):
        message, fix = "an operator needs a space on both sides", "write it as in ${header.a} == 1 && ${header.b} > 2"
        is_operator_error = True
    elif operator.endswith("range"):
        message, fix = "range takes two whole numbers in quotes", "write range '1..10'"
    elif operator.endswith("is"):
        message, fix = "`is` takes a type's name in quotes", "write is 'String'; to test for null, == null or != null"
    elif operator.endswith("in"):
        message, fix = "`in` takes one quoted list", "write in 'a,b,c'"
    elif word[0] == "(" or word[-1] == ")":
        message, fix = "Simple has no parentheses", "remove them; to group conditions, nest a filter or a choice"
    elif word[0] == "!" or word == "not":
        message, fix = "Simple has no `not` before a value", "write ${...} == false, != or !contains"
    elif operator and FUNCTION_MARKER not in word:
        message, fix = (
            f"the text after {operator} needs quotes",
            f"write {operator} 'text', or {operator} ${{header.name}}",
        )
    elif FUNCTION_MARKER in word or _OPERAND.fullmatch(word):
        message, fix = "each side of an operator is one ${...} or one value", "write it as in ${header.a.length()} > 1"
        is_operator_error = True
    else:
        name = word.strip("${}")[:60]
        message, fix = (
            "a predicate starts with ${...}, and this one does not",
            f"write ${{{name}}} in place of {word[:60]}",
        )
    return SyntaxProblem("simple-syntax", message, fix, is_operator_error=is_operator_error)
