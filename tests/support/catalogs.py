"""Download the catalog of each tested Camel release into the cache, so that tests can run without Maven."""

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import CamelTarget, get_tested_releases
from camel_kit_core.api import create_context
from tests.support import REPOSITORY


def main():
    context = create_context(REPOSITORY)
    for runtime in ("main", "spring-boot", "quarkus"):
        for version in get_tested_releases(runtime):
            open_catalog(CamelTarget(runtime, version), context)


if __name__ == "__main__":
    main()
