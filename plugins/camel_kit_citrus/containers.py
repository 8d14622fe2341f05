"""The environment with which the harness starts a design's service in a container."""

import re

from camel_kit_routes.placeholders import replace_environment_references, resolve_placeholders
lazy from camel_kit_design.model import ContainerService, Design

_ACCOUNT = "root"  # `ServerConnection.CONTAINER_USER` in the harness, which is also the password
_CREDENTIALS = ("POSTGRES_USER", "POSTGRES_PASSWORD", "MYSQL_ROOT_PASSWORD", "MARIADB_ROOT_PASSWORD")
# These would replace the account or the initial database with which the harness connects, or name a mounted file.
_CONFLICTING_NAME = re.compile(
    r"POSTGRES_DB|(MYSQL|MARIADB)_(USER|PASSWORD|ROOT_\w+|RANDOM_ROOT_PASSWORD|ONETIME_PASSWORD)|\w+_FILE"
)


def build_container_environment(design: Design, service: ContainerService) -> dict[str, str]:
    """Return the service's `environment` with the harness's credentials, and with no value from the host's."""
    environment = {
        name: replace_environment_references(resolve_placeholders(value, design.properties), fallback="dummy")
        for name, value in service.environment.items()
        if not _CONFLICTING_NAME.fullmatch(name)
    }
    return environment | dict.fromkeys(_CREDENTIALS, _ACCOUNT)
