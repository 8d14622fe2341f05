"""What the sandbox must allow so that tests can use real servers."""

from typing import NamedTuple
lazy from collections.abc import Mapping


class ServiceAccess(NamedTuple):
    properties: Mapping[str, str]  # the harness's system properties
    ports: tuple[int, ...] = ()  # on this machine's loopback interface
    variables: tuple[str, ...] = ()  # the names of environment variables to pass
    open_network_reason: str = ""  # why the network cannot be limited, if it cannot
    needs_user_home: bool = False  # Testcontainers finds its settings, Docker's sockets and registry logins there


NO_SERVICES = ServiceAccess({"camelkit.containers": "false"})
