"""Rejects a pull request whose merge would replace local files that git does not track."""

lazy from collections.abc import Collection, Mapping
lazy from pathlib import Path

from camel_kit_core.api import DOCUMENTS, GENERATED_DOCUMENT_MARKER, ErrorCode, Refusal
from camel_kit_github.git import run_git
from camel_kit_github.settings import ALLOWED_PATHS
from camel_kit_project.layout import POM_FILE, PROPERTIES_FILE, YAML_CONFIGURATION_FILES
lazy from camel_kit_core.api import Settings
lazy from camel_kit_core.models import Run

MAX_SHOWN_PATHS = 10
IGNORED = "git-ignored"
UNTRACKED = "untracked in your checkout, with other content"


def validate_standard_paths(checkout: Path, worktree: Path, settings: Settings) -> None:
    """Raise Refusal if git ignores a file that every run adds to `worktree`. It runs before any model is called."""
    has_yaml_configuration = any((worktree / path).exists() for path in YAML_CONFIGURATION_FILES)
    paths = [*DOCUMENTS.values(), POM_FILE, *([] if has_yaml_configuration else [PROPERTIES_FILE])]
    added = [path for path in paths if not (worktree / path).exists()]
    _validate_allowed_paths(dict.fromkeys(_select_ignored(checkout, worktree, added), IGNORED), settings)


def validate_added_paths(run: Run, parent: str, content: str) -> list[str]:
    """Raise Refusal if the git tree `content` adds an ignored or untracked path to the commit `parent`.

    Returns those of such paths that `github.allowed.paths` permits.
    """
    options = ("-r", "-z", "--name-only", "--relative", "--diff-filter=A")
    added = _split_paths(run_git(run.tree, "diff-tree", *options, parent, content))
    tracked = set(_split_paths(run_git(run.project, "ls-files", "-z")))
    reasons = {path: UNTRACKED for path in added if path not in tracked and _has_other_content(run, path)}
    reasons |= dict.fromkeys(_select_ignored(run.project, run.tree, added), IGNORED)
    _validate_allowed_paths(reasons, run.settings)
    return sorted(reasons)


def _select_ignored(checkout: Path, worktree: Path, paths: Collection[str]) -> list[str]:
    """Return the `paths` that git ignores in `checkout` or in `worktree`, whose ignore rules can differ."""
    stdin = "".join(f"./{path}\0" for path in paths)
    ignored = {
        path.removeprefix("./")
        for directory in (checkout, worktree)
        for path in _split_paths(run_git(directory, "check-ignore", "-z", "--stdin", stdin=stdin, success_codes=(0, 1)))
    }
    return sorted(ignored)


def _has_other_content(run: Run, path: str) -> bool:
    """Return whether the user's checkout has a file at `path` that differs from the one that `run` publishes."""
    local_path = run.project / path
    if not local_path.is_file():
        return local_path.exists(follow_symlinks=False)
    local, published = (file.read_bytes().replace(b"\r\n", b"\n") for file in (local_path, run.tree / path))
    is_generated_document = path in DOCUMENTS.values() and GENERATED_DOCUMENT_MARKER.encode() in local
    return local != published and not is_generated_document


def _validate_allowed_paths(reasons: Mapping[str, str], settings: Settings) -> None:
    """Raise Refusal, quoting `reasons`, for the paths in it that `github.allowed.paths` does not list."""
    allowed = settings[ALLOWED_PATHS]
    paths = [
        path
        for path in sorted(reasons)
        if not any(f"{path}/".startswith(f"{prefix.rstrip('/')}/") for prefix in allowed)
    ]
    if not paths:
        return
    shown = [f"{path} ({reasons[path]})" for path in paths[:MAX_SHOWN_PATHS]]
    if len(paths) > MAX_SHOWN_PATHS:
        shown.append(f"{len(paths) - MAX_SHOWN_PATHS} more")
    raise Refusal(
        ErrorCode.INVALID_INPUT,
        f"the pull request would add {', '.join(shown)}. Merging it can replace a local file that git has no copy of. "
        f"Move your file and remove its ignore rule, or list the path or its directory in {ALLOWED_PATHS.key}",
    )


def _split_paths(output: str) -> list[str]:
    return output.split("\0")[:-1]
