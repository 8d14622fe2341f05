"""A run's private copies of the source directory: `base` as the run found it, and the workspace that it modifies."""

import filecmp
import json
import shutil
from collections import Counter
from pathlib import Path
lazy from collections.abc import Callable, Collection, Iterable, Mapping

from camel_kit_core.document_paths import DOCUMENTS
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.util.files import compute_file_digest, read_bytes, write_atomically
from camel_kit_core.util.hidden_values import has_private_values, hide_values, is_hidden_file
from camel_kit_core.util.project_copies import record_source_directory
from camel_kit_core.util.project_files import is_private_file, list_project_files
lazy from camel_kit_core.storage.run_store import RunStore

MAX_FILES = 50_000
MAX_BYTES = 2 * 1024**3
MAX_SHOWN_PATHS = 3
EXCLUDED_DIRECTORIES = frozenset({"node_modules", "__pycache__"})
INCLUDED_HIDDEN_DIRECTORIES = frozenset({".mvn", ".kaoto"})


class Workspace:
    """The copies in `store` of `source_directory`, without directories named in `build_directories`.

    They also lack the directory at `excluded_path`, which is relative to `source_directory`.
    """

    def __init__(
        self, store: RunStore, source_directory: Path, build_directories: Collection[str], excluded_path: str = ""
    ) -> None:
        self.store = store
        self.source_directory = source_directory
        self.root = store.workspace_directory
        self.base = store.base
        self._build_directories = build_directories
        self._excluded_prefix = f"{excluded_path}/"

    def copy_project(self) -> None:
        """Copy the source directory to `base` and to the workspace."""
        self.store.directory.mkdir(parents=True, exist_ok=True)
        self.store.directory.chmod(0o700)  # it will hold the content of files that only the user may read
        record_source_directory(self.store.directory, self.source_directory)
        self.base.mkdir(exist_ok=True)
        self._import_files(self._find_differences(self.source_directory, self.base), self.base)
        self.reset_to_base()

    def reset_to_base(self) -> None:
        """Discard all changes to the workspace."""
        self.root.mkdir(parents=True, exist_ok=True)
        for path in self._find_differences(self.base, self.root):
            _copy_file(self.base / path, self.root / path)
        self._write_record("placed", {})
        self._write_record("generated", {})

    def import_source_changes(self, also: Callable[[str], bool]) -> None:
        """Import the user's changes to each path that the run has not changed, or for which `also` returns true."""
        changed = self._find_differences(self.source_directory, self.base)
        paths = [path for path in changed if also(path) or _is_same_content(self.root / path, self.base / path)]
        self._import_files(paths, self.root, self.base)

    def write_flow_files(self, files: Mapping[str, str]) -> None:
        """Write the blobs in `files`, digests by path, and restore the flow files that are no longer listed."""
        for path in self._read_record("placed").keys() - files.keys():
            _copy_file(self.base / path, self.root / path)
        for path, digest in files.items():
            if compute_file_digest(self.root / path) != digest:
                write_atomically(self.root / path, self.store.read_blob(digest))
        self._write_record("placed", files)

    def claim_generated_files(self, generated: Iterable[str]) -> bool:
        """Record `generated` as the paths that the generators own, and restore those that they no longer own.

        Return true if they must run again: the user has a git-ignored file at one of the paths, which `base` lacked.
        """
        generated_files = dict.fromkeys(generated, "")
        has_imported = self._import_omitted_files(generated_files.keys() - self._read_record("generated").keys())
        for path in self._read_record("generated").keys() - generated_files.keys():
            if (self.root / path).exists():
                _copy_file(self.base / path, self.root / path)
            else:
                generated_files[path] = ""
        self._write_record("generated", generated_files)
        return has_imported

    def read_user_edits(self, paths: Iterable[str], *, in_workspace: bool) -> dict[str, bytes]:
        """Return the content of each of `paths` that the user edited. With `in_workspace`, an edit there wins."""
        placed_digests, edits = self._read_record("placed"), {}
        for path in paths:
            expected_digest = placed_digests.get(path) or compute_file_digest(self.base / path)
            if in_workspace and compute_file_digest(self.root / path) not in {expected_digest, ""}:
                edits[path] = (self.root / path).read_bytes()
            elif (self.source_directory / path).is_file() and not _is_same_content(
                self.source_directory / path, self.base / path
            ):
                edits[path] = (self.source_directory / path).read_bytes()
        return edits

    def compute_changes(self) -> dict[str, str]:
        """Return the digest of each file that differs from `base`, by path, with "" for a removed file."""
        paths = {*self._find_differences(self.root, self.base), *self.list_managed_files()} - set(DOCUMENTS.values())
        digests = {path: compute_file_digest(self.root / path) for path in sorted(paths)}
        return {path: digest for path, digest in digests.items() if digest != compute_file_digest(self.base / path)}

    def list_managed_files(self) -> set[str]:
        """Return the paths of the flow files and the generated files."""
        return {*self._read_record("placed"), *self._read_record("generated")}

    def list_ignored_files(self) -> list[str]:
        """List the files in `base` that git ignores in the user's tree, and that were copied for the build."""
        return sorted(self._read_record("ignored")) if (self.store.directory / "ignored.json").exists() else []

    def _import_files(self, paths: Iterable[str], *copies: Path) -> None:
        """Copy `paths` from the user's tree to each of `copies`, without the values of git-ignored configuration."""
        ignored = set(self.list_ignored_files())
        for path in paths:
            source = self.source_directory / path
            is_private = path in ignored and source.is_file() and has_private_values(path, source)
            for target in (copy / path for copy in copies):
                if is_private:
                    _copy_directories(source.parent, target.parent)
                    write_atomically(target, hide_values(target, source.read_bytes()))
                else:
                    _copy_file(source, target)

    def _find_differences(self, first: Path, second: Path) -> list[str]:
        paths = {*self._list_files(first), *self._list_files(second)}
        return [path for path in sorted(paths) if not _is_same_content(first / path, second / path)]

    def _list_files(self, root: Path) -> list[str]:
        """List the paths in the user's tree or in one of its copies. Refuses a tree that is over the size limits."""
        files = list_project_files(
            root,
            is_excluded_directory=self._is_excluded_directory,
            apply_ignore_rules=root == self.source_directory,
            follow_all_links=False,
            stop_after_count=MAX_FILES,
        )
        files = [file for file in files if not file.name.startswith(self._excluded_prefix)]
        names = [file.name for file in files]
        _validate_size(root, names)
        if root == self.source_directory:
            self._record_ignored(file.name for file in files if file.is_ignored)
        return names

    def _record_ignored(self, paths: Iterable[str]) -> None:
        self._write_record("ignored", dict.fromkeys([*self.list_ignored_files(), *paths], ""))

    def _is_excluded_directory(self, name: str) -> bool:
        is_hidden = name.startswith(".") and name not in INCLUDED_HIDDEN_DIRECTORIES
        return is_hidden or name in EXCLUDED_DIRECTORIES or name in self._build_directories

    def _import_omitted_files(self, paths: Iterable[str]) -> bool:
        """Copy into `base` those of `paths` that the user has and that the walk left out. Return whether any was."""
        missing = {
            path for path in paths if (self.source_directory / path).is_file() and not (self.base / path).exists()
        }
        omitted = [
            path
            for path in (missing - set(self._list_files(self.source_directory)) if missing else ())
            if (self.source_directory / path).resolve() == self.source_directory.resolve() / path
            and not is_private_file(Path(path).name)
        ]
        self._record_ignored(omitted)
        self._import_files(omitted, self.base)
        return bool(omitted)

    def _read_record(self, name: str) -> dict[str, str]:
        record: dict[str, str] = json.loads((self.store.directory / f"{name}.json").read_bytes())
        return record

    def _write_record(self, name: str, files: Mapping[str, str]) -> None:
        write_atomically(self.store.directory / f"{name}.json", json.dumps(files, sort_keys=True))


