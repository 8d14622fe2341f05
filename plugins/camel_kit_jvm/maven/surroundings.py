"""Reads the files outside a module that Maven needs in order to build it, and writes them to a scratch directory."""

import os
import re
from pathlib import Path
from typing import NamedTuple
lazy from collections.abc import Collection, Iterator, Sequence

from camel_kit_core.api import find_files, is_private_file
from camel_kit_jvm.snapshot import FileContent, read_file_content, read_snapshot, write_snapshot
from camel_kit_maven.configuration import find_configuration_root
from camel_kit_maven.module_graph import read_module_graph
from camel_kit_maven.pom_files import POM_FILE, read_project_element, resolve_pom_path
lazy from camel_kit_core.api import ProcessResult
lazy from camel_kit_jvm.snapshot import FileSnapshot
lazy from camel_kit_maven.module_graph import ModuleGraph
lazy from camel_kit_syntax.xml_editor import append_xml_lines
lazy from camel_kit_syntax.xml_tree import XmlElement

# Tools find these in a parent's directory although no POM names them.
IMPLICIT_FILES = ("mvnw", "mvnw.cmd", "lombok.config", ".editorconfig")
MODULE_ENTRY_PATTERN = re.compile(rb"<(module|subproject)>\s*([^<>]*?)\s*</\1>")
# A text in a POM that may be a path, after a property that may be any of the build's directories.
PATH_REFERENCE_PATTERN = re.compile(r"(?:file:/*)?(?:\$\{[^{}]+\}/)?([\w.][\w./ -]{0,200})")
IDENTIFIER_TAGS = frozenset({"groupId", "artifactId", "version", "id", "goal", "phase", "scope", "name", "module"})
SIBLING_TEST_DIRECTORIES = ("src/test/", "test-harness/")


class ModuleSurroundings(NamedTuple):
    """What one module needs from the directories around it. A scratch copy keeps their layout below `base`."""

    graph: ModuleGraph
    base: Path
    configuration_root: Path | None  # the directory above the module whose `.mvn` applies
    shared_files: FileSnapshot  # relative to `base`: the supporting POMs, `.mvn` and the files that POMs name
    sibling_files: dict[str, FileSnapshot]  # by the sibling's directory, which is relative to `base`

    @property
    def is_empty(self) -> bool:
        return not (self.shared_files or self.sibling_files)

    def map_path(self, path: Path, scratch: Path) -> Path:
        """Return where the copy in `scratch` has the original `path`."""
        return scratch / path.relative_to(self.base)

    def write_files(self, scratch: Path) -> Path:
        """Make `scratch` contain exactly these files, and return the directory for the module's own."""
        files = dict(self.shared_files)
        for directory, sibling in self.sibling_files.items():
            files |= {f"{directory}/{name}": content for name, content in sibling.items()}
        write_snapshot(files, scratch)
        return self.map_path(self.graph.module_pom.parent, scratch)

    def relativize_paths(self, process: ProcessResult, scratch: Path) -> ProcessResult:
        """Return `process` with the siblings' paths in `scratch` relative to the module, as findings have them."""
        output = process.stdout
        for directory in self.sibling_files:
            relative_path = Path(os.path.relpath(self.base / directory, self.graph.module_pom.parent)).as_posix()
            output = output.replace(f"{scratch / directory}{os.sep}", f"{relative_path}/")
        return process._replace(stdout=output)

    def build_invocation(self, scratch: Path) -> tuple[Path, list[str]]:
        """Return the working directory and the options with which Maven builds the module in `scratch`.

        A relative path in `.mvn/maven.config` starts from the directory of `.mvn`, where a user would run Maven.
        """
        pom = self.map_path(self.graph.root_pom if self.graph.needs_reactor else self.graph.module_pom, scratch)
        if not self.configuration_root:
            return pom.parent, []
        return self.map_path(self.configuration_root, scratch), ["--file", str(pom)]


