"""The locations of a project's routes and configuration."""

from collections import Counter
lazy from pathlib import Path

from camel_kit_routes import discovery
from camel_kit_routes.cli_directory import is_cli_directory, list_cli_route_files
lazy from camel_kit_catalog.versions import detect_target

POM_FILE = "pom.xml"
ROUTES_PATTERN = "classpath:camel/*.camel.yaml"
PROPERTIES_FILE = "src/main/resources/application.properties"
CLI_PROPERTIES_FILE = "application.properties"
YAML_CONFIGURATION_FILES = ("src/main/resources/application.yaml", "src/main/resources/application.yml")


def find_route_files(root: Path) -> list[Path]:
    """Return the main sources of `root` that define routes in Camel's YAML, XML or Java DSL."""
    return list_cli_route_files(root) if is_cli_directory(root) else discovery.find_route_files(root / "src/main")


def get_properties_file(root: Path) -> str:
    """Return the relative path of the `application.properties` of `root`, whether or not it exists."""
    return CLI_PROPERTIES_FILE if is_cli_directory(root) else PROPERTIES_FILE


def describe_layout(root: Path) -> dict[str, str]:
    """Return the runtime, Camel version, route directories and configuration files of `root`, by label."""
    target = detect_target(root)
    directories = Counter(path.parent.relative_to(root).as_posix() for path in find_route_files(root))
    default_runtime = (
        "the Camel CLI, with no build file" if is_cli_directory(root) else "main (the POM has no Camel yet)"
    )
    facts = {
        "Runtime": target.runtime if target else default_runtime,
        "Camel": (target.camel_version or f"as in {target.bom}") if target else "",
        "Route files": ", ".join(f"{count} in {directory}" for directory, count in directories.most_common(5)),
        "Configuration": ", ".join(
            name for name in (get_properties_file(root), *YAML_CONFIGURATION_FILES) if (root / name).is_file()
        ),
    }
    return {label: fact for label, fact in facts.items() if fact}
