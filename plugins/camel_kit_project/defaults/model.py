"""The inputs and the results of choosing a flow's defaults."""

from functools import cached_property
from typing import Literal, NamedTuple
lazy from collections.abc import Mapping

from attrs import frozen

from camel_kit_project.defaults.shared_properties import is_shared_default
from camel_kit_routes.placeholders import apply_environment_defaults, resolve_placeholders
from camel_kit_routes.uris import parse_uri, unwrap_raw_value
from camel_kit_routes.values import normalize_option_name
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_design.model import Design, Flow
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.uris import EndpointUri


class DefaultOption(NamedTuple):
    """An option of an endpoint or a step. `reason` is a clause for the report."""

    name: str
    value: str
    reason: str
    only_for: Literal["static", "dynamic"] | None = None  # `to` or `toD`, where only one of them takes the option
    beans: tuple[Mapping[str, object], ...] = ()  # the definitions of the beans that `value` needs


class AppliedDefault(NamedTuple):
    """A default that is in effect. `flow` is empty for a generated property."""

    flow: str
    endpoint: str  # `from`, a name in `to`, a step's name, or the properties file
    option: str
    value: str
    reason: str


class KafkaPosition(NamedTuple):
    """The options that decide where a Kafka consumer starts to read."""

    topics: frozenset[str]
    group: str  # empty if the consumer takes a random group at each start
    offset_reset: str


@frozen
class FlowScope:
    """What a flow's defaults depend on."""

    design: Design
    flow: Flow
    catalog: Catalog
    properties: Mapping[str, str]  # the design's and the user's
    usage: RouteFile  # of the flow's route file
    # The group and offset reset that a run has chosen. None outside a run, where the route's own are accepted.
    position: KafkaPosition | None = None
    # The user's own build may configure a component in Java, which `properties` does not show.
    has_user_build: bool = False

    def parse_uri(self, text: str, parameters: Mapping[str, str] | None = None) -> EndpointUri:
        """Return the URI `text` resolved. A leading `{{env:NAME:default}}` counts as its default."""
        resolved = apply_environment_defaults(resolve_placeholders(text, self.properties), leading_only=True)
        options = {name: resolve_placeholders(value, self.properties) for name, value in (parameters or {}).items()}
        return parse_uri(resolved, options, self.catalog)

    @cached_property
    def source(self) -> EndpointUri:
        """The flow's `from`, as the design states it."""
        return self.parse_uri(self.flow.source)

    @cached_property
    def assigned_headers(self) -> frozenset[str]:
        """The lower-case names of the headers that the flow's route sets."""
        elements = (element for element in self.usage.elements if element.name in {"setHeader", "headers"})
        return frozenset(element.get_text("name").lower() for element in elements)

    def get_option(self, uri: EndpointUri, name: str) -> str | None:
        """Return the option `name` from `uri` or from its component's properties, or None if neither sets it."""
        key = normalize_option_name(name)
        for given, value in uri.options.items():
            if normalize_option_name(given) == key:
                return unwrap_raw_value(value)
        # On Spring Boot the properties of `http` configure `https` too.
        scheme = "http" if (uri.scheme, self.catalog.target.runtime) == ("https", "spring-boot") else uri.scheme
        prefix = normalize_option_name(f"camel.component.{scheme}.")
        options = self._component_options
        return options.get(f"{prefix}{key}", options.get(f"{prefix}configuration.{key}"))

    def has_option(self, uri: EndpointUri, *names: str) -> bool:
        """Return whether `uri` or its component's properties set any of `names`."""
        return any(self.get_option(uri, name) is not None for name in names)

    def has_value(self, uri: EndpointUri, name: str, value: str) -> bool:
        """Return whether the option `name` is set to `value`, in any letter case."""
        return (self.get_option(uri, name) or "").lower() == value.lower()

    def is_supported(self, uri: EndpointUri, name: str) -> bool:
        """Return whether this Camel version has the endpoint option `name`."""
        return name in (self.catalog.get_component(uri.scheme) or {}).get("properties", ())

    @cached_property
    def _component_options(self) -> dict[str, str]:
        return {
            normalize_option_name(key): resolve_placeholders(value, self.properties)
            for key, value in self.properties.items()
            if key.startswith("camel.component.")
            and (key in self.design.properties or not is_shared_default(key, value))
        }
