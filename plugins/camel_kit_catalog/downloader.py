"""Filling the cache through Maven. Concurrent processes download each index only once."""

from contextlib import contextmanager
lazy from collections.abc import Iterator
lazy from pathlib import Path

from filelock import FileLock

from camel_kit_catalog.index_builder import build_bom_index, build_camel_index
from camel_kit_catalog.index_cache import get_bom_index_path, get_camel_index_path, open_cached_index
from camel_kit_catalog.index_file import IndexFile
from camel_kit_catalog.versions import CAMEL_GROUP, get_default_target, get_tested_releases, parse_release
from camel_kit_core.api import ErrorCode, Refusal, write_atomically
from camel_kit_maven.artifacts import download_artifacts
lazy from camel_kit_core.api import Context


def fetch_camel_index(version: str, context: Context) -> IndexFile:
    """Download and index the catalog of Camel `version`, with the Maven settings of `context`."""
    path = get_camel_index_path(version)
    with _lock_cache_entry(path, f"the catalog of Camel {version}"):
        if index := open_cached_index(path):
            return index
        context.progress(f"Fetching the catalog of Camel {version} through Maven (once)...")
        # The parsers need the grammar of Camel 4. Camel 3 has another form of it, or none.
        dsl_version = version if parse_release(version) >= (4,) else get_default_target().camel_version
        requested = [f"{CAMEL_GROUP}:camel-catalog:{version}", f"{CAMEL_GROUP}:camel-yaml-dsl:{dsl_version}"]
        jars = download_artifacts(requested, context)
        if missing := [coordinates for coordinates in requested if coordinates not in jars]:
            tested_versions = " and ".join(get_tested_releases("main"))
            cause = f"your Maven repositories have no {missing[0]}"
            raise Refusal(ErrorCode.CATALOG_UNAVAILABLE, f"{cause}; check the version ({tested_versions} are tested)")
        write_atomically(path, build_camel_index(*(jars[coordinates] for coordinates in requested)))
        return IndexFile(path)


def fetch_bom_index(coordinates: str, context: Context) -> IndexFile:
    """Download and index the BOM `coordinates`. A missing BOM gets an empty index, so Maven is asked only once."""
    path = get_bom_index_path(coordinates)
    with _lock_cache_entry(path, coordinates):
        if index := open_cached_index(path):
            return index
        context.progress(f"Fetching {coordinates} through Maven (once)...")
        pom = next(iter(download_artifacts([f"{coordinates}:pom"], context).values()), None)
        write_atomically(path, build_bom_index(pom, coordinates))
        return IndexFile(path)


@contextmanager
def _lock_cache_entry(path: Path, subject: str) -> Iterator[None]:
    """Hold the lock for writing the index `path`, and report any failure as a refusal that names `subject`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The system releases this lock when its holder is killed.
        with FileLock(path.with_suffix(".lock")):
            for temporary_file in path.parent.glob(f".{path.name}.*"):
                temporary_file.unlink()
            yield
    except Refusal as refusal:
        raise Refusal(ErrorCode.CATALOG_UNAVAILABLE, f"cannot get {subject}: {refusal.message}") from None
    except OSError as error:
        raise Refusal(
            ErrorCode.CATALOG_UNAVAILABLE, f"cannot keep {subject} in {path.parent}: {error.strerror}"
        ) from None
