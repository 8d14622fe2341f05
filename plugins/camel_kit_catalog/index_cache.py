"""The cache directory, with one index for each Camel version and each runtime BOM. Files are written atomically."""

import re
lazy from pathlib import Path

from camel_kit_catalog.index_file import CorruptIndexError, IndexFile
from camel_kit_core.api import ErrorCode, Refusal, Settings, log_debug
from camel_kit_maven.cache import get_cache_directory
lazy from camel_kit_core.api import Context

# Increment it whenever `index_builder` changes its output.
_LAYOUT_VERSION = 1


def get_camel_index_path(version: str) -> Path:
    """Return the path of the index of Camel `version`. Raises `Refusal` if `version` is malformed."""
    if not re.fullmatch(r"[0-9][A-Za-z0-9.+-]{0,60}", version):
        raise Refusal(ErrorCode.CATALOG_UNAVAILABLE, f"{version!r} is not a Camel version; write one such as 4.22.3")
    return get_cache_directory() / f"catalog-{_LAYOUT_VERSION}" / version / "camel.index"


def get_bom_index_path(coordinates: str) -> Path:
    """Return the path of the index of the BOM `coordinates`."""
    return (
        get_cache_directory()
        / f"catalog-{_LAYOUT_VERSION}"
        / "boms"
        / f"{re.sub(r'[^A-Za-z0-9.-]', '_', coordinates)}.index"
    )


def create_isolated_context(context: Context) -> Context:
    """Return a copy of `context` that ignores the project's `mvnw`, `.mvn`, repositories and settings.

    Use it to inspect an untrusted checkout without running its code: Maven then starts in the cache directory.
    """
    user_values = {key: value for key, value in context.settings.values.items() if value.origin != "project"}
    return context._replace(project=get_cache_directory(), settings=Settings(user_values))


def open_cached_index(path: Path) -> IndexFile | None:
    """Return the index at `path`, or None if it is absent or corrupt."""
    try:
        index = IndexFile(path)
    except (FileNotFoundError, NotADirectoryError, CorruptIndexError) as error:
        log_debug(
            __name__, "cache miss: %s is %s", path, "corrupt" if isinstance(error, CorruptIndexError) else "absent"
        )
        return None
    log_debug(__name__, "cache hit: %s", path)
    return index
