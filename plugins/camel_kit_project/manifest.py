"""The checksums of generated content, which tell a file or a design part that a run wrote from a person's."""

import re
from functools import cached_property
from pathlib import PurePosixPath
lazy from collections.abc import Iterable, Mapping
lazy from pathlib import Path

from camel_kit_citrus.generator import HARNESS_RESOURCE_DIRECTORY, TEST_SUFFIX
from camel_kit_citrus.paths import (
    HARNESS_SOURCE_ROOT,
    LEGACY_HARNESS_SOURCE_DIRECTORY,
    RESILIENCE_DIRECTORY,
    SERVER_SOURCE_ROOT,
)
from camel_kit_core.api import DESIGN_FILE, DOCUMENTS, compute_digest, find_files
from camel_kit_design.parser.paths import create_unique_slug
from camel_kit_routes.cli_directory import is_cli_directory
lazy from camel_kit_core.api import RunHistory, load_run_history

GENERATED_TEST_DIRECTORIES = (
    HARNESS_SOURCE_ROOT,
    SERVER_SOURCE_ROOT,
    RESILIENCE_DIRECTORY,
    LEGACY_HARNESS_SOURCE_DIRECTORY,
    HARNESS_RESOURCE_DIRECTORY,
)
MANIFEST_FILE = f"{HARNESS_RESOURCE_DIRECTORY}/checksums.txt"
CLI_MANIFEST_FILE = "docs/camel-kit-checksums.txt"  # for a directory that the Camel CLI runs, which gets no tests
_HEADING = "# Checksums of what Camel-Kit generated. It asks before it replaces anything else. Commit this file.\n"
# Lines that do not match, such as the markers of a merge conflict, are ignored.
_ENTRY = re.compile(r"^([0-9a-f]{12,64})  (.+)$", re.MULTILINE)
_TEST_HEADING = re.compile(rf"# Generated from {DESIGN_FILE}.*\nname: ['\"]?([\w.-]+)/(.+?)['\"]?\n")
_HARNESS_SETTINGS = f"{HARNESS_RESOURCE_DIRECTORY}/harness.properties"


def compute_checksum(content: str | bytes) -> str:
    """Return the digest of `content` with LF line ends, since git may convert them on checkout."""
    return compute_digest((content.encode() if isinstance(content, str) else content).replace(b"\r\n", b"\n"))


def format_manifest(contents: Mapping[str, str | bytes], design_parts: Iterable[str]) -> str:
    """Return the text of MANIFEST_FILE for the generated `contents`, by path, and the digests `design_parts`."""
    entries = {(path, compute_checksum(content)) for path, content in contents.items()}
    entries |= {(DESIGN_FILE, part) for part in design_parts}
    return _HEADING + "".join(f"{checksum}  {path}\n" for path, checksum in sorted(entries))


def _parse_entries(text: str) -> set[tuple[str, str]]:
    return {(path, checksum) for checksum, path in _ENTRY.findall(text)}


class ChecksumManifest:
    """The generated content of the tree at `root`, which is `project` or a copy of it."""

    def __init__(self, root: Path, project: Path) -> None:
        self.root = root
        self._project = project
        self.file = CLI_MANIFEST_FILE if is_cli_directory(root) else MANIFEST_FILE
        self.exists = (root / self.file).is_file()

    @cached_property
    def history(self) -> RunHistory:
        return load_run_history(self._project)

    @cached_property
    def design_parts(self) -> set[str]:
        return {checksum for path, checksum in self._entries if path == DESIGN_FILE} | self.history.design_parts

    def is_generated(self, name: str) -> bool:
        """Return whether the file `name` exists with the content that a run gave it."""
        if not (self.root / name).is_file():
            return False
        if name == self.file or (name, compute_checksum((self.root / name).read_bytes())) in self._entries:
            return True
        return not self.exists and name not in self._recorded_paths and self._has_generated_heading(name)

    def list_test_files(self) -> list[str]:
        """List the files that the test generator may have written: all in its directories, and all Citrus tests."""
        paths = [path for directory in GENERATED_TEST_DIRECTORIES for path in find_files(self.root / directory)]
        paths += (self.root / "src/test/resources").glob(f"*/*{TEST_SUFFIX}")
        return sorted({path.relative_to(self.root).as_posix() for path in paths if path.is_file()})

    def list_legacy_harness_files(self) -> list[str]:
        """List the harness classes that a run wrote to LEGACY_HARNESS_SOURCE_DIRECTORY, even if they were edited."""
        if not (self.root / LEGACY_HARNESS_SOURCE_DIRECTORY).is_dir():
            return []
        names = {name for name, _ in self._entries if name.startswith(f"{LEGACY_HARNESS_SOURCE_DIRECTORY}/")}
        return [name for name in self.list_test_files() if name in names]

    @cached_property
    def _entries(self) -> set[tuple[str, str]]:
        if self.exists:
            return _parse_entries(self._read_file(self.file))
        harness = Path(__file__).with_name("unrecorded_harness.txt").read_text(encoding="utf-8")
        return _parse_entries(harness) | self.history.files

    @cached_property
    def _recorded_paths(self) -> set[str]:
        return {path for path, _ in self.history.files}

    def _has_generated_heading(self, name: str) -> bool:
        """Recognise a generated test or harness setting that has no checksum anywhere."""
        if name in {_HARNESS_SETTINGS, f"{HARNESS_RESOURCE_DIRECTORY}/schema.sql"}:
            settings = self._read_file(_HARNESS_SETTINGS)
            is_named = name == _HARNESS_SETTINGS or f"database.schema={name}" in settings
            return is_named and settings.startswith(f"#Generated from {DESIGN_FILE}")
        if not name.endswith(TEST_SUFFIX) or not (heading := _TEST_HEADING.match(self._read_file(name))):
            return False
        # A person's copy of a generated test has the heading too, but another file name or an unknown example.
        flow_id, example = heading[1], heading[2].replace("''", "'")
        path, slug = PurePosixPath(name.removesuffix(TEST_SUFFIX)), create_unique_slug(example, set())
        is_at_generated_path = path.parent.name == flow_id and re.fullmatch(rf"{re.escape(slug)}(-\d+)?", path.name)
        return bool(is_at_generated_path) and _strip_punctuation(example) in self._document_words

    @cached_property
    def _document_words(self) -> str:
        return _strip_punctuation(self._read_file(DESIGN_FILE) + self._read_file(DOCUMENTS["report"]))

    def _read_file(self, name: str) -> str:
        path = self.root / name
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def _strip_punctuation(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)
