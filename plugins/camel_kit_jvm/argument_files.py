"""Writes the `@file` arguments of Java's tools. A class path is longer than a command line may be on Windows."""

import locale
import os
import sys
lazy from collections.abc import Iterable
lazy from pathlib import Path

from camel_kit_core.api import ErrorCode, Refusal


def write_compiler_arguments(path: Path, arguments: Iterable[str]) -> None:
    """Write `arguments` to `path` for a compiler that runs with `file.encoding=UTF-8`."""
    path.write_bytes(os.fsencode(_format_argument_file(arguments)))


def write_launcher_arguments(path: Path, arguments: Iterable[str]) -> None:
    """Write `arguments` to `path` for the `java` launcher, which on Windows reads it in the system's code page."""
    text = _format_argument_file(arguments)
    try:
        path.write_bytes(text.encode(locale.getencoding()) if sys.platform == "win32" else os.fsencode(text))
    except UnicodeEncodeError as error:
        raise Refusal(
            ErrorCode.INVALID_INPUT,
            f"Java cannot be given the character {text[error.start]!r}, which is in a path or a test server's setting: "
            f"code page {locale.getencoding()} lacks it. Turn on UTF-8 in Windows' system locale settings",
        ) from None


def _format_argument_file(arguments: Iterable[str]) -> str:
    escaped_arguments = (argument.replace("\\", "\\\\").replace('"', '\\"') for argument in arguments)
    return "".join(f'"{argument}"\n' for argument in escaped_arguments)
