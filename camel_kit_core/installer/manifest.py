"""The digests of what `init` last wrote. Users commit them, so every clone can tell which files were edited."""

import json
from typing import NamedTuple
lazy from pathlib import Path

MANIFEST_FILE = ".camel-kit/installed.json"


class InstallManifest(NamedTuple):
    ci: str
    files: dict[str, str]  # the digest of each whole file
    entries: dict[str, dict[str, str]]  # for each of the user's files, the digest of each entry

    def to_json(self) -> str:
        return json.dumps(self._asdict(), indent=2, sort_keys=True) + "\n"


def load_manifest(project: Path) -> InstallManifest:
    """Read the manifest of `project`. A missing or corrupt one is empty, so every differing file counts as edited."""
    try:
        data = json.loads((project / MANIFEST_FILE).read_bytes())
        entries = {path: dict(digests) for path, digests in data["entries"].items()}
        return InstallManifest(str(data["ci"]), {**data["files"]}, entries)
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return InstallManifest("", {}, {})
