"""The server that a project declares: its settings, its port, its start and its readiness."""

import contextlib
import ipaddress
import re
import socket
import time
from typing import IO, NamedTuple
from urllib.parse import urlsplit
lazy import subprocess
lazy from collections.abc import Iterator, Mapping, Sequence
lazy from pathlib import Path

lazy import httpx2

from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_verify.settings import SERVER_COMMAND, SERVER_PORT_VARIABLE, SERVER_TIMEOUT, SERVER_URL
lazy from camel_kit_core.api import Settings, start_supervised_process

SERVER_CHECK = "server"
ORIGIN_VARIABLE = "CAMEL_KIT_SERVER_URL"
_POLL_INTERVAL_SECONDS = 0.1
_REQUEST_TIMEOUT_SECONDS = 10


class ServerDeclaration(NamedTuple):
    """The `checks.server.*` settings. The field names are JSON keys in a run's stored notes."""

    command: list[str]
    readiness_url: str
    timeout: float
    port_variable: str


class ServerAddress(NamedTuple):
    """Where one start of the server listens. `readiness_url` has no placeholder."""

    readiness_url: str
    port_variable: str

    @property
    def origin(self) -> str:
        url = urlsplit(self.readiness_url)
        return f"{url.scheme}://{url.netloc.lower()}"

    @property
    def port(self) -> int:
        url = urlsplit(self.readiness_url)
        return url.port or (443 if url.scheme == "https" else 80)

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables that give this address to the server and to the verify commands."""
        return {self.port_variable: str(self.port), ORIGIN_VARIABLE: self.origin}


class ServerError(Exception):
    """The server exited, or did not become ready. The message is the reason."""


class PortInUseError(ServerError):
    """Another program listens on the server's port."""


def read_server_declaration(settings: Settings) -> ServerDeclaration | None:
    """Return the server that `settings` declare, or None. Raises `Refusal` if the declaration is incomplete."""
    server = ServerDeclaration(
        settings[SERVER_COMMAND], settings[SERVER_URL], settings[SERVER_TIMEOUT], settings[SERVER_PORT_VARIABLE]
    )
    if not server.command and not server.readiness_url:
        return None
    if not server.command:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{SERVER_URL.key} needs {SERVER_COMMAND.key}, which starts the server")
    if not _is_loopback_url(expand_variables(server.readiness_url, {server.port_variable: "1"})):
        example = f"http://localhost:${{{server.port_variable}}}/health"
        raise Refusal(
            ErrorCode.INVALID_INPUT,
            f"{SERVER_URL.key} must be an HTTP URL on localhost, such as {example}, not {server.readiness_url!r}",
        )
    return server


def _is_loopback_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        if url.scheme not in {"http", "https"} or url.port == 0 or url.username is not None or not text.isprintable():
            return False
        return url.hostname == "localhost" or ipaddress.ip_address(url.hostname or "").is_loopback
    except ValueError:
        return False


def expand_variables(text: str, variables: Mapping[str, str]) -> str:
    """Replace each `${NAME}` and `$NAME` in `text` whose name is in `variables`."""
    return re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda match: variables.get(match[1] or match[2], match[0]), text)


def allocate_address(server: ServerDeclaration) -> ServerAddress:
    """Return the address of `server`, with a free port if its readiness URL refers to the port variable."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        variables = {server.port_variable: str(listener.getsockname()[1])}
    return ServerAddress(expand_variables(server.readiness_url, variables), server.port_variable)


@contextlib.contextmanager
def run_server(
    command: Sequence[str],
    address: ServerAddress,
    *,
    timeout: float,
    cwd: Path,
    env: Mapping[str, str],
    log_file: IO[bytes],
) -> Iterator[None]:
    """Run `command` during the block, which starts when the server is ready at `address`.

    Raises `ServerError` if the port is in use, if the server is not ready within `timeout` seconds, or if it exits.
    """
    if _is_port_in_use(address):
        raise PortInUseError(f"another program already listens at {address.origin}")
    with contextlib.ExitStack() as stack:
        try:
            process = stack.enter_context(start_supervised_process(command, cwd=cwd, env=env, output_file=log_file))
        except OSError as error:
            raise ServerError(f"it cannot be started: {error.strerror}") from None
        _wait_until_ready(process, address.readiness_url, timeout)
        yield
        if process.poll() is not None:
            raise ServerError(f"it ended with exit code {process.returncode} while the checks ran")


def _is_port_in_use(address: ServerAddress) -> bool:
    try:
        socket.create_connection((urlsplit(address.readiness_url).hostname, address.port), timeout=1).close()
    except OSError:
        return False
    return True


def _wait_until_ready(process: subprocess.Popen[bytes], url: str, timeout: float) -> None:
    """Return when `url` responds with a status below 400. Raises `ServerError` on a timeout or if `process` exits."""
    deadline = time.monotonic() + timeout
    # The URL is on loopback, so no proxy applies, and a certificate is self-signed.
    with httpx2.Client(trust_env=False, verify=False) as client:
        while process.poll() is None:
            request_timeout = min(_REQUEST_TIMEOUT_SECONDS, max(deadline - time.monotonic(), 1))
            try:
                with client.stream("GET", url, timeout=request_timeout) as response:
                    if not response.is_error:
                        return
                    outcome = f"responded with status {response.status_code}"
            except httpx2.HTTPError:
                outcome = "did not respond"
            if time.monotonic() > deadline:
                raise ServerError(f"it was not ready within {timeout:g} s: its readiness URL {outcome}")
            time.sleep(_POLL_INTERVAL_SECONDS)
    raise ServerError(f"it ended with exit code {process.returncode} before it was ready")
