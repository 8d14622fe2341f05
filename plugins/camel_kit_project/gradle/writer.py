"""Generates the harness's Gradle script, and adds it and the routes' dependencies to the user's script."""

import re
lazy from collections.abc import Iterable, Sequence

from camel_kit_build.gradle.declarations import HARNESS_SCRIPT, SPRING_BOOT_BOM, SPRING_BOOT_PLUGIN
from camel_kit_build.gradle.syntax import parse_script, walk_statements
from camel_kit_catalog.versions import CAMEL_GROUP, get_pinned_coordinates, get_release_versions
from camel_kit_citrus.paths import HARNESS_SOURCE_ROOT
from camel_kit_core.api import ErrorCode, Refusal, read_bytes
from camel_kit_project.checksum_header import add_checksum_header, is_user_modified
from camel_kit_project.pom.libraries import strip_version
from camel_kit_templates import render_template_file
lazy from camel_kit_build.gradle.build import GradleBuild
lazy from camel_kit_maven.pom import Pom
lazy from camel_kit_project.model import ProjectDependencies
lazy from camel_kit_project.pom.parts import PomParts

_JUNIT_ARTIFACTS = ("org.junit.jupiter:junit-jupiter", "org.junit.platform:junit-platform-launcher")
_COORDINATES = re.compile(r"[\w.-]+:[\w.-]+(?::[\w.+-]+)?")
_CAMEL_VERSION_REFERENCE = re.compile(r'"org\.apache\.camel(?:\.springboot)?:[\w-]+:(\$\w+|\$\{[^{}]+\})"')


def build_gradle_files(build: GradleBuild, parts: PomParts, dependencies: ProjectDependencies) -> dict[str, bytes]:
    """Return the user's script of `build` with what it lacks of `parts`, and the harness's script, by path."""
    pom = build.declarations.pom
    present = {dependency.key for dependency in pom.dependencies if dependency.scope in {"compile", "runtime"}}
    libraries, test_libraries = (
        [_add_camel_version(name, pom, dependencies) for name in names if strip_version(name) not in present]
        for names in (parts.dependencies, parts.test_dependencies)
    )
    test_libraries = [name for name in test_libraries if strip_version(name) not in _JUNIT_ARTIFACTS]
    boms = _select_spring_boot_bom(build, [*libraries, *test_libraries], dependencies)
    for coordinates in (*boms, *libraries, *test_libraries, *dependencies.server_libraries):
        if not _COORDINATES.fullmatch(coordinates):
            cause = f"the dependency {coordinates!r} cannot be added to {build.build_file}"
            raise Refusal(ErrorCode.INVALID_INPUT, f"{cause}; write it as group:artifact:version")
    files = {build.build_file: _edit_user_script(build, boms, libraries, dependencies.target.camel_version)}
    if not is_user_modified(build.directory / HARNESS_SCRIPT):
        junit_version = get_pinned_coordinates("junit-jupiter", for_user_pom=True).rpartition(":")[2]
        values = {
            "junit_bom": f"org.junit:junit-bom:{junit_version}",
            "libraries": [*test_libraries, *_JUNIT_ARTIFACTS],
            "server_libraries": dependencies.server_libraries,
            "source_root": HARNESS_SOURCE_ROOT,
        }
        script = render_template_file("project/camel-kit.gradle.j2", project=None, **values)
        files[HARNESS_SCRIPT] = add_checksum_header(HARNESS_SCRIPT, script).encode()
    return files


def _add_camel_version(coordinates: str, pom: Pom, dependencies: ProjectDependencies) -> str:
    """Return `coordinates` with a version if they are Camel's and no BOM of `pom` has one."""
    group = coordinates.partition(":")[0]
    if coordinates != strip_version(coordinates) or not group.startswith(CAMEL_GROUP):
        return coordinates
    if any(bom.group == group for bom in pom.boms):
        return coordinates
    return f"{coordinates}:{dependencies.catalog.get_artifact_version(coordinates)}"


def _select_spring_boot_bom(
    build: GradleBuild, libraries: Iterable[str], dependencies: ProjectDependencies
) -> list[str]:
    """Return Spring Boot's BOM if `build` lacks it and one of `libraries` gets its version from it."""
    pom = build.declarations.pom
    needs_bom = any(name == strip_version(name) and not name.startswith(CAMEL_GROUP) for name in libraries)
    if dependencies.target.runtime != "spring-boot" or not needs_bom or SPRING_BOOT_BOM in {b.key for b in pom.boms}:
        return []
    versions = [build.declarations.plugins.get(SPRING_BOOT_PLUGIN, "")]
    versions += (item.version for item in pom.dependencies if item.group == SPRING_BOOT_PLUGIN)
    version = next(filter(None, versions), "") or get_release_versions(dependencies.target)["spring-boot"]
    return [f"{SPRING_BOOT_BOM}:{version}"]


def _edit_user_script(build: GradleBuild, boms: Sequence[str], libraries: Sequence[str], camel_version: str) -> bytes:
    """Return the script of `build` with `boms`, `libraries` and the harness's script. Only lines are added."""
    path = build.directory / build.build_file
    content = read_bytes(path) if path.is_file() else b""
    if b"\0" in content:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{build.build_file} is UTF-16 and stays as it was; save it as UTF-8")
    text = content.decode("latin-1")  # so that every other byte is retained, whatever the encoding
    statements = parse_script(text, build.build_file)
    is_kotlin, newline = build.build_file.endswith(".kts"), "\r\n" if "\r\n" in text else "\n"
    block = next((item for item in statements if item.text == "dependencies" and item.block_end), None)
    texts = [item.text for item in block.block] if block else []
    # A dependency follows the variable that the others use, so that an upgrade of Camel includes it.
    references = _CAMEL_VERSION_REFERENCE.findall(" ".join(texts))
    if references:
        libraries = [
            name.replace(f":{camel_version}", f":{references[0]}") if name.startswith(CAMEL_GROUP) else name
            for name in libraries
        ]
    # Kotlin has no accessor for the configurations of a plugin that the script applies with `apply`.
    has_accessor = not is_kotlin or not any(re.match(r"apply ?\(plugin", item.text) for item in statements)
    quote = "'" if not (is_kotlin or references) and any("'" in item for item in texts) else '"'
    notations = [f"platform({quote}{name}{quote})" for name in boms] + [f"{quote}{name}{quote}" for name in libraries]
    template = (
        "implementation {}" if not is_kotlin else "implementation({})" if has_accessor else '"implementation"({})'
    )
    lines = [template.format(notation) for notation in notations]
    appended_lines = []
    line_start = text.rfind("\n", 0, block.block_end) + 1 if block else 0
    if block and not text[line_start : block.block_end].strip():
        indent = re.findall(r"(?m)^([ \t]+)\S", text[:line_start])[-1:] or ["    "]
        text = text[:line_start] + "".join(f"{indent[0]}{line}{newline}" for line in lines) + text[line_start:]
    elif lines:
        appended_lines += ["", "dependencies {", *(f"    {line}" for line in lines), "}"]
    if not any(HARNESS_SCRIPT in item.text for item in walk_statements(statements)):
        appended_lines += ["", f'apply(from = "{HARNESS_SCRIPT}")' if is_kotlin else f"apply from: '{HARNESS_SCRIPT}'"]
    separator = newline if appended_lines and text and not text.endswith("\n") else ""
    return (text + separator + "".join(line + newline for line in appended_lines)).encode("latin-1")
