"""Choosing a catalog to parse with. The graph checks no option, so any recent Camel serves."""

from camel_kit_catalog.catalog import Catalog, open_catalog
from camel_kit_catalog.index_cache import create_isolated_context, get_camel_index_path
from camel_kit_catalog.versions import CamelTarget, get_default_target, parse_release
lazy from camel_kit_core.api import Context


def open_cached_catalog(camel_version: str, context: Context) -> Catalog:
    """Return a cached catalog with which to parse routes for `camel_version`, which may be "".

    It has the content of the default Camel or of a newer `camel_version`, else of the newest cached one. Maven runs
    only if the cache has no catalog at all.
    """
    default_version = get_default_target().camel_version
    cache_directory = get_camel_index_path(default_version).parent.parent
    cached_versions = [path.parent.name for path in cache_directory.glob("[0-9]*/camel.index")]
    is_newer = parse_release(camel_version) > parse_release(default_version)
    preferred_versions = {default_version, camel_version if is_newer else default_version}
    version = max(
        preferred_versions.intersection(cached_versions) or cached_versions, key=parse_release, default=default_version
    )
    catalog = open_catalog(CamelTarget("main", version), create_isolated_context(context))
    if parse_release(camel_version):  # the release decides how the Java DSL nests its blocks
        catalog.target = CamelTarget("main", camel_version)
    return catalog
