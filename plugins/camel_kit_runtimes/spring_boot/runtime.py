"""A Spring Boot application, with Camel's starters."""

import re
from typing import Any
lazy from collections.abc import Iterator, Mapping
lazy from pathlib import Path

from camel_kit_catalog.versions import CAMEL_SPRING_BOOT_GROUP, get_release_versions
from camel_kit_citrus.harness_sources import get_source_path
from camel_kit_core.api import find_files
from camel_kit_project.launcher.sources import LAUNCHER_PACKAGE, read_launcher_sources
from camel_kit_project.runtime import Runtime, build_http_server_properties
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_design.model import Design
lazy from camel_kit_project.configuration.expressions import convert_to_dollar_expressions
lazy from camel_kit_project.connections import (
    DATA_SOURCE,
    TRANSACTION_MANAGER,
    build_component_properties,
    find_broker_connection,
    find_database_connection,
    has_component_login,
    has_data_source_bean,
    lacks_transaction_manager,
    select_jms_client,
)
lazy from camel_kit_project.main_class import has_plugin
lazy from camel_kit_project.model import ProjectDependencies
lazy from camel_kit_project.pom.parts import MavenPlugin, PomParts

_BOOT_GROUP = "org.springframework.boot"
_APPLICATION_CLASS = "com.example.Application"
_APPLICATION_ANNOTATION = re.compile(r"\bSpringBootApplication\b")
_WEB_SERVER = re.compile(r":(spring-boot-starter-web(mvc|flux)?|camel-(platform-http|servlet)-starter)$")
# Spring Boot does not start when it finds a pool's jar and no URL. The class is in another package from version 4.
_POOL_CONFIGURATIONS = ",".join(
    f"{_BOOT_GROUP}.{package}.DataSourceAutoConfiguration" for package in ("autoconfigure.jdbc", "jdbc.autoconfigure")
)
_REQUIRED_PROPERTY = {
    "DataSourceTransactionManager": "dataSource",
    "JdbcTransactionManager": "dataSource",
    "JdbcTemplate": "dataSource",
    "JmsTransactionManager": "connectionFactory",
    "JmsTemplate": "connectionFactory",
    "TransactionTemplate": "transactionManager",
}


