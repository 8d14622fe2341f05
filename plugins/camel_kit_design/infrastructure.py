"""The database and the message broker that a design requires."""

import json
import re
from typing import NamedTuple

from camel_kit_design.model import ContainerService, Design, Example, Flow
lazy from camel_kit_catalog.schemes import JMS_SCHEMES, SQL_SCHEMES
lazy from camel_kit_design.endpoints import collect_flow_schemes, resolve_with_defaults

_DATABASE_IMAGE = re.compile(r"postgres|postgis|timescale|mysql|mariadb|mssql|oracle|db2", re.IGNORECASE)
_BROKER_IMAGE = re.compile(r"artemis|activemq|amq-broker", re.IGNORECASE)
_ARTEMIS_IMAGE = re.compile(r"artemis|amq-broker", re.IGNORECASE)


def has_database(design: Design) -> bool:
    return bool(design.schema or design.schema_file)


def find_database_service(design: Design) -> ContainerService | None:
    return next((service for service in design.services if _DATABASE_IMAGE.search(service.image)), None)


def find_broker_service(design: Design) -> ContainerService | None:
    """Return the service of `design` that is a JMS broker, if a flow has a JMS endpoint."""
    broker = next((service for service in design.services if _BROKER_IMAGE.search(service.image)), None)
    return broker if broker and collect_flow_schemes(design, design.flows.values()) & JMS_SCHEMES else None


def has_classic_broker(design: Design) -> bool:
    """Return whether the design's broker service is ActiveMQ Classic, which does not speak Artemis's protocol."""
    service = find_broker_service(design)
    return service is not None and not _ARTEMIS_IMAGE.search(service.image)


def find_jdbc_url(design: Design) -> str:
    """Return the JDBC URL in the beans or properties of `design`, or "" if there is none."""
    values = [*json.dumps(design.beans, default=str).split('"'), *design.properties.values()]
    matches = (re.search(r"jdbc:\w+:.*", resolve_with_defaults(value, design)) for value in values)
    return next((match[0] for match in matches if match), "")


def detect_database_vendor(design: Design) -> str:
    """Return the vendor as a JDBC URL names it, or "" if tests do not support the database of `design`."""
    service = find_database_service(design)
    hints = f"{service.image if service else ''} {find_jdbc_url(design)} {' '.join(design.dependencies)}"
    vendors = {"postg": "postgresql", "timescale": "postgresql", "mariadb": "mariadb", "mysql": "mysql"}
    return next((vendor for hint, vendor in vendors.items() if hint in hints), "")


def find_embedded_database_url(design: Design) -> str:
    """Return the H2 URL whose options the test database takes, or "" if `design` requires a database server."""
    url = find_jdbc_url(design)
    if url:
        return url if url.startswith("jdbc:h2:") else ""
    drivers = " ".join(design.dependencies)
    return "" if find_database_service(design) or _DATABASE_IMAGE.search(drivers) else "jdbc:h2:mem:"


def needs_empty_database(design: Design) -> bool:
    """Return whether `design` has a persistent database but no schema, so that tests replace it with an empty one."""
    uses_sql = collect_flow_schemes(design, design.flows.values()) & SQL_SCHEMES or _has_jdbc_repository(design)
    url = find_jdbc_url(design)
    return not has_database(design) and bool(uses_sql or url) and not url.startswith("jdbc:h2:mem:")


def _has_jdbc_repository(design: Design) -> bool:
    """Return whether a bean of `design`, such as an idempotent repository, stores its state in the database."""
    types = [str(bean.get("type", "")) for bean in design.beans]
    types += [value for value in design.properties.values() if value.startswith("#class:")]
    return any(re.search(r"Jdbc\w*Repository", name) for name in types)


class ServerUsage(NamedTuple):
    """Which of a design's tests run on a real database."""

    has_database: bool
    always_uses_database: bool

    @classmethod
    def from_design(cls, design: Design) -> ServerUsage:
        always_uses_database = has_database(design) and bool(
            find_embedded_database_url(design) or _has_jdbc_repository(design)
        )
        return cls(has_database(design), always_uses_database)

    def uses_database(self, design: Design, flows: list[Flow], example: Example) -> bool:
        """Return whether the test of `example`, which runs `flows`, needs the database."""
        has_java = any(file.endswith(".java") for flow in flows for file in flow.files)
        is_accessed = (
            example.rows_before or example.rows_after or has_java or collect_flow_schemes(design, flows) & SQL_SCHEMES
        )
        return self.always_uses_database or (self.has_database and bool(is_accessed))
