"""The inputs of a module's class path: Java, Maven and its settings, the POM, and the module's surroundings."""

import os
import re
from pathlib import Path
lazy from collections.abc import Iterator, Sequence

from camel_kit_core.api import MAVEN_REPOSITORY, find_files
from camel_kit_jvm import cache
from camel_kit_jvm.maven.surroundings import read_surroundings
from camel_kit_jvm.snapshot import get_digests
from camel_kit_jvm.toolchain import LibraryListing
from camel_kit_maven.pom import read_pom, read_pom_ancestry
from camel_kit_maven.pom_files import POM_FILE, read_project_element
from camel_kit_maven.tools import find_java, find_maven
lazy from camel_kit_core.api import Context
lazy from camel_kit_jvm.maven.resolution import list_module_libraries
lazy from camel_kit_jvm.toolchain import ResolvedLibrary
lazy from camel_kit_maven.module_graph import ModuleGraph
lazy from camel_kit_syntax.xml_tree import XmlElement

DYNAMIC_VERSION_PATTERN = re.compile(r".*-SNAPSHOT|[\[(].*,.*[\])]|LATEST|RELEASE")
MAVEN_VARIABLES = ("MAVEN_OPTS", "MAVEN_ARGS", "MAVEN_USER_HOME", "JAVA_TOOL_OPTIONS")


def read_project_poms(root: Path) -> dict[Path, XmlElement]:
    """Return the POM in `root` and then its parents on disk, by absolute path. It is empty if `root` has no POM."""
    path = root.resolve() / POM_FILE
    return read_pom_ancestry(path) if path.is_file() else {}


class MavenToolchain:
    """The `Toolchain` of a project that has a POM."""

    def compute_key(self, root: Path, context: Context) -> cache.KeyParts:
        surroundings = read_surroundings(root)
        own_files = [root / POM_FILE, *sorted(find_files(root / ".mvn"))]
        texts = [path.read_bytes().decode("latin-1") for path in own_files if path.is_file()]
        other_texts = (
            content.read_text()
            for files in (surroundings.shared_files, *surroundings.sibling_files.values())
            for name, content in files.items()
            if name.endswith((POM_FILE, "settings.xml"))
        )
        variable_names = {*MAVEN_VARIABLES, *re.findall(r"\benv\.(\w+)", "".join([*texts, *other_texts]))}
        java, maven = find_java().resolve(), find_maven(root).resolve()
        maven_files = [Path.home() / ".m2/settings.xml", Path.home() / ".mavenrc"]
        if maven.stem != "mvnw":
            maven_files += [maven, maven.parents[1] / "conf/settings.xml"]
        return {
            "POMs or .mvn": cache.compute_key(texts, get_digests(surroundings.shared_files)),
            **{
                f"module {Path(directory).name} ({index})": cache.compute_key(get_digests(files))
                for index, (directory, files) in enumerate(surroundings.sibling_files.items(), 1)
            },
            "Maven's environment variables": cache.compute_key({name: os.environ.get(name) for name in variable_names}),
            "JDK": cache.compute_fingerprint([java, java.parents[1] / "release"]),
            "Maven or its settings": cache.compute_fingerprint(maven_files),
            MAVEN_REPOSITORY.key: cache.compute_key(context.settings[MAVEN_REPOSITORY]),
        }

    def list_libraries(self, root: Path, context: Context, output_directory: Path) -> LibraryListing:
        surroundings = read_surroundings(root)
        libraries = list_module_libraries(root, surroundings, context, output_directory)
        versions = _iterate_external_versions(surroundings.graph, libraries)
        dynamic_inputs = [*filter(DYNAMIC_VERSION_PATTERN.fullmatch, versions), *surroundings.graph.pom.modules]
        parent_poms = tuple(map(str, _iterate_repository_parents(surroundings.graph, libraries)))
        return LibraryListing(tuple(libraries), next(iter(dynamic_inputs), ""), parent_poms)


def _iterate_repository_parents(graph: ModuleGraph, libraries: Sequence[ResolvedLibrary]) -> Iterator[Path]:
    """Yield the ancestors of the module of `graph` in the local repository, where `mvn install` can replace them."""
    library = next((item for item in libraries if not item.is_sibling and item.scope != "system"), None)
    if not (library and (parent := graph.pom.remote_parent)):
        return
    # The path of a library is REPOSITORY/GROUP/ARTIFACT/VERSION/FILE, with a directory for each part of the group.
    repository = Path(*Path(library.path).parts[: -4 - library.key.partition(":")[0].count(".")])
    group, artifact, version = parent.group, parent.artifact, parent.version
    while (path := repository.joinpath(*group.split("."), artifact, version, f"{artifact}-{version}.pom")).is_file():
        yield path
        project = read_project_element(path)
        group, artifact, version = (project.get_text(f"parent/{tag}") for tag in ("groupId", "artifactId", "version"))


def _iterate_external_versions(graph: ModuleGraph, libraries: Sequence[ResolvedLibrary]) -> Iterator[str]:
    """Yield the versions that `libraries` have and that the POMs of `graph` ask for, except those of POMs on disk."""
    yield from (library.version for library in libraries if not library.is_sibling)
    poms = [graph.pom, *graph.siblings.values()]
    local_keys = {f"{pom.group}:{pom.artifact}" for pom in (*poms, *map(read_pom, graph.supporting_poms))}
    used_keys = {library.key for library in libraries}
    for pom in poms:
        used_managed = (dependency for dependency in pom.managed if dependency.key in used_keys)
        for dependency in (*pom.dependencies, *pom.boms, *used_managed, *filter(None, [pom.remote_parent])):
            if dependency.key not in local_keys:
                yield dependency.version
        # A property may override a version that a remote parent or an inactive profile declares.
        yield from (value for value in pom.properties.values() if value.startswith(("[", "(", "LATEST", "RELEASE")))
