"""Collects what the scripts of one Gradle project declare, as far as that is certain without running them."""

import re
from typing import NamedTuple
lazy from collections.abc import Callable, Mapping, Sequence
lazy from pathlib import Path

from camel_kit_build.gradle.settings import ROOT_PROJECT_PATH, find_build_script, find_settings_file, read_projects
from camel_kit_build.gradle.syntax import Statement, list_strings, read_script, split_expression, walk_statements
from camel_kit_build.gradle.variables import Variables
from camel_kit_build.gradle.version_catalog import read_version_catalog
from camel_kit_core.api import read_properties
from camel_kit_maven.pom import MavenDependency, Pom

PROPERTIES_FILE = "gradle.properties"
HARNESS_SCRIPT = "test-harness/camel-kit.gradle"
SPRING_BOOT_PLUGIN = "org.springframework.boot"
SPRING_BOOT_BOM = f"{SPRING_BOOT_PLUGIN}:spring-boot-dependencies"
PROCESSOR_SCOPE = "processor"  # of an annotation processor

_MAX_SCRIPT_COUNT = 100
_SCOPES = {
    "api": "compile",
    "compile": "compile",
    "implementation": "compile",
    "compileOnly": "provided",
    "compileOnlyApi": "provided",
    "providedCompile": "provided",
    "providedRuntime": "runtime",
    "runtime": "runtime",
    "runtimeOnly": "runtime",
    "annotationProcessor": PROCESSOR_SCOPE,
    "mavenBom": "import",
}
_DECLARATION = re.compile(r"""(?:add ?\( ?)?["']?(\w+)["']?,? ?(.*)""")
_CALL = re.compile(r"(platform|enforcedPlatform|testFixtures|project|kotlin|files|fileTree)? ?\((.*)\)")
_NAMED_ARGUMENT = re.compile(r"(\w+) ?[:=] ?(.+)")
_PLUGIN_VERSION = re.compile(r"[ .]version\b ?\(?([^() ]+)")
_SOURCE_ENCODING = re.compile(r".*\boptions\*?\.encoding ?=? ?(.+)")
_JAVA_RELEASES = (  # by priority
    re.compile(r"(?:options\.)?release(?: ?= ?|\.set ?\()([^()]+)\)?"),
    re.compile(r"(?:java\.)?sourceCompatibility ?=? ?(.+)"),
    re.compile(r"(?:[\w.]*languageVersion\b.{0,20}JavaLanguageVersion\.of|jvmToolchain) ?\(([^()]+)\)+"),
)


class GradleDeclarations(NamedTuple):
    pom: Pom  # `remote_parent` stands for the first declaration that could not be read
    plugins: Mapping[str, str]  # id to version, of the applied plugins that are not scripts of this build
    project_dependencies: tuple[Path, ...]  # the directories of the projects that it depends on directly
    statements: tuple[Statement, ...]  # all that configure this project, with those of parents and applied scripts
    scripts: tuple[Path, ...]  # the files that were read


def read_declarations(origin: Path, root: Path, locate_file: Callable[[Path], Path]) -> GradleDeclarations:
    """Read the project at `origin` in the build of `root`. `locate_file` returns from where a path is read."""
    return _DeclarationReader(origin, root, locate_file).read_project()


