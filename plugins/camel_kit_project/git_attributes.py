"""The line in `.gitattributes` that marks the test harness as generated, so that GitHub folds it in a diff."""

import re
lazy from pathlib import Path

from camel_kit_citrus.paths import HARNESS_DIRECTORY
from camel_kit_core.api import read_bytes

GIT_ATTRIBUTES_FILE = ".gitattributes"
_GENERATED_LINE = f"{HARNESS_DIRECTORY}/** linguist-generated".encode()
# It also matches a line with which the user has unset the attribute.
_EXISTING_LINE = re.compile(
    rf"(?m)^(?:\xef\xbb\xbf)?[ \t]*/?{HARNESS_DIRECTORY}/\*\*[ \t].*linguist-generated".encode()
)


def build_git_attributes(base: Path) -> dict[str, bytes]:
    """Return the `.gitattributes` of the project `base`, by name, with the harness's line appended if it is missing.

    The result is empty for a symbolic link or a UTF-16 file, which git does not read.
    """
    path = base / GIT_ATTRIBUTES_FILE
    if path.is_symlink() or path.is_dir():
        return {}
    content = read_bytes(path) if path.is_file() else b""
    if b"\0" in content:
        return {}
    if not _EXISTING_LINE.search(content):
        newline = b"\r\n" if b"\r\n" in content else b"\n"
        separator = newline if content and not content.endswith(b"\n") else b""
        content += separator + _GENERATED_LINE + newline
    return {GIT_ATTRIBUTES_FILE: content}
