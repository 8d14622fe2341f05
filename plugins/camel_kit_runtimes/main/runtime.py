"""A plain Java application that runs Camel's main class."""

lazy from pathlib import Path

from camel_kit_catalog.versions import CAMEL_GROUP, get_pinned_coordinates, parse_release
from camel_kit_project.launcher.sources import LAUNCHER_PACKAGE, read_launcher_sources
from camel_kit_project.layout import ROUTES_PATTERN
from camel_kit_project.runtime import Runtime
lazy from camel_kit_project.connections import (
    build_broker_properties,
    build_transaction_properties,
    find_database_connection,
    list_netty_boms,
)
lazy from camel_kit_project.main_class import find_main_class, list_plugins_with_main_class
lazy from camel_kit_project.model import ProjectDependencies
lazy from camel_kit_project.pom.parts import MavenPlugin, PomParts, list_pinned_plugins

_MIN_LAUNCHER_RELEASE = (4, 14)  # NestedJarScanning.java does not compile against the earlier ones
_CAMEL_MAIN_CLASS = "org.apache.camel.main.Main"
_MAIN_CLASS_XML = """\
<configuration>
  <mainClass>{}</mainClass>
</configuration>
"""
# The repackager stores each library as it is. Shading takes several seconds more, and must merge their resources.
_REPACKAGE_XML = """\
<executions>
  <execution>
    <goals>
      <goal>repackage</goal>
    </goals>
  </execution>
</executions>
"""


class CamelMainRuntime(Runtime):
    name = "main"
    start_command = "mvn compile exec:java"

    def pom(self, needs: ProjectDependencies) -> PomParts:
        servers = ["platform-http-main" if name == "platform-http" else name for name in _select_http_servers(needs)]
        transactions = ["spring"] if needs.is_transacted else []
        camel = (f"{CAMEL_GROUP}:camel-{name}" for name in ("core", "main", "yaml-dsl", *servers, *transactions))
        return PomParts(
            properties={"camel.version": needs.target.camel_version},
            boms=(f"{CAMEL_GROUP}:camel-bom:${{camel.version}}", *list_netty_boms(needs)),
            dependencies=(*camel, *([get_pinned_coordinates("slf4j-simple")] if needs.is_new else [])),
            plugins=(*list_pinned_plugins(), *_list_start_plugins(needs)),
        )

    def find_start_command(self, root: Path) -> str:
        if "exec-maven-plugin" in list_plugins_with_main_class(root):
            return self.start_command
        main_class = find_main_class(root)
        if "camel-maven-plugin" in list_plugins_with_main_class(root) or (main_class and main_class.arguments):
            return "mvn compile camel:run"
        return f"{self.start_command} -Dexec.mainClass={main_class.name if main_class else _CAMEL_MAIN_CLASS}"

    def properties(self, needs: ProjectDependencies) -> dict[str, str]:
        defaults = super().properties(needs)
        if needs.is_new:
            defaults |= {"camel.main.name": needs.design.name, "camel.main.routesIncludePattern": ROUTES_PATTERN}
        if "platform-http" in _select_http_servers(needs):
            defaults |= {"camel.server.enabled": "true", "camel.server.port": "8080"}
        elif _select_http_servers(needs) == {"netty-http"}:
            defaults |= {"camel.rest.component": "netty-http", "camel.rest.host": "0.0.0.0", "camel.rest.port": "8080"}
        if connection := find_database_connection(needs):
            defaults |= connection.build_bean_properties(
                "dataSource", "com.zaxxer.hikari.HikariDataSource", "jdbcUrl", "username"
            )
        return defaults | build_transaction_properties(needs) | build_broker_properties(needs)

    def launcher_sources(self, needs: ProjectDependencies, base: Path) -> dict[str, str]:
        if not _supports_launcher(needs):
            return {}
        return read_launcher_sources(
            Path(__file__).parent, ["MainLauncher", "NestedJarScanning"], converts_environment=True
        )


def _supports_launcher(dependencies: ProjectDependencies) -> bool:
    release = parse_release(dependencies.target.camel_version)
    return not release or release >= _MIN_LAUNCHER_RELEASE


def _list_start_plugins(dependencies: ProjectDependencies) -> list[MavenPlugin]:
    """Return the plugin for `start_command` and, if there is a launcher, the one that builds the executable jar."""
    exec_plugin = get_pinned_coordinates("exec-maven-plugin")
    if not _supports_launcher(dependencies):
        return [MavenPlugin(exec_plugin, _MAIN_CLASS_XML.format(_CAMEL_MAIN_CLASS))]
    main_class_xml = _MAIN_CLASS_XML.format(f"{LAUNCHER_PACKAGE}.MainLauncher")
    return [
        MavenPlugin(exec_plugin, main_class_xml),
        MavenPlugin(get_pinned_coordinates("spring-boot-maven-plugin"), main_class_xml + _REPACKAGE_XML),
    ]


def _select_http_servers(dependencies: ProjectDependencies) -> set[str]:
    """Return the components that serve HTTP requests. Netty is lighter, but cannot serve an OpenAPI file."""
    has_server = dependencies.setting("camel.server.enabled").lower() == "true" or dependencies.setting(
        "camel.server.port"
    )
    servers = {"platform-http"} if has_server or dependencies.consumers & {"platform-http", "rest-openapi"} else set()
    if dependencies.serves_rest and (rest_component := dependencies.setting("camel.rest.component")):
        return servers | {rest_component}
    default_server = "platform-http" if dependencies.design.has_cli_layout else "netty-http"  # as the CLI has it
    return servers or ({default_server} if dependencies.serves_rest else set())
