"""Fetching artifacts outside a project's build. Maven does it, so the user's mirrors, proxies and credentials apply."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring
lazy from collections.abc import Iterable, Mapping, Sequence

from camel_kit_core.api import ErrorCode, Refusal, create_scratch_directory, write_atomically
from camel_kit_maven.cache import get_cache_directory
from camel_kit_maven.configuration import find_configuration_root
from camel_kit_maven.pom import read_pom
from camel_kit_maven.runner import run_maven, summarize_maven_failure
lazy from camel_kit_core.api import Context, ProcessResult

DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0"
_COORDINATE_PART = r"[A-Za-z0-9_][A-Za-z0-9_.+-]*"
# If one repository is unreachable, the artifact may exist, whatever the others respond.
_TRANSFER_FAILURE = re.compile(r"could not transfer|failed to transfer|offline mode", re.IGNORECASE)


class MavenArtifact(NamedTuple):
    """The coordinates of one file in a Maven repository."""

    group: str
    name: str
    version: str
    type: str = "jar"

    @staticmethod
    def parse_coordinates(coordinates: str) -> MavenArtifact:
        """Parse `coordinates`, of the form `group:artifact:version[:type]`."""
        if not re.fullmatch(rf"{_COORDINATE_PART}(:{_COORDINATE_PART}){{2,3}}", coordinates):
            raise Refusal(ErrorCode.INVALID_INPUT, f"{coordinates!r} is not of the form group:artifact:version[:type]")
        return MavenArtifact(*coordinates.split(":"))

    @property
    def file_name(self) -> str:
        return f"{self.group}-{self.name}-{self.version}.{self.type}"

    def is_missing_in(self, log: str) -> bool:
        """Return whether Maven's `log` shows that every repository responded, and none has this artifact."""
        coordinates_pattern = re.escape(f"{self.group}:{self.name}:{self.type}:{self.version}")
        errors = "\n".join(line for line in log.splitlines() if line.startswith("[ERROR]"))
        missing = re.search(
            rf"(Could not find artifact|Failure to find) {coordinates_pattern} |{coordinates_pattern} was not found in",
            errors,
        )
        return missing is not None and not _TRANSFER_FAILURE.search(errors)


def fetch_artifact(coordinates: str, context: Context) -> Path | None:
    """Return a cached copy of `coordinates`, or None if it does not exist. Raises `Refusal` if Maven cannot tell."""
    content = download_artifacts([coordinates], context).get(coordinates)
    if content is None:
        return None
    copy_path = get_cache_directory() / "artifacts" / MavenArtifact.parse_coordinates(coordinates).file_name
    write_atomically(copy_path, content)
    return copy_path


def download_artifacts(requested: Sequence[str], context: Context) -> dict[str, bytes]:
    """Return the content of each of the `requested` coordinates that exists, with the settings of `context`."""
    artifacts = {coordinates: MavenArtifact.parse_coordinates(coordinates) for coordinates in requested}
    with create_scratch_directory() as scratch:
        while artifacts:
            result = _run_dependency_goal(scratch, _build_download_pom(artifacts.values(), context), ["copy"], context)
            copies = {coordinates: scratch / artifact.file_name for coordinates, artifact in artifacts.items()}
            if result.exit_code == 0 and all(copy_path.is_file() for copy_path in copies.values()):
                return {coordinates: copy_path.read_bytes() for coordinates, copy_path in copies.items()}
            remaining = {
                key: artifact for key, artifact in artifacts.items() if not artifact.is_missing_in(result.stdout)
            }
            if remaining == artifacts:
                raise _build_fetch_refusal(artifacts, result)
            artifacts = remaining
    return {}