def _validate_size(root: Path, names: Collection[str]) -> None:
    """Raise `Refusal` if the files `names` in `root` exceed `MAX_FILES` or `MAX_BYTES`."""
    advice = "add them to .gitignore, or name the project with --project-dir"
    if len(names) > MAX_FILES:
        counts = Counter(name.partition("/")[0] + "/" if "/" in name else "./" for name in names)
        largest = ", ".join(
            f"{directory} ({count} or more)" for directory, count in counts.most_common(MAX_SHOWN_PATHS)
        )
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{root} holds over {MAX_FILES} files, most of them in {largest}; {advice}"
        )
    sizes = Counter({name: (root / name).stat().st_size for name in names})
    if sizes.total() > MAX_BYTES:
        largest = ", ".join(f"{name} ({size >> 20} MiB)" for name, size in sizes.most_common(MAX_SHOWN_PATHS))
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{root} holds over {MAX_BYTES >> 30} GiB, most of it in {largest}; {advice}"
        )


def _is_same_content(first: Path, second: Path) -> bool:
    if not first.is_file() or not second.is_file():
        return first.is_file() == second.is_file()
    if is_hidden_file(first) or is_hidden_file(second):
        return read_bytes(first) == read_bytes(second)
    return filecmp.cmp(first, second)


def _copy_file(source: Path, target: Path) -> None:
    """Replace `target` with `source`, or remove it if `source` is not a file."""
    target.unlink(missing_ok=True)
    if source.is_file():
        _copy_directories(source.parent, target.parent)
        shutil.copy2(source, target)


def _copy_directories(source: Path, target: Path) -> None:
    """Create `target` and its missing parents, each open to no more users than its counterpart in `source`."""
    if not target.is_dir():
        _copy_directories(source.parent, target.parent)
        target.mkdir(mode=source.stat().st_mode & 0o777 | 0o700, exist_ok=True)
