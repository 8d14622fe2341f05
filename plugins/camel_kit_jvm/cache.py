"""The cache directory and its JSON entries. It is outside the project, so a checkout cannot supply a cached pass."""

import contextlib
import json
import os
import shutil
import time
from typing import Any
lazy from collections.abc import Iterable
lazy from pathlib import Path

from platformdirs import user_cache_path

from camel_kit_core.api import compute_digest, log_debug, write_atomically

MAX_UNUSED_SECONDS = 14 * 86400
MAX_DIRECTORIES_PER_KIND = 20
MAX_SURPLUS_UNUSED_SECONDS = 3 * 3600  # for the directories beyond MAX_DIRECTORIES_PER_KIND
STALE_SECONDS = 86400  # for `clean`; far longer than any build
MAX_LISTED_KEY_PARTS = 5

# The digest of each input of a cache entry, by the name that a log message gives the input.
type KeyParts = dict[str, str]


def get_directory(kind: str, key: str) -> Path:
    """Return the directory for `key`, which only this user can open. Creating one prunes the others of `kind`."""
    path = _get_path(kind, key)
    if path.is_dir():
        os.utime(path)
    else:
        _get_root().mkdir(mode=0o700, parents=True, exist_ok=True)
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        _prune_directories(path.parent)
    return path


def get_project_directory(root: Path) -> Path:
    """Return the cache directory of the project in `root`."""
    return get_directory("projects", compute_key(root.resolve()))


def get_project_path(root: Path) -> Path:
    """Return the path of the cache directory of the project in `root`, without creating it."""
    return _get_path("projects", compute_key(root.resolve()))


def remove_project_directory(root: Path) -> None:
    """Remove what is cached for the project at `root`, which includes a copy of its files."""
    shutil.rmtree(get_project_path(root), ignore_errors=True)


def list_stale_directories() -> list[Path]:
    """List the directories of any kind that nothing has used for STALE_SECONDS."""
    stale_paths = []
    for path in sorted(_get_root().glob("*/*")):
        with contextlib.suppress(FileNotFoundError):  # another process has pruned it
            if time.time() - path.stat().st_mtime > STALE_SECONDS:
                stale_paths.append(path)
    return stale_paths


def _get_root() -> Path:
    return user_cache_path("camel-kit", appauthor=False) / "jvm"


def _get_path(kind: str, key: str) -> Path:
    return _get_root() / kind / key[:24]


def _prune_directories(parent: Path) -> None:
    with contextlib.suppress(FileNotFoundError):  # another process is pruning too
        paths_by_age = sorted((time.time() - path.stat().st_mtime, path) for path in parent.iterdir())
        for index, (age_seconds, path) in enumerate(paths_by_age):
            if age_seconds > (MAX_UNUSED_SECONDS if index < MAX_DIRECTORIES_PER_KIND else MAX_SURPLUS_UNUSED_SECONDS):
                shutil.rmtree(path, ignore_errors=True)


def compute_key(*inputs: object) -> str:
    """Return the digest of `inputs` as JSON."""
    return compute_digest(json.dumps(inputs, sort_keys=True, default=str))


def describe_key_change(stored_key: object, key: KeyParts) -> str:
    """Name the parts of `key` that differ from `stored_key`, as read from an entry. Return "" if none does."""
    if stored_key == key:
        return ""
    if not isinstance(stored_key, dict):
        return "no entry"
    names = [name for name in stored_key | key if stored_key.get(name) != key.get(name)]
    surplus_count = len(names) - MAX_LISTED_KEY_PARTS
    suffix = f" and {surplus_count} more" if surplus_count > 0 else ""
    return f"changed: {', '.join(names[:MAX_LISTED_KEY_PARTS])}{suffix}"


def log_shared_cache_miss(cache_name: str, key: KeyParts, project: Path) -> None:
    """Log how `key` differs from the key of the previous miss of `project` in the cache `cache_name`.

    Projects share such a cache, and its entries are addressed by their keys, so there is no entry to compare with.
    """
    path = get_directory("keys", compute_key(project.resolve())) / f"{cache_name.replace(' ', '-')}.json"
    change = describe_key_change(read_entry(path).get("key"), key)
    log_debug(__name__, "%s cache miss (%s)", cache_name, change or "same key, but no valid entry")
    write_entry(path, {"key": key})


def compute_fingerprint(paths: Iterable[str | Path]) -> str:
    """Return a digest of the sizes and times of `paths`, for files that are too large to read on every call."""
    return compute_key([(str(path), _get_file_state(path)) for path in paths])


def _get_file_state(path: str | Path) -> tuple[int, ...]:
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path for each of hundreds of jars would slow a cached verify
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_entry(path: Path) -> dict[str, Any]:
    """Return the JSON object in `path`, or an empty one if the file is missing or corrupt."""
    try:
        entry = json.loads(path.read_bytes())
    except OSError, ValueError:
        return {}
    return entry if isinstance(entry, dict) else {}


def write_entry(path: Path, entry: dict[str, Any]) -> None:
    """Replace `path` with `entry`. It is not flushed to disk: an entry that a crash truncates reads as missing."""
    write_atomically(path, json.dumps(entry), is_durable=False)
