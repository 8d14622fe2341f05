"""How much of the `resilience` check a verification runs."""

from enum import Enum, auto


class ResilienceScope(Enum):
    DAEMON = auto()  # only the scenarios that the JVM daemon can run
    ALL = auto()
    RELEASE = auto()  # all scenarios; a build that they need also serves as the release gate's `mvn verify`
