"""Lists a module's libraries with Maven, which builds the module's siblings in a scratch directory to do so."""

import re
import shutil
from html import escape
from pathlib import Path
lazy from collections.abc import Sequence

from camel_kit_core.api import create_scratch_directory, write_atomically
from camel_kit_jvm import settings
from camel_kit_jvm.snapshot import FileContent, read_snapshot, write_snapshot
from camel_kit_jvm.toolchain import DependencyResolutionError, ResolvedLibrary
from camel_kit_maven.artifacts import DEPENDENCY_PLUGIN
from camel_kit_maven.pom_files import POM_FILE, read_project_element
from camel_kit_maven.runner import NO_GIT_OPTIONS, SKIP_STYLE_OPTIONS, run_maven
lazy from camel_kit_core.api import Context
lazy from camel_kit_jvm.maven.surroundings import ModuleSurroundings
lazy from camel_kit_syntax.xml_tree import XmlElement

DEPENDENCY_LINE_PATTERN = re.compile(
    r"^\s*(?P<key>[^:\s]+:[^:\s]+):(?P<type>[^:\s]+)(?::[^:\s]+)??:(?P<version>[^:\s]+)"
    r":(?P<scope>compile|runtime|provided|test|system):(?P<path>.+?)(?: \(optional\))?(?: -- module .*)?\s*$",
    re.MULTILINE,
)
LISTING_FILE = "target/camel-kit-libraries.txt"  # Maven writes one in each module of a reactor


def list_module_libraries(
    root: Path, surroundings: ModuleSurroundings, context: Context, output_directory: Path
) -> list[ResolvedLibrary]:
    """Return the test class path of the module in `root`. The jars of its siblings go to `output_directory`."""
    graph = surroundings.graph
    sibling_names = ", ".join(Path(directory).name for directory in surroundings.sibling_files)
    context.progress(f"Building {sibling_names}..." if sibling_names else "Resolving the dependencies with Maven...")
    with create_scratch_directory() as scratch:
        if surroundings.is_empty:
            listing = scratch / "libraries.txt"
            return _run_listing(root, ["--non-recursive", f"-DoutputFile={listing}"], listing, context)
        directory = surroundings.write_files(scratch)
        files = read_snapshot(root)
        working_directory, options = surroundings.build_invocation(scratch)
        if surroundings.sibling_files:
            files = {name: content for name, content in files.items() if not name.startswith("src/")}
            files[POM_FILE] = FileContent.from_text(_format_stub_pom(read_project_element(root / POM_FILE)))
            options += [*SKIP_STYLE_OPTIONS, "-DskipTests", "package"]
        elif not graph.needs_reactor:
            options.append("--non-recursive")
        write_snapshot(files, directory)
        options.append(f"-DoutputFile={LISTING_FILE}")
        try:
            libraries = _run_listing(working_directory, [*NO_GIT_OPTIONS, *options], directory / LISTING_FILE, context)
        except DependencyResolutionError as error:
            raise DependencyResolutionError(surroundings.relativize_paths(error.process, scratch)) from None
        return [_move_out_of_scratch(library, surroundings, scratch, output_directory) for library in libraries]


def _run_listing(directory: Path, arguments: Sequence[str], listing: Path, context: Context) -> list[ResolvedLibrary]:
    """Run Maven in `directory` with `arguments` and then the goal that writes `listing`, and parse that file."""
    goals = [
        "--update-snapshots",  # Maven remembers a failed download for a day
        *arguments,
        f"{DEPENDENCY_PLUGIN}:list",
        "-DoutputEncoding=UTF-8",
        "-DoutputAbsoluteArtifactFilename=true",
    ]
    process = run_maven(directory, goals, context, timeout_seconds=context.settings[settings.BUILD_TIMEOUT])
    if process.exit_code or not listing.is_file():
        raise DependencyResolutionError(process)
    return [
        ResolvedLibrary(match["key"], match["version"], match["scope"], match["path"])
        for match in DEPENDENCY_LINE_PATTERN.finditer(listing.read_text(encoding="utf-8"))
        if match["type"] != "pom"
    ]


def _move_out_of_scratch(
    library: ResolvedLibrary, surroundings: ModuleSurroundings, scratch: Path, output_directory: Path
) -> ResolvedLibrary:
    """Return `library` with a path that outlives `scratch`: the user's own jar, or a copy in `output_directory`."""
    path = Path(library.path)
    if not path.is_relative_to(scratch):
        return library
    if library.scope == "system":
        return library._replace(path=str(surroundings.base / path.relative_to(scratch)))
    if path.is_dir():
        path = Path(shutil.make_archive(str(path), "zip", path))
    jar = output_directory / library.key.replace(":", "-") / path.name
    if not jar.is_file():  # the same sources gave that one, and a JVM may have it open
        write_atomically(jar, path.read_bytes(), is_durable=False)
    return library._replace(path=str(jar), is_sibling=True)


def _format_stub_pom(project: XmlElement) -> str:
    """Return a POM with the dependencies of `project` that builds nothing, as the module's code may not compile."""
    children = "".join(format_element(child) for child in project.children if child.tag != "packaging")
    version = escape(project.get_text("modelVersion", "4.1.0"))
    return f'<project xmlns="http://maven.apache.org/POM/{version}">{children}<packaging>pom</packaging></project>'


def format_element(element: XmlElement) -> str:
    """Return `element` as XML. Of a `<build>` only the extensions remain, which may set a classifier's property."""
    children = [child for child in element.children if element.tag != "build" or child.tag == "extensions"]
    return f"<{element.tag}>{escape(element.text)}{''.join(map(format_element, children))}</{element.tag}>"
