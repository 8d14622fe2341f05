"""Parses the `assertion` of a visual assertion into conditions."""

import re

from camel_kit_core.api import find_closest_match
from camel_kit_verify.browser.model import Condition
lazy from camel_kit_verify.browser.model import ConditionKind

EXAMPLE_FORMS = (
    "visible",
    "hidden",
    "exists",
    "absent",
    "enabled",
    "disabled",
    "checked",
    "focused",
    "empty",
    "in the viewport",
    "not covered",
    "not truncated",
    'text "Orders"',
    'contains "Total"',
    'value "10"',
    "count 3",
    "count at least 1",
    'attribute href "/orders"',
    "class active",
    "css color red",
    "status 404",
)

# Each pattern of a state, with its kind and whether it negates that kind.
_STATES: tuple[tuple[str, ConditionKind, bool], ...] = (
    ("visible|shown|displayed", "visible", False),
    ("hidden|invisible", "visible", True),
    ("exists?|present|attached", "exists", False),
    ("absent|missing|detached", "exists", True),
    ("enabled", "enabled", False),
    ("disabled", "enabled", True),
    ("checked", "checked", False),
    ("unchecked", "checked", True),
    ("focused|ha(?:s|ve) (?:the )?focus", "focused", False),
    ("empty", "empty", False),
    ("(?:visible )?(?:(?:in|within|inside)[ -](?:the )?viewport|on[ -]screen|above the fold)", "in-viewport", False),
    ("(?:covered|obscured|overlapped)(?: by (?:an|any )other element)?", "covered", False),
    ("uncovered|unobscured", "covered", True),
    ("truncated|clipped|cut off|overflow(?:s|ing)?", "truncated", False),
)
_COUNT_OPERATORS = frozendict(
    {
        "at least": ">=",
        "at most": "<=",
        "more than": ">",
        "greater than": ">",
        "fewer than": "<",
        "less than": "<",
        "exactly": "==",
        **{operator: operator for operator in (">=", "<=", ">", "<")},
    }
)
_QUOTED = "\"[^\"]*\"|'[^']*'|\u201c[^\u201d]*\u201d"
_HAS = r"(?:ha(?:s|ve) (?:an? |the )?)?"
_EQUALS = r"(?P<separator> ?(?::|==?) ?| (?:is|equals?|of|(?:should|must) (?:be|equal)) | )"
_COMPARISON = rf"(?:(?P<operator>{'|'.join(_COUNT_OPERATORS)}) ?)?(?P<value>[0-9]{{1,9}})"
_PREFIX = (
    r"(?:(?:it|(?:the )?element) )?(?:(?:should|must|does|is|are|to) )?"
    r"(?P<negation>not[ -])?(?:to )?(?:be )?(?P<rest>.*)"
)
_COMMON_CSS_PROPERTIES = (
    r"(?:[a-z]+-)*color|font-(?:size|weight|style)|text-(?:align|transform)|display|opacity|position|width|height"
)
_TEXT_PATTERNS: tuple[tuple[str, ConditionKind], ...] = (
    (rf"(?:text )?(?:contains?|includes?)(?:[ -](?:the )?text)?{_EQUALS}(?P<value>.+)", "contains"),
    (rf"(?:shows?|displays?)(?: (?:the )?text)?{_EQUALS}(?P<value>{_QUOTED})", "contains"),
    (rf"{_HAS}text(?:[ -]equals)?{_EQUALS}(?P<value>.+)", "text"),
    (rf"(?:equals?|reads?|says?){_EQUALS}(?P<value>{_QUOTED})", "text"),
    (rf"{_HAS}value{_EQUALS}(?P<value>.+)", "value"),
    (rf"{_HAS}attr(?:ibute)?[: ] ?['\"]?(?P<name>[\w-]+)['\"]?(?:,?{_EQUALS}(?P<value>.+))?", "attribute"),
    (rf"{_HAS}(?:css )?class{_EQUALS}(?P<value>['\"]?[\w:/-]+['\"]?)", "class"),
    (rf"{_HAS}(?:css|style)[: ] ?['\"]?(?P<name>[\w-]+)['\"]?,?{_EQUALS}(?P<value>.+)", "css"),
    (rf"{_HAS}(?P<name>{_COMMON_CSS_PROPERTIES}){_EQUALS}(?P<value>{_QUOTED}|\S+|\w+\([^()]*\))", "css"),
)