class _DeclarationReader:
    def __init__(self, origin: Path, root: Path, locate_file: Callable[[Path], Path]) -> None:
        self._origin, self._root, self._locate_file = origin, root, locate_file
        self._projects = read_projects(root)
        self._path = next((path for path, location in self._projects.items() if location == origin), ROOT_PROJECT_PATH)
        self._catalog = read_version_catalog(self._locate_file(root))
        self._variables = Variables(self._catalog.versions)
        self._plugin_versions: dict[str, str] = {}
        self._plugins: dict[str, str] = {}
        self._dependencies: list[MavenDependency] = []
        self._project_dependencies: list[Path] = []
        self._statements: list[Statement] = []
        self._scripts: list[Path] = []
        self._unread: list[str] = []

    def read_project(self) -> GradleDeclarations:
        parents = [path for path in reversed(self._origin.parents) if path in self._projects.values()]
        for directory in (*parents, self._origin):
            if (path := self._locate_file(directory / PROPERTIES_FILE)).is_file():
                self._variables.values |= {entry.key: entry.value for entry in read_properties(path)}
        if settings_file := find_settings_file(self._root):
            for statement in walk_statements(read_script(settings_file)):
                self._read_plugins(statement.block if statement.text == "plugins" else (), is_own=False)
        for directory in (*parents, self._origin):
            if name := find_build_script(self._locate_file(directory), directory.name):
                self._read_script(directory / name, is_own=directory == self._origin)
        return GradleDeclarations(
            self._build_pom(),
            self._plugins,
            tuple(dict.fromkeys(self._project_dependencies)),
            tuple(self._statements),
            tuple(self._scripts),
        )

    def _read_script(self, path: Path, *, is_own: bool) -> None:
        if len(self._scripts) >= _MAX_SCRIPT_COUNT:
            self._unread.append(path.name)
            return
        self._scripts.append(path)
        self._read_block(read_script(self._locate_file(path)), is_own=is_own)

    def _read_block(self, statements: Sequence[Statement], *, is_own: bool) -> None:
        """Read `statements`, which configure this project if `is_own`, and otherwise one of its parents."""
        for statement in statements:
            text = statement.text
            self._variables.record_assignment(statement)
            if text in {"ext", "project.ext", "buildscript", "extra.apply"}:
                self._read_block(statement.block, is_own=False)
            elif text == "plugins":
                self._read_plugins(statement.block, is_own=is_own)
            elif re.match(r"(?:allprojects|subprojects|configure|project ?\()", text) and statement.block:
                self._read_project_block(statement, is_own=is_own)
            elif re.match(r"apply ?\(? ?from\b", text):
                self._read_applied_script(text, is_own=is_own)
            elif is_own:
                self._read_own_statement(statement)

    def _read_project_block(self, statement: Statement, *, is_own: bool) -> None:
        """Read a block that configures other projects, if this project is certainly one of them."""
        names = {":" + name.strip(":") for name in list_strings(statement.text)}
        if statement.text == "allprojects" or (statement.text == "subprojects" and not is_own):
            self._read_block(statement.block, is_own=True)
        elif statement.text.startswith("project") and names:
            self._read_block(statement.block if self._path in names else (), is_own=True)
        elif statement.text != "subprojects":
            self._unread.append(statement.text)

    def _read_applied_script(self, text: str, *, is_own: bool) -> None:
        name = re.sub(r"^\$\{?[\w.]+\}?/", "", "".join(list_strings(text)[-1:]))
        base = self._root if re.search(r"\broot(?:Dir|Project)\b", text) or not is_own else self._origin
        if name.endswith((".gradle", ".gradle.kts")) and self._locate_file(base / name).is_file():
            if name != HARNESS_SCRIPT:
                self._read_script(base / name, is_own=is_own)
        elif name != HARNESS_SCRIPT:
            self._unread.append(text)

    def _read_own_statement(self, statement: Statement) -> None:
        self._statements += walk_statements([statement])
        if re.match(r"apply ?\(? ?plugin\b", statement.text):
            self._apply_plugin("".join(list_strings(statement.text)[:1]) or statement.text)
        elif statement.text == "dependencies":
            for nested in statement.block:
                self._variables.record_assignment(nested)
                self._read_dependency_statement(nested)
        elif statement.text == "dependencyManagement":
            for nested in walk_statements(statement.block):
                if nested.text.startswith("mavenBom"):
                    self._read_dependency_statement(nested)
        elif any(nested.text == "dependencies" for nested in walk_statements(statement.block)):
            self._unread.append(statement.text)

    def _read_plugins(self, statements: Sequence[Statement], *, is_own: bool) -> None:
        for text in (statement.text for statement in statements):
            if alias := re.match(r"alias ?\(? ?([\w.]+)", text):
                plugin_id, _, version = self._catalog.plugins.get(alias[1], alias[1]).partition(":")
            else:
                plugin_id = "".join(list_strings(text)[:1]) or text.strip("`")
                plugin_id = f"org.jetbrains.kotlin.{plugin_id}" if text.startswith("kotlin") else plugin_id
                match = _PLUGIN_VERSION.search(text)
                version = self._variables.evaluate_expression(match[1]) if match else ""
            if version:
                self._plugin_versions[plugin_id] = version
            if is_own and not re.search(r"\bapply ?\(? ?false", text):
                self._apply_plugin(plugin_id)

    def _apply_plugin(self, plugin_id: str) -> None:
        """Record the plugin `plugin_id`, or read it if it is a convention plugin of this build."""
        for directory in ("buildSrc", "build-logic"):
            for name in (f"groovy/{plugin_id}.gradle", f"kotlin/{plugin_id}.gradle.kts"):
                path = self._root / directory / "src/main" / name
                if re.fullmatch(r"[\w.-]{1,200}", plugin_id) and self._locate_file(path).is_file():
                    if path not in self._scripts:
                        self._read_script(path, is_own=True)
                    return
        self._plugins[plugin_id] = self._plugin_versions.get(plugin_id, "")

    def _read_dependency_statement(self, statement: Statement) -> None:
        match = _DECLARATION.fullmatch(statement.text)
        configuration = match[1] if match else ""
        scope = "test" if configuration.startswith("test") else _SCOPES.get(configuration)
        if match and scope:
            arguments = match[2].removesuffix(")") if statement.text.startswith("add") else match[2]
            self._read_notation(arguments, scope, statement.line)
        elif configuration not in {"constraints", "def", "val"} and (statement.block or "camel" in statement.text):
            self._unread.append(statement.text)

    def _read_notation(self, text: str, scope: str, line: int, depth: int = 0) -> None:
        """Record the dependencies in `text`, the arguments of a declaration with `scope` on `line`."""
        arguments = [argument for argument in split_expression(text, ",") if argument]
        named = {match[1]: match[2] for match in map(_NAMED_ARGUMENT.fullmatch, arguments) if match}
        if "name" in named:
            parts = (self._variables.evaluate_expression(named.get(key, "''")) for key in ("group", "name", "version"))
            self._add_dependency(":".join(parts), scope, line)
            return
        values = [self._variables.evaluate_expression(argument) for argument in arguments]
        if len(values) > 1 and not any(":" in value or "$" in value for value in values[:2]):
            self._add_dependency(":".join(values), scope, line)
            return
        for argument, value in zip(arguments, values, strict=True):
            call = _CALL.fullmatch(argument)
            if argument.startswith("projects.") or (call and call[1] == "project"):
                self._add_project_dependency(argument)
            elif call and call[1] not in {"kotlin", "files", "fileTree"} and depth < 4:
                is_platform = (call[1] or "").lower().endswith("platform")
                self._read_notation(call[2], "import" if is_platform else scope, line, depth + 1)
            elif argument.endswith("BOM_COORDINATES"):
                self._add_spring_boot_bom(line)
            elif not (call and call[1] == "kotlin"):
                for coordinates in self._catalog.libraries.get(value.strip("${}"), [value]):
                    self._add_dependency(coordinates, scope, line)

    def _add_project_dependency(self, expression: str) -> None:
        def normalize_name(name: str) -> str:
            return re.sub(r"[-_]", "", name.replace(".", ":")).strip(":").lower()

        name = normalize_name("".join(list_strings(expression)[:1]) or expression.removeprefix("projects."))
        directories = [directory for path, directory in self._projects.items() if normalize_name(path) == name]
        self._project_dependencies += directories
        if not directories:
            self._unread.append(expression)

    def _add_dependency(self, coordinates: str, scope: str, line: int) -> None:
        group, artifact, version = (*coordinates.partition("@")[0].split(":"), "", "")[:3]
        if re.fullmatch(r"[\w.-]+:[\w.-]+", f"{group}:{artifact}"):
            self._dependencies.append(MavenDependency(group, artifact, version.removesuffix("!!"), scope, line))
        elif scope != "test":
            self._unread.append(coordinates)

    def _add_spring_boot_bom(self, line: int) -> None:
        self._add_dependency(f"{SPRING_BOOT_BOM}:{self._plugin_versions.get(SPRING_BOOT_PLUGIN, '')}", "import", line)

    def _build_pom(self) -> Pom:
        if {SPRING_BOOT_PLUGIN, "io.spring.dependency-management"} <= self._plugins.keys():
            self._add_spring_boot_bom(line=0)
        # A plugin with no version is a class of this build, unless it is one of Gradle's own.
        unread = [*self._unread, *(name for name, version in self._plugins.items() if "." in name and not version)]
        return Pom(
            group=self._variables.values.get("group", ""),
            artifact=self._origin.name,
            version=self._variables.values.get("version", ""),
            parent=None,
            remote_parent=MavenDependency("gradle", unread[0], "", "", 0) if unread else None,
            properties={"camel.version": self._variables.values.get("camelVersion", ""), **self._variables.values},
            boms=tuple(dependency for dependency in self._dependencies if dependency.scope == "import"),
            managed=(),
            dependencies=tuple(dependency for dependency in self._dependencies if dependency.scope != "import"),
            plugins=tuple(MavenDependency("", name, version, "", 1) for name, version in self._plugins.items()),
            repositories={},
            modules=(),
            java_release=self._find_java_release(),
            source_encoding=self._find_source_encoding(),
        )

    def _find_source_encoding(self) -> str:
        matches = (_SOURCE_ENCODING.fullmatch(statement.text) for statement in reversed(self._statements))
        names = (self._variables.evaluate_expression(match[1]) for match in matches if match)
        return next((name for name in names if "$" not in name), "")

    def _find_java_release(self) -> int | None:
        for pattern in _JAVA_RELEASES:
            for match in filter(None, (pattern.fullmatch(statement.text) for statement in reversed(self._statements))):
                value = self._variables.evaluate_expression(match[1])
                if number := re.fullmatch(r"(?:\$\{JavaVersion\.VERSION_)?(?:1[._])?([0-9]{1,3})\}?", value):
                    return int(number[1])
        return None
