"""The syntaxes that text can be interpolated into, and the checks and encodings that make a value safe there."""

import re
from functools import lru_cache
from typing import Literal

type Syntax = Literal["uri", "sql", "json-string", "json-value", "xml"]

# The characters with which a value can change the text around it.
_METACHARACTERS: dict[Syntax, str] = {
    "uri": "?&{,",
    "sql": "'\"\\; ()=",
    "json-string": '"\\\n',
    "json-value": '"\\\n,',
    "xml": "<&\"'",
}
ALL_SYNTAXES: frozenset[Syntax] = frozenset(_METACHARACTERS)
NO_SYNTAX: frozenset[Syntax] = frozenset()

_NUMERIC_TYPE = (
    r"(?:java\.(?:lang|math|util|time)\.)?(?:int|long|short|double|float|boolean|Integer|Long|Short|Double|Float"
    r"|Boolean|Number|BigDecimal|BigInteger|UUID|Instant|LocalDate|LocalDateTime)"
)
_REGEX_TOKEN = r"(\[(?:\\.|[^\]])+\]|\\.|[^()|*+?^${])|\{\d+,?\d*\}|\(\?[a-z]*[:)]|[()|*+?^$]|(.)"
_ALPHANUMERIC_CLASS = r"\\p\{(?:L|N|Lu|Ll|Nd|Alnum|Alpha|Digit|XDigit|Lower|Upper)\}"
_MAX_PATTERN_LENGTH = 500
_ENCODERS: tuple[tuple[str, frozenset[Syntax]], ...] = (
    # Camel decodes an endpoint URI before it parses the options, so an encoded `?` or `&` still adds some.
    (r"url_?encod|encode_?ur[li]|uriutils", ALL_SYNTAXES - {"sql", "uri"}),
    (r"(?:escape|encode|for)_?(?:xml|html)|(?:xml|html)_?(?:escap|encod)", frozenset({"xml"})),
    (r"(?:escape|encode)_?json|json_?(?:escap|encod)|jsoner\W.*escape|quoteasstring", frozenset({"json-string"})),
    (r"writevalueasstring|tojson", frozenset({"json-value"})),
    (r"parse(?:int|long|double)|randomuuid|currenttimemillis", ALL_SYNTAXES),
)


def is_numeric_type(name: str) -> bool:
    """Return whether the Java type `name` is a number, a boolean, a UUID or a date, whose text is always safe."""
    return bool(name) and bool(re.fullmatch(_NUMERIC_TYPE, name.strip("'\" ")))


def get_encoded_syntaxes(code: str) -> frozenset[Syntax]:
    """Return the syntaxes for which `code`, a method call or a Simple function, encodes its result."""
    lower_code = code.lower()
    syntaxes = NO_SYNTAX.union(*(encoded for pattern, encoded in _ENCODERS if re.search(pattern, lower_code)))
    if "&amp;" in code and "&lt;" in code:
        syntaxes |= {"xml"}
    if removal := re.search(r"""\.replaceAll\(['"](\[[^\]]+\]|\\+[WD])\+?['"], *['"][\w-]*['"]\)$""", code):
        atom = removal[1].replace("\\\\", "\\")
        syntaxes |= {
            syntax
            for syntax, characters in _METACHARACTERS.items()
            if all(_match_character(atom, character) for character in characters)
        }
    return syntaxes


@lru_cache(maxsize=256)
def get_regex_syntaxes(pattern: str) -> frozenset[Syntax]:
    """Return the syntaxes in which any text that fully matches the Java regular expression `pattern` is safe."""
    if len(pattern) > _MAX_PATTERN_LENGTH:
        return NO_SYNTAX
    tokens = re.findall(_REGEX_TOKEN, re.sub(_ALPHANUMERIC_CLASS, r"\\w", pattern), re.DOTALL)
    if any(unknown for _, unknown in tokens):
        return NO_SYNTAX
    atoms = {atom for atom, _ in tokens if atom}
    return frozenset(
        syntax
        for syntax, characters in _METACHARACTERS.items()
        if all(_match_character(atom, character) is False for atom in atoms for character in characters)
    )


def _match_character(atom: str, character: str) -> bool | None:
    """Return whether the regular expression `atom` matches `character`, or None if Java may read `atom` otherwise."""
    if re.search(r"(?s).\[|&&|--|~~|\|\|", atom) and atom.startswith("["):
        return None
    try:
        return bool(re.fullmatch(atom, character))
    except re.error:
        return None