class SpringBootRuntime(Runtime):
    name = "spring-boot"
    start_command = "mvn spring-boot:run"
    adapter_class = "camelkit.adapters.SpringBootAdapter"

    def pom(self, needs: ProjectDependencies) -> PomParts:
        camel = (needs.catalog.get_runtime_artifact(f"camel-{name}") for name in ("yaml-dsl", *needs.http_servers))
        starters = {
            "jdbc": find_database_connection(needs),
            select_jms_client(needs).spring_name: find_broker_connection(needs),
        }
        # Camel's JMS starter excludes the logging library of spring-core, which only Artemis's client brings back.
        lacks_logging = needs.uses("jms") and select_jms_client(needs).spring_name != "artemis"
        return PomParts(
            parent=f"{_BOOT_GROUP}:spring-boot-starter-parent:{get_release_versions(needs.target)['spring-boot']}"
            if needs.is_new
            else "",
            properties={
                "camel.version": needs.target.camel_version,
                "start-class": f"{LAUNCHER_PACKAGE}.SpringBootLauncher",
            },
            boms=(f"{CAMEL_SPRING_BOOT_GROUP}:camel-spring-boot-bom:${{camel.version}}",),
            dependencies=(
                f"{CAMEL_SPRING_BOOT_GROUP}:camel-spring-boot-starter",
                *camel,
                *(["org.springframework:spring-core"] if lacks_logging else ()),
                *(f"{_BOOT_GROUP}:spring-boot-starter-{name}" for name, is_needed in starters.items() if is_needed),
            ),
            plugins=(MavenPlugin(f"{_BOOT_GROUP}:spring-boot-maven-plugin"),),
            managed=("junit-jupiter", "h2", "postgresql", "HikariCP"),
        )

    def find_start_command(self, root: Path) -> str:
        return self.start_command if has_plugin(root, "spring-boot-maven-plugin") else ""

    def properties(self, needs: ProjectDependencies) -> dict[str, str]:
        defaults = super().properties(needs) | build_http_server_properties(needs, "server.address", "server.port")
        if needs.is_new:
            defaults["camel.main.name"] = needs.design.name
        if not ("platform-http" in needs.http_servers or any(map(_WEB_SERVER.search, needs.listed))):
            defaults["camel.main.run-controller"] = "true"  # else the application ends as soon as it has started
        if connection := find_database_connection(needs):
            defaults |= connection.build_options("spring.datasource", "url", "username")
        elif has_data_source_bean(needs) and not (
            needs.setting("spring.datasource.url") or "DataSource" in needs.provided
        ):
            defaults["spring.autoconfigure.exclude"] = _POOL_CONFIGURATIONS
        if connection := find_broker_connection(needs):
            defaults |= connection.build_options(f"spring.{select_jms_client(needs).spring_name}", "broker-url", "user")
            if has_component_login(needs):  # Spring's caching factory rejects a login for a single connection
                defaults["spring.jms.cache.enabled"] = "false"
        return defaults | build_component_properties(needs)

    def spelt(self, properties: Mapping[str, str]) -> dict[str, str]:
        return convert_to_dollar_expressions(properties)

    def beans(self, needs: ProjectDependencies) -> list[Mapping[str, object]]:
        pool, factory = find_database_connection(needs), find_broker_connection(needs)
        manager = {"name": "transactionManager", "type": TRANSACTION_MANAGER, "constructors": {0: DATA_SOURCE}}
        return [
            *(pool.build_alias_beans(DATA_SOURCE, "dataSource") if pool else ()),
            *(
                factory.build_alias_beans("#type:jakarta.jms.ConnectionFactory", "jmsConnectionFactory")
                if factory
                else ()
            ),
            *map(_move_required_property_to_constructor, [*_convert_property_beans(needs), *needs.design.beans]),
            *([manager] if has_data_source_bean(needs) and lacks_transaction_manager(needs) else ()),
        ]

    def main_sources(self, needs: ProjectDependencies, base: Path) -> dict[str, str]:
        if _find_application_class(base):
            return {}
        name = "src/main/java/com/example/Application.java"
        return {} if (base / name).exists() else {name: _read_java_source("Application.java")}

    def launcher_sources(self, needs: ProjectDependencies, base: Path) -> dict[str, str]:
        application_class = _find_application_class(base) or _APPLICATION_CLASS
        sources = read_launcher_sources(Path(__file__).parent, ["SpringBootLauncher"], converts_environment=False)
        return {name: text.replace(_APPLICATION_CLASS, application_class) for name, text in sources.items()}

    def harness_sources(self, design: Design, catalog: Catalog) -> dict[str, str]:
        return {get_source_path(self.adapter_class): _read_java_source("SpringBootAdapter.java")}


def _find_application_class(base: Path) -> str:
    """Return the qualified name of the `@SpringBootApplication` class in the project `base`, or ""."""
    for path in find_files(base / "src/main"):
        if path.suffix in (".java", ".kt") and _APPLICATION_ANNOTATION.search(
            text := path.read_text("utf-8", "replace")
        ):
            package = re.search(r"(?m)^\W*package\s+([\w.]+)", text)
            return f"{package[1]}.{path.stem}" if package else path.stem
    return ""


def _convert_property_beans(dependencies: ProjectDependencies) -> Iterator[Mapping[str, object]]:
    """Yield a bean for each `camel.beans.*` class, as Spring Boot does not read those properties.

    The bean refers to the properties for its values, so that they can be overridden.
    """
    listed = {bean.get("name") for bean in dependencies.design.beans}
    for key, class_name in dependencies.properties.items():
        if (name := key.removeprefix("camel.beans.")) != key and "." not in name and name not in listed:
            options = {
                option.removeprefix(f"{key}."): value if value.startswith("#") else f"{{{{{option}}}}}"
                for option, value in dependencies.properties.items()
                if option.startswith(f"{key}.")
            }
            if class_name.startswith("#class:"):
                yield {"name": name, "type": class_name} | ({"properties": options} if options else {})


def _move_required_property_to_constructor(bean: Mapping[str, Any]) -> Mapping[str, object]:
    """Return `bean` with its required property as a constructor argument: Spring checks it before Camel sets any."""
    class_name = str(bean.get("type")).removeprefix("#class:")
    required = (
        _REQUIRED_PROPERTY.get(class_name.rpartition(".")[2]) if class_name.startswith("org.springframework.") else None
    )
    options = bean.get("properties")
    if "constructors" in bean or not isinstance(options, dict) or required not in options:
        return bean
    others = {name: value for name, value in options.items() if name != required}
    rest = {key: value for key, value in bean.items() if key != "properties"}
    return rest | {"constructors": {0: options[required]}} | ({"properties": others} if others else {})


def _read_java_source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
