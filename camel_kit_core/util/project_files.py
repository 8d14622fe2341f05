"""Selects the files of a run's copies and of `verify`'s snapshot. It leaves out `.env` and git-ignored files."""

import math
import os
from pathlib import Path
from typing import NamedTuple
lazy from collections.abc import Callable, Iterator

from attrs import Factory, define

from camel_kit_core.util.build_inputs import find_referenced_files, is_at_or_below, is_build_directory, is_build_input
from camel_kit_core.util.directory_walk import walk_directory
from camel_kit_core.util.files import TEMPORARY_FILE_SUFFIX
from camel_kit_core.util.git_ignore import load_ignore_rules
lazy from camel_kit_core.util.git_ignore import IgnoreRules


class ProjectFile(NamedTuple):
    """A file that `list_project_files` found."""

    name: str  # the relative POSIX path
    is_ignored: bool  # git ignores it, and it is listed because the build needs it


def list_project_files(
    root: Path,
    *,
    is_excluded_directory: Callable[[str], bool],
    apply_ignore_rules: bool,
    follow_all_links: bool,
    stop_after_count: float = math.inf,
) -> list[ProjectFile]:
    """List the files below `root`, sorted by name.

    `is_excluded_directory` gets the name of each directory that is not below a `src` directory.
    `apply_ignore_rules` is false for a copy, which is already filtered and lacks git's index.
    A link to a file in `root` is listed if its target is. Other links are followed only with `follow_all_links`.
    No further directory is entered once more than `stop_after_count` files are found.
    """
    selector = _FileSelector(root, root.resolve(), is_excluded_directory, apply_ignore_rules, follow_all_links)
    selector.select_files(stop_after_count)
    if selector.omitted:
        for name in find_referenced_files(root, included=selector.files, ignored=selector.omitted):
            if not is_private_file(name.rpartition("/")[2]):
                selector.files[name] = True
                if (real_path := (root / name).resolve()) != selector.real_root / name:
                    selector.link_targets[name] = real_path
    return [
        ProjectFile(name, selector.is_ignored(name))
        for name in sorted(selector.files)
        if selector.has_allowed_target(name)
    ]


def is_private_file(file_name: str) -> bool:
    """Return whether a file of this name is never copied, even if git tracks it."""
    return file_name in {".git", ".env"} or file_name.startswith(".env.") or file_name.endswith(TEMPORARY_FILE_SUFFIX)


class _IgnoreScope(NamedTuple):
    """The ignore rules of one repository, and the prefix of its directory in the project."""

    rules: IgnoreRules
    prefix: str


class _DirectoryState(NamedTuple):
    """What a directory inherits from its parent."""

    scope: _IgnoreScope | None  # the ignore rules that apply
    ancestors: frozenset[Path]  # the root, and the targets of the links that were followed to get here
    is_ignored: bool


@define
class _FileSelector:
    """The state of one call of `list_project_files`."""

    root: Path
    real_root: Path
    _is_excluded_directory: Callable[[str], bool]
    _apply_ignore_rules: bool
    _follow_all_links: bool
    files: dict[str, bool] = Factory(dict)  # name to `is_ignored`
    omitted: set[str] = Factory(set)  # ignored files and directories
    link_targets: dict[str, Path] = Factory(dict)  # of the files that are links, or are behind one

    def select_files(self, stop_after_count: float) -> None:
        """Walk `root` and record its files, until there are more than `stop_after_count`."""
        states = {"": _DirectoryState(scope=None, ancestors=frozenset({self.real_root}), is_ignored=False)}
        for prefix, subdirectories, files in walk_directory(self.root, ignore_errors=False):
            state = states.pop(prefix)
            is_repository = any(entry.name == ".git" for entry in (*subdirectories, *files))
            if self._apply_ignore_rules and (state.scope is None or is_repository):
                state = state._replace(scope=_IgnoreScope(load_ignore_rules(self.root / prefix), prefix))
            for entry, is_ignored in self._filter_entries(files, prefix, state, is_directory=False):
                if entry.is_file():
                    self.files[prefix + entry.name] = is_ignored
                    if entry.is_symlink() or len(state.ancestors) > 1:
                        self.link_targets[prefix + entry.name] = Path(entry).resolve()
            if len(self.files) > stop_after_count:
                return
            for entry, is_ignored in self._filter_entries(subdirectories, prefix, state, is_directory=True):
                if child_state := self._resolve_link(entry, state._replace(is_ignored=is_ignored)):
                    states[f"{prefix}{entry.name}/"] = child_state
            subdirectories[:] = [entry for entry in subdirectories if f"{prefix}{entry.name}/" in states]

    def _filter_entries(
        self, entries: list[os.DirEntry[str]], prefix: str, state: _DirectoryState, *, is_directory: bool
    ) -> Iterator[tuple[os.DirEntry[str], bool]]:
        """Yield those `entries` of the directory `prefix` that are included, each with whether git ignores it."""
        scope, is_below_src = state.scope, "src" in prefix.split("/")
        for entry in entries:
            name = prefix + entry.name
            if is_private_file(entry.name) or (
                is_directory and not is_below_src and self._is_excluded_directory(entry.name)
            ):
                continue
            is_ignored = state.is_ignored or (
                scope is not None and scope.rules.is_ignored(name[len(scope.prefix) :], is_directory=is_directory)
            )
            if is_ignored and not (is_build_directory(name) if is_directory else is_build_input(name)):
                self.omitted.add(name)
            # An unreadable entry, such as a container's volume, is skipped. An unreadable source file fails its reader.
            elif os.access(entry, os.R_OK) or (is_below_src and not entry.is_symlink()):
                yield entry, is_ignored

    def _resolve_link(self, entry: os.DirEntry[str], state: _DirectoryState) -> _DirectoryState | None:
        """Return `state` adjusted for the subdirectory `entry` if it is a link, or None if the link is not followed."""
        if not entry.is_symlink():
            return state
        target = Path(entry).resolve()
        is_cyclic = target in state.ancestors or Path(entry).parent.resolve().is_relative_to(target)
        if is_cyclic or not self._follow_all_links:
            return None
        return state._replace(scope=None, ancestors=state.ancestors | {target})  # git does not look behind a link

    def is_ignored(self, name: str) -> bool:
        """Return whether git ignores the file, or the file in the project that it links to."""
        target = self.link_targets.get(name)
        if target and target.is_relative_to(self.real_root):
            return self.files[name] or self.files.get(target.relative_to(self.real_root).as_posix(), True)
        return self.files[name]

    def has_allowed_target(self, name: str) -> bool:
        """Return false for a link that would bring in the content of a file that is left out."""
        if (target := self.link_targets.get(name)) is None:
            return True
        if is_private_file(target.name):
            return False
        if not target.is_relative_to(self.real_root):
            return self._follow_all_links
        target_name = target.relative_to(self.real_root).as_posix()
        return target_name in self.files or (is_build_input(name) and is_at_or_below(target_name, self.omitted))
