"""A Quarkus application for the JVM, with Camel's extensions."""

lazy from collections.abc import Iterator, Mapping
lazy from pathlib import Path

from camel_kit_catalog.versions import get_release_versions, get_runtime_bom
from camel_kit_citrus.harness_sources import get_source_path
from camel_kit_design.infrastructure import detect_database_vendor, find_embedded_database_url, find_jdbc_url
from camel_kit_project.launcher.sources import LAUNCHER_PACKAGE, read_launcher_sources
from camel_kit_project.layout import ROUTES_PATTERN
from camel_kit_project.runtime import Runtime, build_http_server_properties
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_design.model import Design
lazy from camel_kit_project.configuration.expressions import convert_to_dollar_expressions
lazy from camel_kit_project.connections import (
    DATA_SOURCE,
    build_broker_properties,
    build_transaction_properties,
    find_database_connection,
    has_data_source_bean,
)
lazy from camel_kit_project.main_class import has_plugin
lazy from camel_kit_project.model import ProjectDependencies
lazy from camel_kit_project.pom.libraries import is_transaction_stubbed
lazy from camel_kit_project.pom.parts import MavenPlugin, PomParts, list_pinned_plugins

_QUARKUS_BOM = "io.quarkus.platform:quarkus-bom:${quarkus.version}"
_QUARKUS_PLUGIN_XML = """\
<extensions>true</extensions>
<executions>
  <execution>
    <goals>
      <goal>generate-code-tests</goal>
      <goal>build</goal>
    </goals>
  </execution>
</executions>
"""
_SUREFIRE_PLUGIN_XML = """\
<configuration>
  <systemPropertyVariables>
    <java.util.logging.manager>org.jboss.logmanager.LogManager</java.util.logging.manager>
  </systemPropertyVariables>
</configuration>
"""


class QuarkusRuntime(Runtime):
    name = "quarkus"
    start_command = "mvn -DskipTests package quarkus:run"
    packaged_directory = "target/quarkus-app"
    jar_path = f"{packaged_directory}/quarkus-run.jar"
    adapter_class = "camelkit.adapters.QuarkusAdapter"
    builds_in_harness = True

    def pom(self, needs: ProjectDependencies) -> PomParts:
        # A data source that Camel makes takes no part in Quarkus's transactions, so it gets Spring's.
        transactions = "spring" if has_data_source_bean(needs) else "jta"
        names = {"core": True, "yaml-dsl": True, "rest": needs.serves_rest, transactions: needs.is_transacted}
        camel = [*(name for name, is_needed in names.items() if is_needed), *needs.http_servers]
        on_h2 = find_database_connection(needs) and (
            find_embedded_database_url(needs.design) or is_transaction_stubbed(needs)
        )
        plugins = (
            plugin._replace(xml=_SUREFIRE_PLUGIN_XML) if "surefire" in plugin.coordinates else plugin
            for plugin in list_pinned_plugins()
        )
        return PomParts(
            properties=_build_pom_properties(needs) if needs.is_new else {},
            boms=tuple(filter(None, [_QUARKUS_BOM if needs.is_new else "", get_runtime_bom(needs.target)])),
            dependencies=(
                *(needs.catalog.get_runtime_artifact(f"camel-{name}") for name in camel),
                *_list_database_extensions(needs),
            ),
            test_dependencies=("io.quarkus:quarkus-test-common", *(["io.quarkus:quarkus-jdbc-h2"] if on_h2 else [])),
            plugins=(
                *plugins,
                MavenPlugin("io.quarkus.platform:quarkus-maven-plugin:${quarkus.version}", _QUARKUS_PLUGIN_XML),
            ),
            managed=("junit-jupiter", "h2", "postgresql"),
        )

    def find_start_command(self, root: Path) -> str:
        return self.start_command if has_plugin(root, "quarkus-maven-plugin") else ""

    def properties(self, needs: ProjectDependencies) -> dict[str, str]:
        defaults = super().properties(needs) | build_http_server_properties(
            needs, "quarkus.http.host", "quarkus.http.port"
        )
        if needs.is_new:
            defaults |= {
                "camel.main.name": needs.design.name,
                "camel.main.routes-include-pattern": ROUTES_PATTERN,
                "quarkus.analytics.disabled": "true",
                "quarkus.devservices.enabled": "false",
            }
            if needs.http_servers and "platform-http" not in needs.http_servers:
                defaults["quarkus.http.host-enabled"] = "false"  # it would take the port from the design's server
        if connection := find_database_connection(needs):
            defaults |= connection.build_options("quarkus.datasource", "jdbc.url", "username")
        if has_data_source_bean(needs):
            defaults |= build_transaction_properties(needs)
        return defaults | build_broker_properties(needs)

    def spelt(self, properties: Mapping[str, str]) -> dict[str, str]:
        return convert_to_dollar_expressions(properties)

    def beans(self, needs: ProjectDependencies) -> list[Mapping[str, object]]:
        connection = find_database_connection(needs)
        return [*(connection.build_alias_beans(DATA_SOURCE) if connection else ()), *needs.design.beans]

    def launcher_sources(self, needs: ProjectDependencies, base: Path) -> dict[str, str]:
        return read_launcher_sources(Path(__file__).parent, ["QuarkusLauncher"], converts_environment=True)

    def harness_sources(self, design: Design, catalog: Catalog) -> dict[str, str]:
        return {
            get_source_path(f"camelkit.adapters.{name}"): Path(__file__).with_name(f"{name}.java").read_text("utf-8")
            for name in ("QuarkusAdapter", "QuarkusBuild")
        }


def _build_pom_properties(dependencies: ProjectDependencies) -> dict[str, str]:
    return {
        "quarkus.version": get_release_versions(dependencies.target)["quarkus"],
        "quarkus.package.main-class": f"{LAUNCHER_PACKAGE}.QuarkusLauncher",
    }


def _list_database_extensions(dependencies: ProjectDependencies) -> Iterator[str]:
    if find_database_connection(dependencies):
        yield "io.quarkus:quarkus-agroal"
        scheme = find_jdbc_url(dependencies.design).removeprefix("jdbc:").partition(":")[0]
        extension_by_scheme = {"h2": "h2", "sqlserver": "mssql", "oracle": "oracle"}
        if vendor := extension_by_scheme.get(scheme) or detect_database_vendor(dependencies.design):
            yield f"io.quarkus:quarkus-jdbc-{vendor}"