def read_surroundings(root: Path) -> ModuleSurroundings:
    """Read what the module in `root`, which may be a copy, needs from outside. Every copy gives the same files."""
    graph = read_module_graph(root)
    origin = graph.module_pom.parent
    configuration_root = find_configuration_root(origin)
    configuration_root = None if configuration_root == origin else configuration_root
    code_poms = [path for path in graph.siblings if read_project_element(path).get_text("packaging") != "pom"]
    supporting_poms = [*graph.supporting_poms, *(path for path in graph.siblings if path not in code_poms)]
    shared_directories = [*(path.parent for path in supporting_poms), *filter(None, [configuration_root])]
    code_directories = [origin, *(path.parent for path in code_poms)]
    if not shared_directories:
        return ModuleSurroundings(graph, origin.parent, None, {}, {})
    top = Path(os.path.commonpath([*shared_directories, *code_directories]))
    base = top.parent  # `top` keeps its name, which a `relativePath` may have
    poms = [root / POM_FILE, *supporting_poms, *code_poms]
    files: dict[Path, FileContent] = {}
    for path in _find_shared_paths(poms, shared_directories, code_directories, top):
        if path.is_dir():
            files |= {path / name: content for name, content in read_snapshot(path).items()}
        elif path.is_file() and not is_private_file(path.name):
            files[path] = read_file_content(path)
    required_poms = {graph.module_pom, *supporting_poms, *code_poms}
    files |= {path: _remove_other_modules(path, required_poms) for path in supporting_poms}
    return ModuleSurroundings(
        graph,
        base,
        configuration_root,
        shared_files={path.relative_to(base).as_posix(): files[path] for path in sorted(files)},
        sibling_files={
            path.parent.relative_to(base).as_posix(): _read_sibling(path, with_tests=path in graph.test_jar_siblings)
            for path in code_poms
        },
    )


def _find_shared_paths(
    poms: Sequence[Path], shared_directories: Sequence[Path], code_directories: Sequence[Path], top: Path
) -> set[Path]:
    """Return the files and directories below `top` that the build of `poms` reads, outside `code_directories`.

    The rest of a repository may be large, and must not invalidate a cache.
    """
    paths = {directory / name for directory in shared_directories for name in IMPLICIT_FILES}
    paths.update(path for directory in shared_directories for path in find_files(directory / ".mvn"))
    sections = ("properties", "build", "profiles", "repositories", "dependencies")
    elements = [element for pom in poms for tag in sections for element in read_project_element(pom).find_all(tag)]
    references = {reference for element in elements for reference in _iterate_path_references(element)}
    directories = {*shared_directories, *code_directories}
    for name in {os.path.normpath(f"{start}/{reference}") for start in directories for reference in references}:
        if os.path.exists(name) and (path := Path(name)).is_relative_to(top):  # noqa: PTH110 - there are thousands
            if path.is_file() and _is_plain_directory(path.parent, directories) and path.parent.parent in directories:
                path = path.parent  # a tool's configuration may include the files beside it
            if "target" not in path.relative_to(top).parts and (
                path.is_file() or _is_plain_directory(path, directories)
            ):
                paths.add(path)
    return {path for path in paths if not any(map(path.is_relative_to, code_directories))}


def _is_plain_directory(path: Path, build_directories: Collection[Path]) -> bool:
    """Return whether `path` is not hidden, not a module, and not at or above one of `build_directories`."""
    is_module = (path / POM_FILE).exists() or any(directory.is_relative_to(path) for directory in build_directories)
    return not is_module and not path.name.startswith(".")


def _iterate_path_references(element: XmlElement) -> Iterator[str]:
    """Yield each text at or below `element` that may be a relative path."""
    for descendant in element.children:
        if descendant.children:
            yield from _iterate_path_references(descendant)
        elif descendant.tag not in IDENTIFIER_TAGS and (match := PATH_REFERENCE_PATTERN.fullmatch(descendant.text)):
            yield match[1]


def _remove_other_modules(path: Path, required_poms: Collection[Path]) -> FileContent:
    """Return the POM at `path` with only those of its modules that are `required_poms`."""

    def filter_entry(match: re.Match[bytes]) -> bytes:
        is_required = resolve_pom_path(path.parent, match[2].decode(errors="replace")) in required_poms
        return match[0] if is_required else b""

    return FileContent.from_bytes(MODULE_ENTRY_PATTERN.sub(filter_entry, path.read_bytes()))


def _read_sibling(pom: Path, *, with_tests: bool) -> FileSnapshot:
    """Read the module of `pom`, which then runs no tests. It compiles them only `with_tests`."""
    files = read_snapshot(pom.parent)
    names = ["skipTests", "skipITs"]
    if not with_tests:
        files = {name: content for name, content in files.items() if not name.startswith(SIBLING_TEST_DIRECTORIES)}
        names.append("maven.test.skip")
    content = pom.read_bytes()
    lines = [line for name in names if (line := f"<{name}>true</{name}>").encode() not in content]
    return files | {pom.name: FileContent.from_bytes(append_xml_lines(content, ["properties"], lines))}