def resolve_runtime_classpath(requested: Sequence[str], context: Context) -> str:
    """Return the class path of the `requested` coordinates and their dependencies. No project's BOM applies."""
    project = _build_empty_pom(context)
    dependencies = SubElement(project, "dependencies")
    for artifact in map(MavenArtifact.parse_coordinates, requested):
        _add_artifact_element(dependencies, "dependency", artifact)
    with create_scratch_directory() as scratch:
        output_file = scratch / "classpath.txt"
        arguments = ["build-classpath", f"-Dmdep.outputFile={output_file}", "-DoutputEncoding=UTF-8"]
        result = _run_dependency_goal(scratch, project, arguments, context)
        if result.exit_code or not output_file.is_file():
            raise _build_fetch_refusal(requested, result)
        return output_file.read_text(encoding="utf-8")


def _run_dependency_goal(scratch: Path, project: Element, arguments: Sequence[str], context: Context) -> ProcessResult:
    """Run the dependency plugin on the POM `project` in `scratch`. `arguments` are the goal and its options."""
    directory = find_configuration_root(context.project.resolve()) or context.project
    _copy_maven_configuration(directory, scratch)
    pom = scratch / "pom.xml"
    pom.write_bytes(tostring(project))
    # Maven remembers a failed download for a day unless it is told to ask again.
    goals = ["--update-snapshots", "--file", str(pom), f"{DEPENDENCY_PLUGIN}:{arguments[0]}", *arguments[1:]]
    return run_maven(directory, goals, context, env={**os.environ, "MAVEN_BASEDIR": str(directory)})


def _build_fetch_refusal(requested: Iterable[str], result: ProcessResult) -> Refusal:
    return Refusal(
        ErrorCode.FETCH_FAILED,
        f"Maven could not fetch {', '.join(requested)}; check the network and your Maven settings. "
        f"Maven said: {summarize_maven_failure(result)}",
    )


def _copy_maven_configuration(project: Path, scratch: Path) -> None:
    """Copy the `.mvn` of `project` to `scratch`: Maven 4 ignores MAVEN_BASEDIR, and reads it beside the POM."""
    for source in (project / ".mvn").glob("*"):
        if source.is_file():
            write_atomically(scratch / ".mvn" / source.name, source.read_bytes())


def _read_repositories(project: Path) -> Mapping[str, str]:
    """Return the repositories that the POM in `project` declares, such as that of a vendor's build of Camel."""
    try:
        return read_pom(project / "pom.xml").repositories
    except Refusal:
        return {}  # the POM is absent or invalid, which `validate` reports


def _build_empty_pom(context: Context) -> Element:
    """Return a POM that has only the repositories of the project of `context`."""
    project = Element("project")
    _add_text_elements(
        project, modelVersion="4.0.0", groupId="camel-kit", artifactId="fetch", version="1", packaging="pom"
    )
    repositories_element = SubElement(project, "repositories")
    for name, url in _read_repositories(context.project).items():
        _add_text_elements(SubElement(repositories_element, "repository"), id=name, url=url)
    return project


def _build_download_pom(artifacts: Iterable[MavenArtifact], context: Context) -> Element:
    """Return a POM that copies `artifacts` to its directory."""
    project = _build_empty_pom(context)
    plugin = SubElement(SubElement(SubElement(project, "build"), "plugins"), "plugin")
    plugin_artifact = MavenArtifact.parse_coordinates(DEPENDENCY_PLUGIN)
    _add_text_elements(plugin, artifactId=plugin_artifact.name, version=plugin_artifact.version)
    configuration = SubElement(plugin, "configuration")
    _add_text_elements(configuration, outputDirectory="${project.basedir}")
    items = SubElement(configuration, "artifactItems")
    for artifact in artifacts:
        _add_text_elements(_add_artifact_element(items, "artifactItem", artifact), destFileName=artifact.file_name)
    return project


def _add_artifact_element(parent: Element, tag: str, artifact: MavenArtifact) -> Element:
    element = SubElement(parent, tag)
    _add_text_elements(
        element, groupId=artifact.group, artifactId=artifact.name, version=artifact.version, type=artifact.type
    )
    return element


def _add_text_elements(parent: Element, **children: str) -> None:
    for tag, text in children.items():
        SubElement(parent, tag).text = text
