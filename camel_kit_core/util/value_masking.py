"""Replaces configured values with their placeholders, also where a program has encoded, split or truncated them."""

import base64
import re
from bisect import bisect_right
from typing import NamedTuple
lazy from collections.abc import Iterable, Iterator, Mapping

from camel_kit_core.util.secrets import is_secret_name

_MIN_WORD_LENGTH = 4  # a shorter value is replaced only as part of a URI template
_MIN_DISTINCTIVE_LENGTH = 6
_MIN_UNBOUNDED_LENGTH = 12  # a value this long is no accident, even inside a longer word
_MAX_PATTERN_LENGTH = 300  # a longer value is matched as it is, and by its parts
_ELLIPSIS = "..."

_PLACEHOLDER = re.compile(r"\{\{[^{}\s]{1,200}\}\}")
_REFERENCE = re.compile(r"(?:\{\{|\$\{)(?:env:|sys:)?[\w.?-]{1,200}(?::-?([^{}]*))?\}\}?")
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{8,}+={0,2}")
_XML_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}
_ESCAPES = {" ": r"\+", "+": " ", "\n": r"\\n", "\r": r"\\r", "\t": r"\\t"}
# Says nothing about the user's systems, and occurs in messages for other reasons.
_COMMON_VALUE = re.compile(
    r"(?i:true|false|null|none|default|localhost|127\.0\.0\.1|0\.0\.0\.0|json|text|yaml|https?|main|test|prod|local"
    r"|info|warn|debug|error|trace|post|utf-?8|iso-8859-\d+|(?:application|text|multipart)/[\w.+-]+|[0-9]{1,5}(?:ms|[smhd])?)"
    r"|(?:classpath:|#(?:class|bean|type):).*|(?:[a-z]\w*\.){2,}[A-Z][\w$]*|[\W_]*"
)
_COMMON_PASSWORD = re.compile(r"(?i)password|secret|admin|guest|root|user|token|postgres|mysql|artemis|camel|example")
_WORD_START, _WORD_END = r"(?<![A-Za-z0-9])", r"(?![A-Za-z0-9])"
_NAME_START, _NAME_END = r"(?:(?<![\w.-])|(?<=%[0-9A-F]{2}))", r"(?![\w-]|\.\w)"
# The whole text, or a value of an option, a header, a JSON member or an XML element.
_DATA_START, _DATA_END = r"""(?:^|(?<=[="'>])|(?<=Bearer ))""", r"""(?=$|[&;,\])<\n]|["'](?!:))"""


class ConfiguredValue(NamedTuple):
    """A value to mask. `key` is the text of its placeholder, such as `chat.webhook` or `env:CHAT_WEBHOOK`."""

    key: str
    value: str
    is_secret: bool = False  # whatever `key` says


class _MaskRule(NamedTuple):
    """Replace `text` between the regular expressions `start` and `end` with `replacement`."""

    text: str
    replacement: str
    start: str = ""
    end: str = ""


class _Replacement(NamedTuple):
    start: int
    end: int
    replacement: str


