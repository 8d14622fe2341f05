"""Reads text files within limits, writes files atomically, and computes digests."""

import io
import itertools
import os
lazy from hashlib import sha256
lazy from pathlib import Path

from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.util.file_sharing import retry_while_file_in_use
from camel_kit_core.util.hidden_values import is_hidden_file, restore_values

TEMPORARY_FILE_SUFFIX = ".camel-kit-draft"
MAX_TEXT_BYTES = 8 * 1024 * 1024

_FIRST_READ_LENGTH = 32 * 1024  # `read` allocates a buffer of the requested length, even for a small file
_NOT_TEXT = "{file} is binary or not UTF-8; save it as UTF-8 text"
_TOO_LARGE = f"{{file}} is over the limit of {MAX_TEXT_BYTES >> 20} MiB"
_OS_ERROR = "cannot read {file}: {detail}"


class UnreadableFileError(Refusal):
    """`read_text` cannot return the file `path`. `is_too_large` is true if it exceeds `MAX_TEXT_BYTES`."""

    def __init__(self, code: str, path: Path, template: str, detail: str = "") -> None:
        self.path = path
        self.is_too_large = template == _TOO_LARGE
        self._template = template
        self._detail = detail
        super().__init__(code, self.format_cause(str(path)))
        self.args = (code, path, template, detail)  # pickle passes these to the constructor

    def format_cause(self, subject: str) -> str:
        """Return the cause with `subject`, such as "this file", instead of the path."""
        return self._template.format(file=subject, detail=self._detail)


def read_bytes(path: Path) -> bytes:
    """Return the content of `path`. For a run's copy of a git-ignored file, that includes the values that it hides."""
    return restore_values(path, path.read_bytes())


def read_text(path: Path, code: ErrorCode = ErrorCode.INVALID_INPUT, *, encoding: str = "utf-8-sig") -> str:
    """Return the text of `path` in `encoding` with `\\n` line ends, or raise `UnreadableFileError` with `code`."""
    try:
        source = io.BytesIO(read_bytes(path)) if is_hidden_file(path) else path.open("rb")
        with io.TextIOWrapper(source, encoding=encoding) as stream:
            text = stream.read(_FIRST_READ_LENGTH)
            if len(text) == _FIRST_READ_LENGTH:
                text += stream.read(MAX_TEXT_BYTES + 1 - _FIRST_READ_LENGTH)
    except UnicodeDecodeError:
        raise UnreadableFileError(code, path, _NOT_TEXT) from None
    except OSError as error:
        raise UnreadableFileError(code, path, _OS_ERROR, str(error.strerror)) from None
    if len(text) > MAX_TEXT_BYTES:
        raise UnreadableFileError(code, path, _TOO_LARGE)
    if "\0" in text:
        raise UnreadableFileError(code, path, _NOT_TEXT)
    return text


def write_atomically(
    path: Path, content: str | bytes, temporary_directory: Path | None = None, *, is_durable: bool = True
) -> None:
    """Replace `path` with `content` in one step, and create its parent directories. An equal file is not written.

    If the process is killed, a temporary file can remain in `temporary_directory`, or else beside `path`.
    Without `is_durable` the content is not flushed to disk, so a power failure can truncate it; that suits a cache.
    """
    data = content.encode() if isinstance(content, str) else content
    exists = path.is_file()
    if exists and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_file = (temporary_directory or path.parent) / f".{os.urandom(6).hex()}{TEMPORARY_FILE_SUFFIX}"
    try:
        with temporary_file.open("wb") as stream:
            stream.write(data)
            if is_durable:
                stream.flush()
                os.fsync(stream.fileno())
        if exists:
            temporary_file.chmod(path.stat().st_mode)
        retry_while_file_in_use(lambda: temporary_file.replace(path))
    finally:
        temporary_file.unlink(missing_ok=True)


def find_backup_name(root: Path, name: str) -> str:
    """Return the first of `name`.edited, `name`.edited-2 and so on that does not exist under `root`."""
    names = (f"{name}.edited" if number == 1 else f"{name}.edited-{number}" for number in itertools.count(1))
    return next(backup_name for backup_name in names if not os.path.lexists(root / backup_name))


def compute_digest(content: str | bytes) -> str:
    """Return the hexadecimal SHA-256 digest of `content`. Text is encoded as UTF-8."""
    return sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def compute_file_digest(path: Path) -> str:
    """Return the digest of the file `path`, or "" if it does not exist."""
    return compute_digest(read_bytes(path)) if path.is_file() else ""
