"""Which versions of Testcontainers can talk to a current Docker engine."""

import re
lazy from collections.abc import Sequence

lazy from camel_kit_maven.pom import Pom

TESTCONTAINERS = "org.testcontainers:testcontainers"
_MINIMUM_VERSION = (1, 21, 4)  # earlier ones ask for Docker API 1.32, which Docker 29 refuses


def is_outdated_testcontainers(version: str) -> bool:
    numbers = re.match(r"(\d+)\.(\d+)\.(\d+)", version)
    return numbers is not None and tuple(map(int, numbers.groups())) < _MINIMUM_VERSION


def override_outdated_version(pinned_coordinates: str, poms: Sequence[Pom]) -> str | None:
    """Return the coordinates to declare if `poms` manage Testcontainers at an outdated version, else None."""
    managed_versions = [
        dependency.version for pom in poms for dependency in pom.managed if dependency.key == TESTCONTAINERS
    ]
    if not any(map(is_outdated_testcontainers, managed_versions[:1])):
        return None
    # The user's own Testcontainers modules need a core of their major version.
    has_modules = any(dependency.group == "org.testcontainers" for pom in poms for dependency in pom.dependencies)
    return f"{TESTCONTAINERS}:{'.'.join(map(str, _MINIMUM_VERSION))}" if has_modules else pinned_coordinates
