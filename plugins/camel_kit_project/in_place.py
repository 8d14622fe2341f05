"""What the changes to in-place route files add to a project. An unchanged file adds nothing."""

import filecmp
from typing import NamedTuple
lazy from collections.abc import Iterable, Iterator, Mapping
lazy from pathlib import Path

from camel_kit_routes.dependencies import find_runtime_artifacts
from camel_kit_routes.loader import parse_route_file
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_routes.model import RouteEndpoint, RouteFile


class RouteFileVersions(NamedTuple):
    """An in-place route file as the user has it, and as a run has changed it."""

    before: RouteFile
    after: RouteFile

    def list_new_endpoints(self, properties: Mapping[str, str], catalog: Catalog) -> list[RouteEndpoint]:
        """Return the endpoints of `after` whose component `before` does not use, and so may not be configured."""
        used_schemes = {uri.scheme for _, uri in self.before.resolve_endpoints(properties, catalog)}
        endpoints = self.after.resolve_endpoints(properties, catalog)
        return [endpoint for endpoint, uri in endpoints if uri.scheme not in used_schemes]

    def find_new_artifacts(self, properties: Mapping[str, str], catalog: Catalog) -> set[str]:
        """Return `group:artifact` of what only `after` requires."""
        before, after = (set(find_runtime_artifacts(version, catalog, properties)) for version in self)
        return after - before


def list_generated_flows(design: Design) -> list[Flow]:
    """Return the flows of `design` whose route files a run writes."""
    return [flow for flow in design.flows.values() if not flow.is_in_place]


def list_in_place_files(flows: Iterable[Flow]) -> list[str]:
    """Return each route file of the in-place `flows` once."""
    return list(dict.fromkeys(flow.route_file for flow in flows if flow.is_in_place))


def is_file_changed(base: Path, root: Path, name: str) -> bool:
    """Return whether the file `name` is in both `base` and `root`, with different content."""
    return bool(filecmp.cmpfiles(base, root, [name], shallow=False)[1])


def parse_changed_files(base: Path, root: Path, design: Design, catalog: Catalog) -> Iterator[RouteFileVersions]:
    """Yield both versions of each in-place route file of `design` that differs between `base` and `root`."""
    for name in list_in_place_files(design.flows.values()):
        if is_file_changed(base, root, name):
            yield RouteFileVersions(parse_route_file(base / name, catalog), parse_route_file(root / name, catalog))
