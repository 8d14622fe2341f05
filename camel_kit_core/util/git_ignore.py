"""Determines which paths of a directory are git-ignored."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple, Protocol
lazy import glob
lazy import subprocess
lazy import unicodedata

from camel_kit_core.util.log import log_debug

# Set inside a git hook, these would point every command at the hook's repository and index.
_LOCATING_VARIABLES = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"})


class IgnoreRules(Protocol):
    def is_ignored(self, name: str, *, is_directory: bool) -> bool:
        """Return whether the relative POSIX path `name` is ignored. None of its parent directories may be ignored."""


def load_ignore_rules(root: Path) -> IgnoreRules:
    """Return git's rules for `root`, or those of its `.gitignore` files if no repository covers it."""
    if (root / ".git").exists() or _is_covered_by_outer_repository(root):
        options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        exit_code, output = _run_git(root, "ls-files", *options)
        if exit_code == 0:
            return _RepositoryRules(output.split("\0")[:-1])
    return _IgnoreFileRules(root)


def build_git_environment() -> dict[str, str]:
    """Return the environment in which git finds its repository from its working directory."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATING_VARIABLES}


def _is_covered_by_outer_repository(root: Path) -> bool:
    """Return whether `root` is in a repository that does not ignore it as a whole."""
    root = root.resolve()
    if not any((parent / ".git").exists() for parent in root.parents):
        return False
    return _run_git(root.parent, "check-ignore", "--quiet", "--", f"./{root.name}")[0] == 1


def _run_git(directory: Path, *arguments: str) -> tuple[int | None, str]:
    """Return the exit code, which is None if git is not installed, and stdout decoded as file names are."""
    if not (program := shutil.which("git")):
        return None, ""

    # `core.fsmonitor` names a program, which reading a project must not start.
    command = [program, "-c", "core.fsmonitor=false", *arguments]
    log_debug(__name__, "starting in %s: %s", directory, " ".join(command))
    result = subprocess.run(
        command, cwd=directory, env=build_git_environment(), stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    return result.returncode, os.fsdecode(result.stdout)


class _RepositoryRules:
    """The ignored paths that `git ls-files` listed as `entries`."""

    def __init__(self, entries: list[str]) -> None:
        # Git also lists a directory that no rule matches if all of its files are ignored, and then lists those too.
        parents = {parent.as_posix() for entry in entries for parent in Path(entry).parents}
        self._names = {_normalize_name(entry.removesuffix("/")) for entry in entries} - {*map(_normalize_name, parents)}

    def is_ignored(self, name: str, *, is_directory: bool) -> bool:
        return _normalize_name(name) in self._names


def _normalize_name(name: str) -> str:
    """Return `name` in NFC. On macOS git prints composed characters, and the file system may decompose them."""
    if name.isascii():
        return name

    return unicodedata.normalize("NFC", name)


class _IgnorePattern(NamedTuple):
    expression: re.Pattern[str]
    is_negated: bool
    is_for_directories: bool


class _IgnoreFileRules:
    """The rules of the `.gitignore` files below `root`, for a directory outside any repository."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._patterns: dict[str, list[_IgnorePattern]] = {}

    def is_ignored(self, name: str, *, is_directory: bool) -> bool:
        directory = name
        while directory:  # the last matching pattern of the innermost file decides
            directory = directory.rpartition("/")[0]
            for pattern in reversed(self._load_patterns(directory)):
                relative_name = name[len(directory) :].lstrip("/")
                if (is_directory or not pattern.is_for_directories) and pattern.expression.match(relative_name):
                    return not pattern.is_negated
        return False

    def _load_patterns(self, directory: str) -> list[_IgnorePattern]:
        if directory not in self._patterns:
            path = self._root / directory / ".gitignore"
            lines = path.read_text("utf-8-sig", "surrogateescape").split("\n") if path.is_file() else []
            self._patterns[directory] = [_parse_pattern(line) for line in lines if line and not line.startswith("#")]
        return self._patterns[directory]


def _parse_pattern(line: str) -> _IgnorePattern:
    """Translate one line of a `.gitignore` file, as gitignore(5) defines it."""
    text = re.sub(r"\\(.)", lambda match: f"[{match[1]}]" if match[1] in "*?[ " else match[1], line.removeprefix("!"))
    text = text.rstrip(" ").replace("[^", "[!")
    path = text.removesuffix("/")
    anchored_path = path.removeprefix("/") if "/" in path else f"**/{path}"
    expression = re.compile(glob.translate(anchored_path, recursive=True, include_hidden=True, seps="/"))
    return _IgnorePattern(expression, is_negated=line.startswith("!"), is_for_directories=text.endswith("/"))
