"""Splits a Gradle script in the Groovy or Kotlin DSL into nested statements."""

import re
from functools import lru_cache
from typing import NamedTuple
lazy from collections.abc import Iterator, Sequence
lazy from pathlib import Path

from camel_kit_core.api import MAX_TEXT_BYTES, ErrorCode, Refusal

MAX_BLOCK_DEPTH = 100
MAX_STATEMENT_LENGTH = 100_000
STRING = r"""(?:"(?:\\.|\$\{[^{}\n]{0,200}+\}|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
_TOKEN = re.compile(
    r"(?P<comment>//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))"
    r'|"""(?s:.*?)(?:"""|\Z)|\'\'\'(?s:.*?)(?:\'\'\'|\Z)'
    rf"""|{STRING}|["'][^\n]*|\w+|[^\S\n]+|(?s:.)"""
)
_LONE_CARRIAGE_RETURN = re.compile(r"\r(?!\n)")
_CONTINUATION_CHARACTERS = ",=+.:"


class Statement(NamedTuple):
    text: str  # on one line, without comments and without `block`
    line: int
    block: tuple[Statement, ...] = ()
    block_end: int = 0  # the offset of the `}` of `block`, or 0 if there is none


def read_script(path: Path) -> tuple[Statement, ...]:
    """Return the statements of the script at `path`, or none if it is not a file."""
    if not path.is_file():
        return ()
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise Refusal(ErrorCode.INVALID_INPUT, f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_TEXT_BYTES:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MiB")
    return parse_script(content.decode("utf-8-sig", "replace"), path.name)


@lru_cache(maxsize=64)
def parse_script(text: str, name: str) -> tuple[Statement, ...]:
    """Return the top-level statements of the script `text`, which is called `name` in errors."""
    return _ScriptParser(_LONE_CARRIAGE_RETURN.sub("\n", text), name).parse_block(depth=0)[0]


class _ScriptParser:
    def __init__(self, text: str, name: str) -> None:
        self._tokens, self._name, self._line = _TOKEN.finditer(text), name, 1

    def parse_block(self, depth: int) -> tuple[tuple[Statement, ...], int]:
        """Return the statements up to the end of the current block, and the offset of its `}` or 0."""
        if depth > MAX_BLOCK_DEPTH:
            raise self._build_refusal(f"blocks are nested more than {MAX_BLOCK_DEPTH} deep")
        statements: list[Statement] = []
        parts: list[str] = []
        first_line = bracket_depth = 0
        last_character = ""

        def end_statement(block: tuple[Statement, ...] = (), block_end: int = 0) -> None:
            text = "".join(parts).strip()
            if len(text) > MAX_STATEMENT_LENGTH:
                raise self._build_refusal(f"a statement is longer than {MAX_STATEMENT_LENGTH} characters")
            if text or block:
                statements.append(Statement(text, first_line, block, block_end))
            parts.clear()

        for match in self._tokens:
            token = match[0]
            if not parts:
                first_line = self._line
            self._line += token.count("\n")
            if token == "{":
                end_statement(*self.parse_block(depth + 1))
                bracket_depth = 0
            elif token == "}" and depth:
                end_statement()
                return tuple(statements), match.start()
            elif token in {"\n", ";"} and not bracket_depth and last_character not in _CONTINUATION_CHARACTERS:
                end_statement()
            elif match["comment"] or token.isspace():
                if parts and parts[-1] != " ":
                    parts.append(" ")
            else:
                bracket_depth = max(0, bracket_depth + (token in {"(", "["}) - (token in {")", "]"}))
                parts.append(token)
                last_character = token[-1]
        end_statement()
        return tuple(statements), 0

    def _build_refusal(self, cause: str) -> Refusal:
        return Refusal(ErrorCode.INVALID_INPUT, f"{self._name}:{self._line} cannot be read: {cause}")


def walk_statements(statements: Sequence[Statement]) -> Iterator[Statement]:
    """Yield each of `statements`, followed by the statements of its block at any depth."""
    for statement in statements:
        yield statement
        yield from walk_statements(statement.block)


def split_expression(text: str, separator: str) -> list[str]:
    """Split `text` at each `separator` that is outside strings and brackets."""
    parts, start, bracket_depth = [], 0, 0
    for match in _TOKEN.finditer(text):
        bracket_depth += (match[0] in {"(", "["}) - (match[0] in {")", "]"})
        if match[0] == separator and not bracket_depth:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [*parts, text[start:].strip()]


def list_strings(text: str) -> list[str]:
    """List the contents of the string literals in `text`."""
    return [token[1:-1] for match in _TOKEN.finditer(text) if re.fullmatch(STRING, token := match[0])]
