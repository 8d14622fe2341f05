"""The settings for the JVM daemon, the sandbox and the test servers."""

import re

from camel_kit_core.api import Setting, make_choice_parser, make_int_parser, parse_bool, parse_duration, parse_list

# The only environment variables that code under test inherits by default: those that Java and Maven need to start.
INHERITED_VARIABLES = (
    *("PATH", "JAVA_HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "WINDIR"),
)
LOOPBACK_URL_PATTERN = re.compile(r"[\w:+]+://(?:localhost|127\.0\.0\.1)(?::(?P<port>\d{1,5}))?(?:[/?;].*)?")
DEFAULT_PORTS = {"jdbc:postgresql": 5432, "jdbc:mysql": 3306, "jdbc:mariadb": 3306, "jdbc:sqlserver": 1433}


def parse_loopback_port(url: str) -> int:
    """Return the port of a server's `url` on this machine, or 0 for any other URL."""
    match = LOOPBACK_URL_PATTERN.fullmatch(url)
    return int(match["port"] or DEFAULT_PORTS.get(url.partition("://")[0], 0)) if match else 0


def _is_remote_url(url: str) -> bool:
    """Return whether tests need the open network to reach `url`."""
    return bool(url) and not parse_loopback_port(url)


def _is_variable_reference(text: str) -> bool:
    return text.startswith("env:")


def parse_ports(text: str) -> tuple[int, ...]:
    return tuple(map(make_int_parser(1, 65535), parse_list(text)))


IDLE_TIMEOUT = Setting(
    "jvm.idle", parse_duration, "2m", "Time until the idle JVM daemon exits; 0 terminates it after each use."
)
MEMORY = Setting("jvm.memory", make_int_parser(64, 1 << 20), "1024", "The heap of a JVM that runs tests, in MiB.")
TEST_TIMEOUT = Setting(
    "test.timeout", parse_duration, "2m", "Time for one example, or for one start of the application."
)
BUILD_TIMEOUT = Setting("build.timeout", parse_duration, "20m", "Time for one call of Maven or of the compiler.")
NETWORK = Setting(
    "sandbox.network",
    make_choice_parser("loopback", "open"),
    "loopback",
    "`open` lets code under test use the network.",
    is_privileged=lambda text: text.lower() == "open",
)
PORTS = Setting(
    "sandbox.ports",
    parse_ports,
    "",
    "Ports on this machine's loopback that code under test may reach.",
    is_privileged=bool,
)
VARIABLES = Setting(
    "sandbox.variables", parse_list, "", "Environment variables that code under test may read.", is_privileged=bool
)

CONTAINERS = Setting("test.containers", parse_bool, "true", "Start a design's database in Docker, if it answers.")
SERVERS = (
    Setting(
        "test.database.url",
        str,
        "",
        "The JDBC URL of a server on which tests may make throwaway databases.",
        is_privileged=_is_remote_url,
    ),
    Setting("test.database.user", str, "", "The user for `test.database.url`.", is_privileged=_is_variable_reference),
    Setting(
        "test.database.password",
        str,
        "",
        "Its password, or `env:NAME` to read it from the environment.",
        is_privileged=_is_variable_reference,
    ),
    Setting(
        "test.database.programs",
        str,
        "",
        "The absolute path of the directory with PostgreSQL's `initdb` and `postgres`; by default it is searched for.",
        is_privileged=bool,
    ),
    Setting(
        "test.broker.url",
        str,
        "",
        "The URL of a JMS broker that examples use instead of the embedded one.",
        is_privileged=_is_remote_url,
    ),
    Setting("test.broker.user", str, "", "The user for `test.broker.url`.", is_privileged=_is_variable_reference),
    Setting(
        "test.broker.password",
        str,
        "",
        "Its password, or `env:NAME` to read it from the environment.",
        is_privileged=_is_variable_reference,
    ),
)

ALL_SETTINGS: tuple[Setting[object], ...] = (
    IDLE_TIMEOUT,
    MEMORY,
    TEST_TIMEOUT,
    BUILD_TIMEOUT,
    NETWORK,
    PORTS,
    VARIABLES,
    CONTAINERS,
    *SERVERS,
)
