"""Generates `docker-compose.yaml` from a design's services."""

import re
from typing import Any
lazy from collections.abc import Iterable
lazy from pathlib import Path

from camel_kit_core.api import ErrorCode, Refusal, read_text
from camel_kit_design.infrastructure import find_database_service
from camel_kit_project.checksum_header import add_checksum_header, is_user_modified
from camel_kit_project.configuration.expressions import format_environment_references
from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_syntax.yaml_tree import YamlError, YamlMapping, parse_yaml
from camel_kit_syntax.yaml_writer import dump_yaml
lazy from camel_kit_design.model import ContainerService, Design

COMPOSE_FILE = "docker-compose.yaml"
# PostGIS and TimescaleDB install their extensions with scripts whose names sort before this one.
SCHEMA_MOUNT_PATH = "/docker-entrypoint-initdb.d/schema.sql"
BROKER_LABEL = "camel-kit.default-broker"  # marks a service that is not in the design


def build_compose_file(
    base: Path, design: Design, brokers: Iterable[ContainerService] = (), schema_file: str = ""
) -> dict[str, str | None]:
    """Return the Compose file by name: None to remove it, and no entry if the one in `base` needs no change.

    The design's database is initialised from `schema_file`. `brokers` are not added to the user's own file, which may
    have them under other names.
    """
    services = {service.name: _build_service(design, service) for service in design.services}
    if schema_file and (database := find_database_service(design)) and _runs_initial_scripts(database):
        source = f"./{schema_file}".replace("$", "$$")
        mount = {"type": "bind", "source": source, "target": SCHEMA_MOUNT_PATH, "read_only": True}
        services[database.name]["volumes"] = [mount]
    if not is_user_modified(base / COMPOSE_FILE):
        services |= {broker.name: _build_service(design, broker) | {"labels": [BROKER_LABEL]} for broker in brokers}
        return {
            COMPOSE_FILE: add_checksum_header(COMPOSE_FILE, dump_yaml({"services": services})) if services else None
        }
    return _add_services(base / COMPOSE_FILE, services) if services else {}


def _runs_initial_scripts(database: ContainerService) -> bool:
    """Return whether the image of `database` runs SCHEMA_MOUNT_PATH in a database when its data directory is empty."""
    has_mysql_database = not {"MYSQL_DATABASE", "MARIADB_DATABASE"}.isdisjoint(database.environment)
    return has_mysql_database or bool(re.search("postg|timescale", database.image, re.IGNORECASE))


def _add_services(path: Path, services: dict[str, Any]) -> dict[str, str | None]:
    """Return the user's file at `path` with the `services` that it lacks inserted at the top of its list."""
    text = path.read_bytes().decode(errors="replace")
    try:
        tree = parse_yaml(read_text(path))
    except YamlError as error:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{COMPOSE_FILE}:{error.line}: {error.message}; {error.fix}") from None
    user_services = tree.entries.get("services") if isinstance(tree, YamlMapping) else None
    missing = {
        name: definition
        for name, definition in services.items()
        if not isinstance(user_services, YamlMapping) or name not in user_services.entries
    }
    if not missing:
        return {}
    services_key = re.search(r"(?m)^\ufeff?services: *(?:#.*?)?(\r?\n)(?=(?:\s*#.*\n|\s*\n)*+( +)\S)", text)
    if not services_key:
        fix = f"add {', '.join(missing)} to it yourself"
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{COMPOSE_FILE} has no `services:` block to add to, and stays as it was; {fix}"
        )
    added = "".join(services_key[2] + line + services_key[1] for line in dump_yaml(missing).splitlines())
    return {COMPOSE_FILE: text[: services_key.end()] + added + text[services_key.end() :]}


def _build_service(design: Design, service: ContainerService) -> dict[str, Any]:
    definition = {
        "image": service.image,
        "ports": list(dict.fromkeys(map(_format_port_mapping, service.ports))),
        "environment": {
            name: _format_environment_value(resolve_placeholders(value, design.properties))
            for name, value in service.environment.items()
        },
    }
    return {key: value for key, value in definition.items() if value}


def _format_port_mapping(port: str) -> str:
    """Return `port` bound to loopback unless it has an address; Docker's default is every interface."""
    mapping = port if ":" in port else f"{port.partition('/')[0]}:{port}"
    return mapping if mapping.count(":") > 1 else f"127.0.0.1:{mapping}"


def _format_environment_value(value: str) -> str:
    """Return `value` with environment references in Compose's syntax, and every other `$` escaped."""
    text = format_environment_references("\0{%s%s}", value).replace("$", "$$")
    return re.sub(r"\0\{(\w+)(:(?![-?]))?", lambda match: "${" + match[1] + (":-" if match[2] else ""), text)
