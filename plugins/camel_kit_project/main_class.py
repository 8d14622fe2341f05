"""Finds the class and the Maven plugins that start a project's application."""

import re
from typing import NamedTuple
lazy from collections.abc import Iterator
lazy from pathlib import Path

from camel_kit_core.api import find_files
from camel_kit_maven.pom import read_pom, read_pom_ancestry
from camel_kit_project.launcher.sources import LAUNCHER_PACKAGE
from camel_kit_project.layout import POM_FILE
from camel_kit_routes.discovery import read_text_or_empty
lazy from camel_kit_syntax.xml_tree import XmlElement

SPRING_MAIN_CLASS = "org.apache.camel.spring.Main"

_MAIN_CLASS_PROPERTIES = ("exec.mainClass", "camel.mainClass", "camel.main.mainClass", "start-class")
_MAIN_CLASS_PATHS = ("mainClass", "archive/manifest/mainClass", "transformers/transformer/mainClass", "container/*")
_SPRING_OPTIONS = {"applicationContextUri": "-ac", "fileApplicationContextUri": "-fa"}
_GRADLE_MAIN_CLASS = re.compile(
    r"""(?m)^[^/\n]*?(?:\bmainClass(?:Name)?|Main-Class)\b[^\w\n]*(?:set\W+)?([\w.$]+)["']"""
)
_CLASS_NAME = re.compile(r"[\w$]+(\.[\w$]+)*")
_COMMENT = re.compile(r"(?m)^\s*(?://|/?\*).*")
_MAIN_METHOD = re.compile(r"\bvoid\s+main\s*\(")
# The earlier pattern is the better evidence that a class starts the application, and is not a client or a tool.
_CAMEL_STARTERS = (
    re.compile(r"@SpringBootApplication|\borg\.apache\.camel\.(main|spring)\.(Main\b|\*)"),
    re.compile(r"\bnew\s+(\w+\.)*DefaultCamelContext\b"),
)


class MainClass(NamedTuple):
    name: str  # fully qualified
    arguments: tuple[str, ...] = ()


def find_main_class(root: Path) -> MainClass | None:
    """Return the main class of the project in `root`, or None if Camel's plain `Main` starts the same application.

    The build file decides. Without one there, it is the only class that starts Camel, or else Camel's for Spring XML.
    """
    declared = next((name for name in _list_declared_classes(root) if _CLASS_NAME.fullmatch(name)), "")
    if declared.startswith((f"{LAUNCHER_PACKAGE}.", "org.apache.camel.main.")):
        return None
    name = declared or _find_source_class(root)
    if name and name != SPRING_MAIN_CLASS:
        return MainClass(name)
    arguments = tuple(
        argument
        for _, configuration in _list_plugin_configurations(root)
        for tag, option in _SPRING_OPTIONS.items()
        if (uri := configuration.get_text(tag))
        for argument in (option, uri)
    )
    contexts = (root / "src/main/resources/META-INF/spring").glob("*.xml")
    has_context = any("camelContext" in read_text_or_empty(path) for path in contexts)
    return MainClass(SPRING_MAIN_CLASS, arguments) if name or arguments or has_context else None


def has_plugin(root: Path, artifact: str) -> bool:
    """Return whether the build of the POM in `root` has the plugin `artifact`."""
    return any(plugin.artifact == artifact for plugin in read_pom(root / POM_FILE).plugins)


def list_plugins_with_main_class(root: Path) -> list[str]:
    """List the artifact ids of the Maven plugins whose own configuration in `root` names a main class."""
    return [
        artifact
        for artifact, configuration in _list_plugin_configurations(root, with_executions=False)
        if configuration.get_text("mainClass")
    ]


def _list_declared_classes(root: Path) -> Iterator[str]:
    """Yield the main classes that the build file in `root` names."""
    if not (root / POM_FILE).is_file():
        for name in ("build.gradle", "build.gradle.kts"):
            yield from _GRADLE_MAIN_CLASS.findall(read_text_or_empty(root / name))
        return
    properties = read_pom(root / POM_FILE).properties
    yield from (properties[key] for key in _MAIN_CLASS_PROPERTIES if key in properties)
    for with_executions in (False, True):
        for artifact, configuration in _list_plugin_configurations(root, with_executions=with_executions):
            # An execution of this plugin runs a tool during the build.
            if not (with_executions and artifact == "exec-maven-plugin"):
                for element in (element for path in _MAIN_CLASS_PATHS for element in configuration.find_all(path)):
                    if element.tag == "mainClass":
                        yield re.sub(r"\$\{([^{}]+)\}", lambda match: properties.get(match[1], match[0]), element.text)


def _list_plugin_configurations(root: Path, *, with_executions: bool = True) -> Iterator[tuple[str, XmlElement]]:
    """Yield the artifact id and each `<configuration>` of the plugins of the POM in `root` and of its parents."""
    paths = ("configuration", "executions/execution/configuration") if with_executions else ("configuration",)
    for project in read_pom_ancestry(root / POM_FILE).values() if (root / POM_FILE).is_file() else ():
        for plugin in project.find_all("build/plugins/plugin"):
            for path in paths:
                yield from ((plugin.get_text("artifactId"), element) for element in plugin.find_all(path))


def _find_source_class(root: Path) -> str:
    """Return the only class in the sources of `root` whose `main` method starts Camel, or ""."""
    source_root = root / "src/main/java"
    sources = {
        ".".join(path.relative_to(source_root).with_suffix("").parts): code
        for path in find_files(source_root)
        if path.suffix == ".java" and _MAIN_METHOD.search(text := read_text_or_empty(path))
        if _MAIN_METHOD.search(code := _COMMENT.sub("", text))
    }
    for pattern in _CAMEL_STARTERS:
        names = [name for name, code in sources.items() if pattern.search(code)]
        if names := [name for name in names if not name.startswith(f"{LAUNCHER_PACKAGE}.")]:
            return names[0] if len(names) == 1 else ""
    return ""