class ValueMasker:
    """Replaces each of `values` with `{{key}}`, unless `public_text` states that value.

    A short or common value is replaced only where it completes a URI of `template_text`, such as `kafka:{{topic}}`.
    With `include_addresses`, the host and the path of a URL are also replaced where they stand alone.
    """

    def __init__(
        self,
        values: Iterable[ConfiguredValue],
        *,
        public_text: str = "",
        template_text: str = "",
        include_addresses: bool = True,
    ) -> None:
        self._public_text = public_text.lower()
        referenced_keys = set(re.findall(r"\{\{\??([\w.-]+)", template_text))
        # Of two keys with one value, the one that a route uses is shown.
        ordered = sorted(values, key=lambda entry: entry.key not in referenced_keys)
        private = [entry for entry in ordered if not self._is_public(entry.value)]
        parts = (rule for entry in private for rule in _build_part_rules(entry, include_addresses=include_addresses))
        rules = [
            *(rule for entry in private for rule in _build_value_rules(entry)),
            *(rule for rule in parts if not self._is_public(rule.text)),
            *_build_template_rules(template_text, {entry.key: entry.value for entry in reversed(private)}),
        ]
        self._rules = [(_get_anchor(rule.text), rule) for rule in dict.fromkeys(rules)]
        self._patterns: dict[_MaskRule, re.Pattern[str]] = {}

    def mask_text(self, text: str) -> str:
        """Return `text` with placeholders in place of the values."""
        if not self._rules:
            return text
        return _BASE64.sub(self._mask_base64, self._replace_values(text))

    def _is_public(self, value: str) -> bool:
        value = value.lower()
        return value in self._public_text and bool(
            re.search(f"{_NAME_START}{re.escape(value)}{_NAME_END}", self._public_text)
        )

    def _mask_base64(self, match: re.Match[str]) -> str:
        """Return the Base64 text of `match`, or only the placeholders if it encodes one of the values."""
        try:
            decoded = base64.b64decode(f"{match[0]}==").decode()
        except ValueError:
            return match[0]
        masked = self._replace_values(decoded) if decoded.strip().isprintable() else decoded
        if masked == decoded:
            return match[0]
        # The rest of the decoded text may be a secret that the configuration does not have.
        return f"base64({':'.join(_PLACEHOLDER.findall(masked))})"

    def _replace_values(self, text: str) -> str:
        lowered = text.lower()
        spans = [
            _Replacement(*match.span(), rule.replacement)
            for anchor, rule in self._rules
            if anchor in lowered
            for match in self._get_pattern(rule).finditer(text)
        ]
        if _ELLIPSIS in text:
            spans += (span for _, rule in self._rules for span in _find_truncated_values(text, rule))
        return _replace_spans(text, spans) if spans else text

    def _get_pattern(self, rule: _MaskRule) -> re.Pattern[str]:
        if rule not in self._patterns:
            is_long = len(rule.text) > _MAX_PATTERN_LENGTH
            body = re.escape(rule.text) if is_long else "".join(map(_build_character_pattern, rule.text))
            self._patterns[rule] = re.compile(f"{rule.start}{body}{rule.end}", re.IGNORECASE)
        return self._patterns[rule]


def _build_value_rules(entry: ConfiguredValue) -> Iterator[_MaskRule]:
    """Yield the rules for the literal text of `entry`: its whole value, or what surrounds its own placeholders."""
    is_secret = entry.is_secret or is_secret_name(entry.key)
    placeholder = f"{{{{{entry.key}}}}}"
    for text in _split_literals(entry.value):
        if len(text) < _MIN_WORD_LENGTH or (_COMMON_VALUE.fullmatch(text) and not (is_secret and text.isdigit())):
            continue
        is_word = len(text) < _MIN_DISTINCTIVE_LENGTH or (text.isalpha() and text[1:].islower())
        if is_secret and len(text) >= _MIN_UNBOUNDED_LENGTH:
            yield _MaskRule(text, placeholder)
        elif is_secret and not _COMMON_PASSWORD.fullmatch(text):
            yield _MaskRule(text, placeholder, _WORD_START, _WORD_END) if is_word else _MaskRule(text, placeholder)
        elif is_word and len(text) < _MIN_UNBOUNDED_LENGTH:
            yield _MaskRule(text, placeholder, _DATA_START, _DATA_END)
        elif is_opaque(text):
            yield _MaskRule(text, placeholder)
        elif text == entry.value or not text.endswith("://"):
            start = _NAME_START if text[0].isalnum() else ""
            yield _MaskRule(text, placeholder, start, _NAME_END if text[-1].isalnum() else "")


def _build_part_rules(entry: ConfiguredValue, *, include_addresses: bool) -> Iterator[_MaskRule]:
    """Yield the rules for the host, the path and the opaque parts of `entry`, which a program may print separately."""
    placeholder = f"{{{{{entry.key}}}}}"
    for text in _split_literals(entry.value):
        if _COMMON_VALUE.fullmatch(text):
            continue
        url = re.fullmatch(r"(?:[\w:+-]+://)?(?:[^/@\s]*@)?((?:[\w-]+\.)+[\w-]+)(?::[0-9]+)?(/[^?\s]*)?(\?\S*)?", text)
        host, path, query = url.groups("") if url and include_addresses else ("", "", "")
        parts = [part for part in (host, path + query, path) if len(part) >= _MIN_DISTINCTIVE_LENGTH]
        parts += filter(is_opaque, re.split(r"[/?&=:@;,\s\"']+", text))
        for part in parts:
            if part != text and not _COMMON_VALUE.fullmatch(part):
                yield _MaskRule(part, placeholder, _NAME_START if part[0].isalnum() else "", _NAME_END)


