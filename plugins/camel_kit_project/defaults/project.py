"""Applies the defaults of a design's flows within one project."""

from functools import cached_property
from pathlib import Path
lazy from collections.abc import Collection, Mapping

from attrs import evolve

from camel_kit_project.configuration.properties import is_option, read_project_properties, read_user_properties
from camel_kit_project.defaults.components import kafka
from camel_kit_project.defaults.headers.removal import remove_inbound_overrides
from camel_kit_project.defaults.model import FlowScope
from camel_kit_project.defaults.route_patcher import apply_defaults
from camel_kit_project.defaults.shared_properties import find_allowed_keys
from camel_kit_project.target import has_user_build
from camel_kit_routes.loader import parse_route_file, parse_route_text
from camel_kit_routes.model import RouteFile
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_project.defaults.model import KafkaPosition


def format_replay_key(flow_id: str) -> str:
    """Return the key of the confirmation that lets the flow `flow_id` replay its topic."""
    return f"replay:{flow_id}"


class ProjectDefaults:
    """The defaults of `design` in the user's tree `base`.

    `declined` holds the keys of the confirmations that the user declined; `added` holds the properties of workers.
    """

    def __init__(
        self,
        base: Path,
        design: Design,
        catalog: Catalog,
        *,
        declined: Collection[str] = (),
        added: Mapping[str, str] | None = None,
    ) -> None:
        self.design = design
        self._base = base
        self._catalog = catalog
        self._declined = declined
        # A worker's property may fill a placeholder, but does not replace a default.
        placeholders = {key: value for key, value in (added or {}).items() if not is_option(key)}
        self._properties = {**placeholders, **design.properties, **read_user_properties(base)}

    @cached_property
    def shared_keys(self) -> frozenset[str]:
        """The keys of the shared defaults that the project may have."""
        return find_allowed_keys(self._base, self.design)

    def patch_route(self, flow: Flow, text: str) -> str:
        """Return the route file `text` with the defaults of `flow` that it lacks. An in-place flow has none."""
        if flow.is_in_place:
            return text
        scope = self.create_scope(flow, text)
        patched = apply_defaults(scope, self.shared_keys)
        return remove_inbound_overrides(scope if patched == text else self.create_scope(flow, patched))

    def create_scope(self, flow: Flow, text: str = "") -> FlowScope:
        """Return the scope of `flow`, whose route file is `text`."""
        path = Path(flow.route_file)
        usage = parse_route_text(text, self._catalog, path) if text else RouteFile(path)
        scope = FlowScope(self.design, flow, self._catalog, self._properties, usage)
        if scope.source.scheme != "kafka":
            return scope
        position = kafka.choose_position(scope, self.get_published_position(flow))
        if format_replay_key(flow.id) in self._declined and not scope.has_option(scope.source, "autoOffsetReset"):
            position = position._replace(offset_reset="latest")
        return evolve(scope, position=position, has_user_build=has_user_build(self._base))

    def get_published_position(self, flow: Flow) -> KafkaPosition | None:
        """Return the position of the Kafka consumer in the flow's existing route file, if there is one."""
        path = self._base / flow.route_file
        if not path.is_file():
            return None
        usage = parse_route_file(path, self._catalog)
        return kafka.get_route_position(FlowScope(self.design, flow, self._catalog, self._published_properties, usage))

    @cached_property
    def _published_properties(self) -> dict[str, str]:
        """The project's properties. A placeholder that it lacks has the design's value."""
        placeholders = {key: value for key, value in self._properties.items() if not is_option(key)}
        return placeholders | read_project_properties(self._base)
