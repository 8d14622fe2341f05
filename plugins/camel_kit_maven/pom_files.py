"""Parses one POM file, and reads the paths of the POMs that it refers to."""

from functools import lru_cache
from pathlib import Path

from camel_kit_core.api import MAX_TEXT_BYTES, ErrorCode, Refusal, SourceLocation
from camel_kit_syntax.xml_tree import XmlElement, parse_xml

POM_FILE = "pom.xml"


def read_project_element(path: Path) -> XmlElement:
    """Return the `<project>` of the POM at `path`. Raises `Refusal` if it is unreadable."""
    try:
        with path.open("rb") as stream:
            return parse_project_element(stream.read(MAX_TEXT_BYTES + 1), str(path))
    except OSError as error:
        raise Refusal(ErrorCode.INVALID_INPUT, f"cannot read {path}: {error.strerror}") from None


@lru_cache(maxsize=1024)  # each module of a build reads the same parents
def parse_project_element(content: bytes, name: str) -> XmlElement:
    """Return the `<project>` of `content`, which is called `name` in errors. The caller must not modify it."""
    if len(content) > MAX_TEXT_BYTES:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{name} is over the limit of {MAX_TEXT_BYTES >> 20} MiB")
    project = parse_xml(content, name)
    if project.tag != "project":
        cause = f"a POM starts with <project>, not <{project.tag}>"
        raise Refusal(ErrorCode.INVALID_INPUT, cause, SourceLocation(Path(name), project.line))
    return project


def resolve_pom_path(directory: Path, relative_path: str) -> Path:
    """Return the POM that `relative_path`, a file or a directory, denotes from `directory`."""
    path = (directory / relative_path.replace("\\", "/")).resolve()
    return path / POM_FILE if path.is_dir() else path


def find_parent_path(project: XmlElement, directory: Path) -> Path | None:
    """Return where the `relativePath` of `project`, the POM in `directory`, expects its parent."""
    relative_path = project.get_text("parent/relativePath", "../pom.xml")
    return resolve_pom_path(directory, relative_path) if relative_path and project.find_all("parent") else None


def list_default_sections(project: XmlElement) -> list[XmlElement]:
    """List the profiles of `project` that are active by default, and then `project` itself."""
    return [*filter(_is_active_by_default, project.find_all("profiles/profile")), project]


def _is_active_by_default(profile: XmlElement) -> bool:
    """Return whether `profile` is marked as the default, or is activated only by the absence of a property."""
    conditions = [element.tag for element in profile.find_all("activation/*") if element.tag != "activeByDefault"]
    is_negated = conditions == ["property"] and profile.get_text("activation/property/name").startswith("!")
    return is_negated or profile.get_text("activation/activeByDefault") == "true"


def list_modules(project: XmlElement) -> tuple[str, ...]:
    """List the modules that `project` builds by default. Maven 4 calls them subprojects."""
    return tuple(
        dict.fromkeys(
            module.text
            for section in reversed(list_default_sections(project))
            for module in section.find_all("modules/module") + section.find_all("subprojects/subproject")
        )
    )


def find_modules(project: XmlElement, directory: Path) -> tuple[str, ...]:
    """Return the modules of `project`, the POM in `directory`, including those that Maven 4 discovers there."""
    has_list = project.find_all("modules") or project.find_all("subprojects")
    if has_list or project.get_text("packaging") != "pom" or project.get_text("modelVersion", "4.0.0") == "4.0.0":
        return list_modules(project)
    return tuple(sorted(path.parent.name for path in directory.glob(f"*/{POM_FILE}")))