def _build_template_rules(template_text: str, values: Mapping[str, str]) -> Iterator[_MaskRule]:
    """Yield a rule for each address, path and option of `template_text` that has a placeholder for one of `values`."""
    words = {word for word in re.findall(r"""[^\s"',?&]+""", template_text) if "{{" in word}
    paths = {path[1] for word in words if (path := re.search(r"://[^/]*(/.*)", word))}
    for template in sorted(words | paths):
        resolved = _PLACEHOLDER.sub(lambda match: values.get(match[0][2:-2], match[0]), template)
        if "{{" not in resolved and "{{" in template and len(_PLACEHOLDER.sub("", template)) > 2:
            yield _MaskRule(resolved, template, _NAME_START if resolved[0].isalnum() else "", _NAME_END)


def _split_literals(value: str) -> list[str]:
    """Return the text around the placeholders of `value`, and their defaults."""
    if raw := re.fullmatch(r"RAW[({](.*)[)}]", value):
        value = raw[1]
    return [text.strip() for text in _REFERENCE.split(value) if text and text.strip()]


def is_opaque(text: str) -> bool:
    """Return whether `text` has a long run of letters and digits that is no word, as a key or a token has."""
    runs = re.findall(r"[A-Za-z0-9]{8,}", text)
    return any(len(run) >= 2 * _MIN_UNBOUNDED_LENGTH or not (run.isalpha() or run.isdigit()) for run in runs)


def _get_anchor(text: str) -> str:
    """Return the longest part of `text` that no encoding changes, in lower case."""
    return max(map(str, re.findall(r"[A-Za-z0-9]+", text)), key=len, default="").lower()


def _build_character_pattern(character: str) -> str:
    """Return a regular expression for `character` as it is, or percent-, form-, JSON- or XML-encoded."""
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    percent = "".join(f"%(?:25)?{byte:02X}" for byte in character.encode(errors="replace"))
    utf16 = character.encode("utf-16-be", errors="replace").hex(" ", 2).split()
    forms = [_XML_ENTITIES.get(character), f"&#0*{code};", f"&#x0*{code:X};", percent, _ESCAPES.get(character)]
    forms += ["".join(rf"\\u{unit}" for unit in utf16), rf"\\?{re.escape(character)}"]
    return f"(?:{'|'.join(filter(None, forms))})"


def _find_truncated_values(text: str, rule: _MaskRule) -> Iterator[_Replacement]:
    """Yield the starts of `rule.text` that `...` follows in `text`, and the ends of it that follow `...`."""
    if rule.start or rule.end or len(rule.text) <= _MIN_DISTINCTIVE_LENGTH:
        return
    for match in re.finditer(re.escape(rule.text[:_MIN_DISTINCTIVE_LENGTH]), text):
        end = match.start() + _count_common_prefix(rule.text, text[match.start() : match.start() + len(rule.text)])
        if text.startswith(_ELLIPSIS, end):
            yield _Replacement(match.start(), end, rule.replacement)
    for match in re.finditer(re.escape(rule.text[-_MIN_DISTINCTIVE_LENGTH:]), text):
        window = text[max(0, match.end() - len(rule.text)) : match.end()]
        start = match.end() - _count_common_prefix(rule.text[::-1], window[::-1])
        if text.endswith(_ELLIPSIS, 0, start):
            yield _Replacement(start, match.end(), rule.replacement)


def _count_common_prefix(left: str, right: str) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, pair in pairs if pair[0] != pair[1]), min(len(left), len(right)))


def _replace_spans(text: str, spans: list[_Replacement]) -> str:
    """Apply `spans` to `text`. The longest of those that start together wins, and placeholders stay as they are."""
    placeholders = [match.span() for match in _PLACEHOLDER.finditer(text)]
    parts: list[str] = []
    offset = 0
    for start, end, replacement in sorted(spans, key=lambda span: (span.start, -span.end)):
        index = bisect_right(placeholders, (start, len(text)))
        if end > offset and not (index and end <= placeholders[index - 1][1]):
            is_continuation = start <= offset and parts[-1:] == [replacement]  # the host, then the path, of one URL
            parts += [] if is_continuation else [text[offset:start], replacement]
            offset = end
    return "".join([*parts, text[offset:]])
