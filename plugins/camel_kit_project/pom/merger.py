"""Finds what the user's POM lacks, and checks that adding it is safe."""

import re
from typing import NoReturn
lazy from collections.abc import Iterator

from camel_kit_catalog.versions import CAMEL_GROUP, get_pinned_coordinates
from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_maven.pom_files import list_modules
from camel_kit_project.layout import POM_FILE
from camel_kit_project.pom.libraries import strip_version
from camel_kit_project.pom.parts import MavenPlugin, PomParts
from camel_kit_syntax.xml_tree import parse_xml
lazy from camel_kit_maven.pom import Pom

_MIN_HARNESS_JAVA_RELEASE = 17
_JUPITER = "org.junit.jupiter"
_MANAGES_JUNIT = {"junit-bom", "spring-boot-starter-parent", "spring-boot-dependencies", "quarkus-bom"}
_STANDARD_DIRECTORIES = {
    "sourceDirectory": "src/main/java",
    "testSourceDirectory": "src/test/java",
    "resources/resource/directory": "src/main/resources",
    "testResources/testResource/directory": "src/test/resources",
}


def find_missing_parts(pom: Pom, content: bytes, parts: PomParts) -> PomParts:
    """Return those of `parts` that the user's `pom`, whose file is `content`, lacks."""
    check_pom_structure(pom, content)
    _check_scopes(pom, parts)
    present = {dependency.key for dependency in pom.dependencies}
    named = (*pom.boms, *pom.dependencies, *filter(None, [pom.remote_parent]))
    has_camel = any(
        artifact.group.startswith(CAMEL_GROUP) or artifact.artifact == "quarkus-camel-bom" for artifact in named
    )
    imported = {bom.artifact for bom in pom.boms}
    boms = () if has_camel else tuple(bom for bom in parts.boms if bom.split(":")[1] not in imported)
    referred = {name: value for name, value in parts.properties.items() if any(f"${{{name}}}" in bom for bom in boms)}
    properties = referred | _build_java_release_properties(pom)
    plugins = _find_unversioned_plugins(pom, parts)
    declared = {plugin.artifact for plugin in pom.plugins}
    return PomParts(
        properties={name: value for name, value in properties.items() if name not in pom.properties},
        boms=boms,
        dependencies=tuple(name for name in parts.dependencies if strip_version(name) not in present),
        test_dependencies=tuple(
            name for name in _iterate_test_dependencies(pom, parts) if strip_version(name) not in present
        ),
        plugins=tuple(plugin for name, plugin in plugins.items() if name not in declared),
        managed_plugins=tuple(plugin for name, plugin in plugins.items() if name in declared),
    )


def _find_unversioned_plugins(pom: Pom, parts: PomParts) -> dict[str, MavenPlugin]:
    """Return the plugins that the tests need and that have no version in `pom`, by artifact id."""
    versioned = {plugin.artifact for plugin in pom.plugins if plugin.version}
    versioned |= {plugin.artifact for plugin in pom.managed_plugins}
    needed = {plugin.coordinates.split(":")[1]: plugin for plugin in parts.plugins if plugin.for_tests}
    return {} if pom.remote_parent else {name: plugin for name, plugin in needed.items() if name not in versioned}


def _refuse_edit(line: int, cause: str, fix: str) -> NoReturn:
    location = f"{POM_FILE}:{line}" if line else POM_FILE
    raise Refusal(ErrorCode.INVALID_INPUT, f"{location} cannot be edited safely and stays as it was: {cause}; {fix}")


