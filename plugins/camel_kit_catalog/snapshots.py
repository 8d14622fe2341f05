"""Choosing the catalog for a project that builds on a snapshot of Camel, or on a release before Camel 4."""

import re
import time
from contextlib import suppress

from camel_kit_catalog.catalog import Catalog, open_catalog
from camel_kit_catalog.index_cache import get_camel_index_path
from camel_kit_catalog.versions import CAMEL_GROUP, CamelTarget, get_default_target, get_tested_releases, parse_release
from camel_kit_core.api import Refusal, log_debug, write_atomically
lazy from camel_kit_core.api import Context
lazy from camel_kit_maven.artifacts import download_artifacts

_SUFFIX = "-SNAPSHOT"
_RETRY_SECONDS = 24 * 60 * 60


def open_legacy_catalog(target: CamelTarget, context: Context) -> Catalog | None:
    """Return the catalog of `target`, a release before Camel 4, or None. After a failure Maven waits for a day."""
    # A vendor's build, such as 3.14.2.redhat-00054, has the components of the release that it is named after.
    version = re.sub(r"(?<=\d)[.-][A-Za-z].*", "", target.camel_version)
    record_path = get_camel_index_path(version).with_name("unavailable.txt")
    if parse_release(version) < (3,):
        return None
    if record_path.is_file() and time.time() - record_path.stat().st_mtime < _RETRY_SECONDS:
        return None
    try:
        return open_catalog(CamelTarget(target.runtime, version), context)
    except Refusal as refusal:
        log_debug(__name__, "Camel %s has no catalog: %s", version, refusal.message)
        with suppress(OSError):
            write_atomically(record_path, refusal.message)
        return None


def replace_snapshot(target: CamelTarget, context: Context) -> CamelTarget:
    """Return `target`, or the nearest release if it is a snapshot whose catalog Maven cannot get. Prints a notice."""
    if target.bom.endswith(_SUFFIX) and not target.camel_version:
        snapshot, version = target.bom, get_default_target(target.runtime).camel_version
    elif target.camel_version.endswith(_SUFFIX):
        snapshot, version = f"Camel {target.camel_version}", _find_available_version(target, context)
    else:
        return target
    if version == target.camel_version:
        return target
    context.progress(f"notice: {snapshot} has no catalog; checking against the nearest release, Camel {version}")
    return CamelTarget(target.runtime, version)


def _find_available_version(target: CamelTarget, context: Context) -> str:
    """Return the snapshot itself, else its release, else the nearest tested release. Maven is asked only once."""
    snapshot = target.camel_version
    record_path = get_camel_index_path(snapshot).with_name(f"nearest-{target.runtime}.txt")
    if get_camel_index_path(snapshot).is_file():
        return snapshot
    if record_path.is_file():
        return record_path.read_text(encoding="utf-8")

    version = min(
        get_tested_releases(target.runtime), key=lambda release: abs(_to_ordinal(release) - _to_ordinal(snapshot))
    )
    candidates = {
        f"{CAMEL_GROUP}:camel-catalog:{name}:pom": name for name in (snapshot, snapshot.removesuffix(_SUFFIX))
    }
    # Offline or with a read-only cache, the tested release serves, and Maven is asked again next time.
    with suppress(Refusal, OSError):
        available = download_artifacts(list(candidates), context)
        version = next((name for coordinates, name in candidates.items() if coordinates in available), version)
        write_atomically(record_path, version)
    return version


def _to_ordinal(version: str) -> int:
    major, minor, patch = map(int, [*re.findall(r"\d+", version), "0", "0"][:3])
    return (major * 1000 + minor) * 1000 + patch
