"""Excludes the generated files from the user's licence and Checkstyle plugins, which would reject or rewrite them."""

from html import escape
lazy from collections.abc import Iterator, Sequence

from camel_kit_citrus.generator import HARNESS_RESOURCE_DIRECTORY, TEST_SUFFIX
from camel_kit_citrus.paths import HARNESS_DIRECTORY
from camel_kit_core.api import DOCUMENTS
from camel_kit_design.model import BEANS_FILE
from camel_kit_maven.pom_files import list_default_sections
from camel_kit_project.layout import POM_FILE
from camel_kit_project.pom.elements import format_element, wrap_lines
from camel_kit_syntax.xml_editor import PathSegment, append_xml_lines
from camel_kit_syntax.xml_tree import XmlElement, parse_xml
lazy from camel_kit_design.model import Design
lazy from camel_kit_maven.pom import MavenDependency, Pom

_LICENSE_PLUGIN_KEYS = frozenset({"com.mycila:license-maven-plugin", "org.apache.rat:apache-rat-plugin"})
_CHECKSTYLE_PROPERTY = "checkstyle.excludes"
_FIXED_PATTERNS = (
    ".camel-kit/**",  # a run's copies of the project are there
    f"{HARNESS_DIRECTORY}/**",
    f"{HARNESS_RESOURCE_DIRECTORY}/**",
    f"src/test/resources/*/*{TEST_SUFFIX}",
    *DOCUMENTS.values(),
    "docs/constitution.md",
    BEANS_FILE,
)

type _ElementPath = list[str | PathSegment]


def add_style_exclusions(
    content: bytes, pom: Pom, parents: Sequence[XmlElement], design: Design, other_files: Sequence[str]
) -> bytes:
    """Return the user's POM `content` with the exclusions that it lacks for the files of `design` and `other_files`.

    `pom` has what `content` inherits from `parents`. A plugin that the build does not run is left alone.
    """
    flow_files = (
        path for flow in design.flows.values() if not flow.is_in_place for path in (flow.route_file, *flow.files)
    )
    patterns = list(dict.fromkeys([*_FIXED_PATTERNS, *flow_files, *other_files]))
    for plugin in {plugin.key: plugin for plugin in pom.plugins if plugin.key in _LICENSE_PLUGIN_KEYS}.values():
        declarations = _list_declarations([parse_xml(content, POM_FILE), *parents], plugin.artifact)
        if any(declaration.find_all("executions/*") for declaration in declarations):
            content = _add_license_exclusions(content, plugin, declarations, patterns)
    checkstyle = _list_declarations([parse_xml(content, POM_FILE), *parents], "maven-checkstyle-plugin")
    if any(plugin.find_all("executions/*") for plugin in checkstyle) and _CHECKSTYLE_PROPERTY not in pom.properties:
        line = f"<{_CHECKSTYLE_PROPERTY}>camelkit/**</{_CHECKSTYLE_PROPERTY}>"  # the harness's package
        content = append_xml_lines(content, ["properties"], [line])
    return content


def _list_declarations(projects: Sequence[XmlElement], artifact_id: str) -> list[XmlElement]:
    """List the elements of `projects` that declare or manage the plugin `artifact_id`, the closest first."""
    return [
        plugin
        for project in projects
        for section in list_default_sections(project)
        for path in ("build/plugins/plugin", "build/pluginManagement/plugins/plugin")
        for plugin in section.find_all(path)
        if plugin.get_text("artifactId") == artifact_id
    ]


def _add_license_exclusions(
    content: bytes, plugin: MavenDependency, declarations: Sequence[XmlElement], patterns: Sequence[str]
) -> bytes:
    """Return `content` with `patterns` in each list of exclusions that one of the `declarations` of `plugin` uses."""
    own_plugins = parse_xml(content, POM_FILE).find_all("build/plugins/plugin")
    artifact_ids = [element.get_text("artifactId") for element in own_plugins]
    if plugin.artifact not in artifact_ids:
        content = append_xml_lines(content, ["build", "plugins"], format_element("plugin", plugin.key))
        artifact_ids.append(plugin.artifact)
    plugin_path: _ElementPath = ["build", "plugins", ("plugin", artifact_ids.index(plugin.artifact))]
    for execution_id, set_count in _iterate_configurations(declarations):
        path = plugin_path
        if execution_id:
            content, path = _find_or_add_execution(content, plugin_path, execution_id)
        owners: list[_ElementPath] = [["licenseSets", ("licenseSet", index)] for index in range(set_count)]
        for owner in owners or [[]]:
            content = _append_exclusions(content, [*path, "configuration", *owner], patterns)
    return content


def _iterate_configurations(declarations: Sequence[XmlElement]) -> Iterator[tuple[str, int]]:
    """Yield the id and the count of licence sets of each execution with its own exclusions, and of the plugin ("")."""

    def count_sets(elements: Sequence[XmlElement]) -> int:
        return max(len(element.find_all("configuration/licenseSets/licenseSet")) for element in elements)

    yield "", count_sets(declarations)
    executions: dict[str, list[XmlElement]] = {}
    for execution in (execution for plugin in declarations for execution in plugin.find_all("executions/execution")):
        executions.setdefault(execution.get_text("id", "default"), []).append(execution)
    for execution_id, elements in executions.items():
        if count_sets(elements) or any(element.find_all("configuration/excludes") for element in elements):
            yield execution_id, count_sets(elements)


def _find_or_add_execution(content: bytes, plugin_path: _ElementPath, execution_id: str) -> tuple[bytes, _ElementPath]:
    """Return `content` with the execution `execution_id` in the plugin at `plugin_path`, and that execution's path."""
    plugin = _find_element(content, plugin_path)
    ids = [element.get_text("id", "default") for element in (plugin.find_all("executions/execution") if plugin else ())]
    if execution_id not in ids:
        lines = wrap_lines("execution", [f"<id>{escape(execution_id)}</id>"])
        content = append_xml_lines(content, [*plugin_path, "executions"], lines)
        ids.append(execution_id)
    return content, [*plugin_path, "executions", ("execution", ids.index(execution_id))]


def _append_exclusions(content: bytes, owner_path: _ElementPath, patterns: Sequence[str]) -> bytes:
    """Return `content` with those of `patterns` that the `<excludes>` below `owner_path` lacks."""
    existing = _find_element(content, [*owner_path, "excludes"])
    present = {element.text for element in existing.children} if existing else set()
    lines = [f"<exclude>{escape(pattern)}</exclude>" for pattern in patterns if pattern not in present]
    if existing:
        return append_xml_lines(content, [*owner_path, "excludes"], lines)
    element = ['<excludes combine.children="append">', *(f"  {line}" for line in lines), "</excludes>"]
    return append_xml_lines(content, owner_path, element)


def _find_element(content: bytes, path: _ElementPath) -> XmlElement | None:
    element = parse_xml(content, POM_FILE)
    for segment in path:
        tag, index = (segment, 0) if isinstance(segment, str) else segment
        if not (matches := element.find_all(tag)[index:]):
            return None
        element = matches[0]
    return element