def check_pom_structure(pom: Pom, content: bytes) -> None:
    """Refuse `pom`, whose file is `content`, if no design could be added to it.

    That is one that is UTF-16, only aggregates modules, repeats a section, or has a custom layout or an old Surefire.
    """
    project = parse_xml(content, POM_FILE)
    _check_surefire_version(pom)
    if b"\0" in content:
        _refuse_edit(1, "it is UTF-16", "save it as UTF-8")
    if project.get_text("packaging") == "pom":
        modules = ", ".join(list_modules(project)) or "the one for the routes"
        _refuse_edit(
            project.find_all("packaging")[0].line,
            "it builds no code of its own",
            f"run Camel-Kit in a module ({modules})",
        )
    for path in ("properties", "dependencies", "dependencyManagement", "build", "build/plugins"):
        for repeated in project.find_all(path)[1:]:
            _refuse_edit(repeated.line, f"it has <{repeated.tag}> twice", "merge the two")
    for path, standard_directory in _STANDARD_DIRECTORIES.items():
        directories = project.find_all(f"build/{path}")
        if directories and not any(
            directory.text.replace("\\", "/").rstrip("/").endswith(standard_directory) for directory in directories
        ):
            _refuse_edit(
                directories[0].line,
                f"its build leaves out {standard_directory}, where generated files go",
                "use Maven's standard layout",
            )


def _check_scopes(pom: Pom, parts: PomParts) -> None:
    """Refuse a `pom` that gives test scope to a Camel artifact of `parts`."""
    needed = {strip_version(name) for name in parts.dependencies if name.startswith(CAMEL_GROUP)}
    for dependency in pom.dependencies:
        if dependency.key in needed and dependency.scope == "test":
            _refuse_edit(
                dependency.line, f"the routes need {dependency.artifact}, which is for tests only", "remove its <scope>"
            )


def _check_surefire_version(pom: Pom) -> None:
    """Refuse a `pom` whose Surefire, which a parent may select, cannot run JUnit 5."""
    plugins = (plugin for plugin in (*pom.plugins, *pom.managed_plugins) if plugin.artifact == "maven-surefire-plugin")
    surefire = next((plugin for plugin in plugins if plugin.version), None)
    if surefire and re.match(r"2\.(1?\d|2[01])\b", surefire.version):
        newer = get_pinned_coordinates("maven-surefire-plugin").split(":")[2]
        _refuse_edit(surefire.line, f"Surefire {surefire.version} does not run JUnit 5 tests", f"write version {newer}")


def _build_java_release_properties(pom: Pom) -> dict[str, str]:
    """Return the properties that compile tests for Java 17 or later. The main sources keep their release."""
    if pom.java_release and pom.java_release < _MIN_HARNESS_JAVA_RELEASE:
        return {
            f"maven.compiler.test{name}": str(_MIN_HARNESS_JAVA_RELEASE) for name in ("Release", "Source", "Target")
        }
    if pom.remote_parent:
        return {}
    # Without Spring Boot's parent, `java.version` alone does not reach the compiler.
    is_configured = pom.java_release and (
        str(pom.java_release) != pom.properties.get("java.version")
        or any(plugin.artifact == "maven-compiler-plugin" for plugin in (*pom.plugins, *pom.managed_plugins))
        or not pom.properties.keys().isdisjoint({"maven.compiler.release", "maven.compiler.source"})
    )
    return {} if is_configured else {"maven.compiler.release": str(pom.java_release or _MIN_HARNESS_JAVA_RELEASE)}


def _iterate_test_dependencies(pom: Pom, parts: PomParts) -> Iterator[str]:
    """Yield the test dependencies of `parts`, and the JUnit Platform engines for the user's existing tests.

    All JUnit artifacts must have one version, and with them Surefire runs only the tests that have an engine.
    """
    managers = {artifact.artifact for artifact in (*pom.boms, *filter(None, [pom.remote_parent]))}
    versions = (artifact.version for artifact in pom.dependencies if artifact.group in (_JUPITER, "org.junit.vintage"))
    version = (
        ""
        if managers & _MANAGES_JUNIT
        else next(versions, get_pinned_coordinates("junit-jupiter", for_user_pom=True).split(":")[2])
    )
    present = {dependency.key for dependency in pom.dependencies}
    yield from (
        f"{strip_version(name)}:{version}" if name.startswith(_JUPITER) else name for name in parts.test_dependencies
    )
    if "junit:junit" in present:
        yield f"org.junit.vintage:junit-vintage-engine:{version}"
    if "org.testng:testng" in present:
        yield get_pinned_coordinates("testng-engine")
