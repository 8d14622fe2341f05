"""The names that any text file mentions. They keep a route or a property from being reported as unused."""

import re
from collections import Counter
lazy from collections.abc import Iterable

from attrs import Factory, define

from camel_kit_core.api import MASK

CODE_SUFFIXES = frozenset({".java", ".kt", ".groovy", ".scala"})
_STRING_LITERAL = r'"""(?s:.*?)"""|"(?:[^"\\\n]|\\.)*+"?|\'(?:[^\'\\\n]|\\.)*+\'?'
_CODE_COMMENT = re.compile(rf"({_STRING_LITERAL})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_COMMENTS_BY_SUFFIX = {
    **dict.fromkeys(CODE_SUFFIXES, _CODE_COMMENT),
    **dict.fromkeys((".yaml", ".yml", ".properties"), re.compile(r"(?m)()^[ \t]*+#[^\n]*")),
    ".xml": re.compile(r"()<!--(?s:.*?)(?:-->|\Z)"),
}
_INTERNAL_ADDRESS = re.compile(r"(direct|seda|disruptor):(?://)?([\w./-]+)")
_PROPERTY_REFERENCE = re.compile(r"(?:\{\{[?!]?|\$\{(?:properties:)?)([\w.-]+)")
# The start or the end of a key that the rest of an expression completes, as in `"shop." + name` and `PREFIX + ".url"`.
_KEY_PREFIX = re.compile(r'(?:"|\{\{|\$\{)([\w-][\w.-]*+)(?<=[._-])(?="|%|\{|\$)')
_KEY_SUFFIX = re.compile(r'(?:\+\s*"|%s|\})(\.[\w.-]++)')
_BINDING_ANNOTATION = re.compile(
    r"@(?:[\w.]+\.)?(?:ConfigurationProperties|ConfigMapping|ConfigProperties)\b(\([^)]*)?"
)
_COMPUTED_LOOKUP = re.compile(
    r'"(?:\{\{|\$\{(?:properties:)?)"\s*\+\s*[a-z]|\{\{(?:\{\{|%s\}|\$\{)|\$\{properties:\$'
    r"|\b(?:getPropertyNames|getPropertySources|stringPropertyNames|loadProperties\w*)\("
    r"|\b(?:resolveProperty|get(?:Optional|Config)Value|getRequiredProperty)"
    r"\(\s*[a-z]|(?i:\b(?:env|conf|prop)\w{0,20}|config\(\))\s*\.\s*(?:get|getProperty|getValue|getString)\(\s*[a-z]"
)


@define
class TextMentions:
    """What the files of one module mention. Keys, prefixes and suffixes are normalized."""

    addresses: set[str] = Factory(set)  # such as `direct:audit`, where it is not an endpoint or a constant's value
    constants: set[str] = Factory(set)  # the names of those that are used other than as an endpoint
    words: set[str] = Factory(set)
    key_prefixes: set[str] = Factory(set)  # "" if any key may be read
    key_suffixes: set[str] = Factory(set)

    def add_addresses(self, text: str, known_uris: Iterable[str]) -> None:
        """Add the internal addresses that `text` has more often than `known_uris` start with them."""
        known_counts = Counter(match.groups() for uri in known_uris if (match := _INTERNAL_ADDRESS.match(uri)))
        self.addresses.update(map(":".join, Counter(_INTERNAL_ADDRESS.findall(text)) - known_counts))

    def add_constants(self, code: str, endpoint_lines: set[int]) -> None:
        """Add the constants that `code` uses outside `endpoint_lines`."""
        lines = (text for line, text in enumerate(code.split("\n"), start=1) if line not in endpoint_lines)
        self.constants.update(re.findall(r"\b[A-Z][A-Z0-9_]++\b(?!\s*=)", re.sub(r"\bimport .*", "", "\n".join(lines))))

    def add_keys(self, text: str, relevant_words: set[str], *, is_code: bool) -> None:
        """Add the possible property keys in `text`. Of its words, only `relevant_words` are kept."""
        if not relevant_words:
            return
        self.words |= relevant_words.intersection(
            word.strip(".") for word in re.findall(r"[\w.]+", normalize_key(text))
        )
        self.key_prefixes.update(map(normalize_key, _KEY_PREFIX.findall(text)))
        if is_code:
            self.key_suffixes.update(map(normalize_key, _KEY_SUFFIX.findall(text)))
            for arguments in _BINDING_ANNOTATION.findall(text):
                self.key_prefixes.update(map(normalize_key, re.findall(r'"([^"]*)"', arguments) or [""]))
        if ("{{{{" in text or "{{${" in text or "properties:$" in text or is_code) and _COMPUTED_LOOKUP.search(text):
            self.key_prefixes.add("")


def remove_comments(text: str, suffix: str) -> str:
    """Return `text`, the content of a file with `suffix`, without its comments. Its line numbers do not change."""
    pattern = _COMMENTS_BY_SUFFIX.get(suffix)
    return pattern.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text) if pattern else text


def remove_string_literals(code: str) -> str:
    """Return `code`, which has no comments, with each string literal emptied."""
    return re.sub(_STRING_LITERAL, '""', code)


def find_property_references(text: str) -> set[str]:
    """Return the keys of the `{{key}}`, `${key}` and `${properties:key}` references in `text`."""
    return set(_PROPERTY_REFERENCE.findall(text)) if "{" in text else set()


def find_code_property_keys(code: str) -> set[str]:
    """Return the property references in `code`, its string literals that may be keys, and `prefix.*` for a binding."""
    prefixes = (
        prefix for arguments in _BINDING_ANNOTATION.findall(code) for prefix in re.findall(r'"([^"]+)"', arguments)
    )
    literals = re.findall(r'(?:Property|Inject|Value)\(\s*(?:\w+\s*=\s*)?"([\w.-]+)"|"([\w-]+\.[\w.-]+)"', code)
    return (
        find_property_references(code)
        | {first or second for first, second in literals}
        | {f"{prefix}.*" for prefix in prefixes}
    )


def mask_generated_keys(text: str) -> str:
    """Return `text` with `***` for each long word that alternates between letters and digits, as an API key does."""
    return re.sub(
        r"[A-Za-z0-9]{12,}", lambda match: MASK if len(re.findall(r"[0-9]+", match[0])) > 2 else match[0], text
    )


def normalize_key(key: str) -> str:
    """Return `key` without the differences that relaxed binding ignores: case, dashes and underscores."""
    return key.lower().replace("-", "").replace("_", "")


def list_key_words(key: str) -> list[str]:
    """Return the normalized `key` up to any index, and each of its parents that has two segments or more."""
    segments = re.split(r"[^\w.]", normalize_key(key))[0].strip(".").split(".")
    return [".".join(segments[:length]) for length in range(len(segments), min(1, len(segments) - 1), -1)]
