"""Reads the versions that a parent or a BOM in Maven's local repository manages, such as a company's."""

import os
import re
from contextlib import suppress
from pathlib import Path
lazy from collections.abc import Iterator, Sequence

from camel_kit_core.api import Refusal
from camel_kit_maven.pom import merge_lineage, read_pom_ancestry
from camel_kit_maven.pom_files import read_project_element
lazy from camel_kit_maven.pom import MavenDependency, Pom
lazy from camel_kit_syntax.xml_tree import XmlElement

_MAX_POMS = 50
_COORDINATES_PATTERN = re.compile(r"\w[\w.-]*:\w[\w.-]*:\w[\w.+-]*")


def find_managed_version(pom_path: Path, key: str) -> str:
    """Return the version of the library `key` for the POM at `pom_path`, or "" if no downloaded POM manages it."""
    poms = _iterate_effective_poms(list(read_pom_ancestry(pom_path).values()), find_local_repository(), set())
    return next((managed.version for pom in poms for managed in pom.managed if managed.key == key), "")


def _iterate_effective_poms(lineage: Sequence[XmlElement], repository: Path, visited: set[str]) -> Iterator[Pom]:
    """Yield the POM of `lineage` with its parents in `repository`, then its BOMs in Maven's order of precedence."""
    pom = merge_lineage(lineage)
    while len(lineage) < _MAX_POMS and pom.remote_parent and (parent := _read_pom(repository, pom.remote_parent)):
        lineage = [*lineage, parent]
        pom = merge_lineage(lineage)
    yield pom
    for bom in pom.boms:
        if bom.coordinates not in visited and len(visited) < _MAX_POMS and (element := _read_pom(repository, bom)):
            visited.add(bom.coordinates)
            yield from _iterate_effective_poms([element], repository, visited)


def _read_pom(repository: Path, artifact: MavenDependency) -> XmlElement | None:
    if _COORDINATES_PATTERN.fullmatch(artifact.coordinates):
        directory = repository.joinpath(*artifact.group.split("."), artifact.artifact, artifact.version)
        with suppress(Refusal):
            return read_project_element(directory / f"{artifact.artifact}-{artifact.version}.pom")
    return None


def find_local_repository() -> Path:
    """Return the local repository that Maven's environment variables or the user's settings name, or the default."""
    options = " ".join(os.environ.get(name, "") for name in ("MAVEN_ARGS", "MAVEN_OPTS"))
    match = re.search(r"-Dmaven\.repo\.local=(\S+)", options)
    home = Path.home()
    return Path(match[1].replace("${user.home}", str(home))) if match else read_local_repository(home)


def read_local_repository(home: Path) -> Path:
    """Return the local repository that the Maven settings in the directory `home` name, or the default."""
    with suppress(OSError):
        settings = re.sub(r"(?s)<!--.*?-->", "", (home / ".m2/settings.xml").read_text("utf-8", "replace"))
        if match := re.search(r"<localRepository>\s*([^<]+?)\s*<", settings):
            return Path(match[1].replace("${user.home}", str(home)))
    return home / ".m2/repository"
