"""Lists the design's endpoints that no test ran against a real system, with what that leaves unproven."""

lazy from collections.abc import Collection

from camel_kit_catalog.schemes import DATABASE_SCHEMES, FILE_PRODUCER_SCHEMES, SCHEDULER_SCHEMES
from camel_kit_core.api import StandIn
lazy from camel_kit_citrus.harness_result import HarnessResult

_STANDARD_STREAM_URIS = frozenset({"stream:in", "stream:out", "stream:err"})


def list_stand_ins(results: Collection[HarnessResult]) -> tuple[StandIn, ...]:
    """Return the sources and sinks that are stubs in all of `results`, except for those that reach no system."""
    real_uris = {uri for result in results for uri in result.endpoints if uri not in result.stand_in_roles}
    roles = {item for result in results for item in result.stand_in_roles.items()}
    return tuple(
        StandIn(uri, scheme, role, _describe_unproven(scheme, role))
        for uri, role in sorted(roles)
        if role != "other" and uri not in real_uris and uri not in _STANDARD_STREAM_URIS
        if (scheme := uri.partition(":")[0]) not in {*SCHEDULER_SCHEMES, "mock"}
    )


def _describe_unproven(scheme: str, role: str) -> str:
    if scheme in DATABASE_SCHEMES:
        return "credentials, statements, column types and rollbacks"
    if role == "source":
        return "credentials, deserialisation, acknowledgement and redelivery"
    if scheme in FILE_PRODUCER_SCHEMES:
        return "credentials, paths and encodings"
    return "credentials, keys and serialisation"