def parse_assertion(text: str) -> tuple[Condition, ...]:
    """Return the conditions that `and` or commas join in `text`. Raises ValueError with the closest valid form."""
    tokens = re.findall(rf"(?is)(?<!\w)(?:{_QUOTED})|\([^()]*\)|,? and |, |.", " ".join(text.split()).removesuffix("."))
    clauses = [""]
    for token in tokens:
        if token.lower() in {" and ", ", and ", ", "}:
            clauses.append("")
        else:
            clauses[-1] += token
    return tuple(map(_parse_clause, clauses))


def _parse_clause(clause: str) -> Condition:
    prefix = re.fullmatch(_PREFIX, _normalize_clause(clause), re.IGNORECASE)
    assert prefix is not None
    text, is_negated = prefix["rest"], bool(prefix["negation"])
    for pattern, kind, is_opposite in _STATES:
        if re.fullmatch(pattern, text, re.IGNORECASE):
            return Condition(kind, is_negated != is_opposite)
    if not is_negated and (condition := _parse_number_clause(text.lower())):
        return condition
    for pattern, kind in _TEXT_PATTERNS:
        if match := re.fullmatch(pattern, text, re.IGNORECASE):
            return _build_text_condition(clause, kind, match, is_negated=is_negated)
    raise ValueError(f"{clause!r} is not in the vocabulary; {_suggest_form(text)}")


def _normalize_clause(clause: str) -> str:
    """Rewrite a matcher call, such as `not.toHaveText('a')`, as words, and move a negation to the start."""
    if match := re.fullmatch(r"(not\.)?((?:to|is|has|contains)(?:[A-Z][a-z]*+)++):?(?:\((.*)\)|( .*))?", clause):
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", match[2])
        return f"{'not ' if match[1] else ''}{words} {(match[3] or match[4] or '').strip()}".strip()
    negation = r"(?:is|does|should|must)(?: not|n't) (?:be )?"
    clause = re.sub(rf"(?i)^(?:text )?{negation}(?=contain|include|empty$)|^{negation}", "not ", clause)
    return re.sub(rf"(?i)^(text|value) {negation}", r"not \1 ", clause)


def _parse_number_clause(text: str) -> Condition | None:
    """Parse the lower-case `text` as a count or an HTTP status."""
    if match := re.fullmatch(rf"{_HAS}(?:http )?status{_EQUALS}(?P<value>[2-5][0-9][0-9])", text):
        return Condition("status", value=match["value"])
    match = re.fullmatch(rf"{_HAS}count{_EQUALS}?{_COMPARISON}", text) or re.fullmatch(
        rf"(?:{_HAS}|matches ){_COMPARISON} (?:elements?|match(?:es)?)", text
    )
    return match and Condition("count", name=_COUNT_OPERATORS[match["operator"] or "exactly"], value=match["value"])


def _build_text_condition(clause: str, kind: ConditionKind, match: re.Match[str], *, is_negated: bool) -> Condition:
    """Return the condition for `match`. Raises ValueError if its unquoted value may be prose, not a literal."""
    name, value = match.groupdict().get("name", ""), match["value"]
    if value is None:
        return Condition(kind, is_negated, name)
    if re.fullmatch(_QUOTED, value):
        value = value[1:-1]
    elif _is_ambiguous(kind, value, match["separator"].strip(), is_negated=is_negated):
        form = " ".join(filter(None, ("not" if is_negated else "", kind, name)))
        raise ValueError(f'{clause!r} is ambiguous; put the literal value in quotes, as in {form} "..."')
    if kind == "contains" and not value.strip():
        raise ValueError(f"{clause!r} is true of any text; give the text to find")
    return Condition(kind, is_negated, name, value)


def _is_ambiguous(kind: ConditionKind, value: str, separator: str, *, is_negated: bool) -> bool:
    """Return whether the unquoted `value` may be a description, as in `text is readable` or `contains a chart`."""
    if re.search("[\"\u201c]|(?<!\\w)'|^not ", value):
        return True
    if separator in {":", "=", "=="} or kind in {"class", "css"}:
        return False
    if kind == "attribute":
        return " " in value
    return is_negated or (value[0].islower() and (" " in value or separator not in {"", "equals"}))


def _suggest_form(text: str) -> str:
    """Return advice that names the valid form closest to `text`, or all forms."""
    form_by_keyword = {
        keyword: form for form in reversed(EXAMPLE_FORMS) for keyword in form.split()[:3] if keyword.isalpha()
    }
    keywords = [keyword for keyword in form_by_keyword if len(keyword) > 3]
    for word in re.findall(r"[a-z]{4,}", text.lower()):
        if keyword := find_closest_match(word, keywords, cutoff=0.75):
            return f"the closest form is: {form_by_keyword[keyword]}"
    return f"the forms are: {', '.join(EXAMPLE_FORMS)}"
