"""The effective options of an endpoint: those of its URI, else those of its component."""

import re
from functools import lru_cache
lazy from collections.abc import Collection, Iterator

from camel_kit_routes.nodes import LocatedText, RouteNode
from camel_kit_routes.placeholders import resolve_placeholders
from camel_kit_routes.uris import unwrap_raw_value
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteEndpoint, RouteFile
lazy from camel_kit_routes.uris import EndpointRole, EndpointUri

UNKNOWN_VALUE = "{{unknown}}"
_JMS_FACTORY_METHODS = ("jmsComponentTransacted", "jmsComponentClientAcknowledge")
_PUNCTUATION = str.maketrans("", "", "-_.[]\"'")
# Spring Boot configures all the schemes of a component under one name.
_SPRING_BOOT_NAMES = {"https": "http", "smtp": "mail", "smtps": "mail"}
# The safe options that a `camel.component.*.configuration` bean may set.
_CONFIGURATION_BEAN_OPTIONS = frozenset(
    {"groupid", "autooffsetreset", "breakonfirsterror", "valueserializer", "transacted", "requesttimeout"}
    | {"useheaderrecipients", "useheadersubject", "useheaderfrom", "useheaderreplyto"}
)


class EndpointOptions:
    """The options of `endpoint`, from its URI, its `parameters`, `camel.component.*` or a component bean."""

    def __init__(self, endpoint: RouteEndpoint, uri: EndpointUri, route_file: RouteFile, project: Project) -> None:
        self.endpoint = endpoint
        self.uri = uri
        self.dsl = route_file.dsl
        self._project = project
        self._component_bean = route_file.beans.get(uri.scheme)
        self._endpoint_values = {_normalize_key(name): unwrap_raw_value(value) for name, value in uri.options.items()}

    def get_value(self, name: str) -> str:
        """Return the value of option `name`: "" if it is unset, text with `{` if only the runtime knows it."""
        key = _normalize_key(name)
        value = self._endpoint_values.get(key, "")
        if value.startswith("{{?") and value[3:-2] not in self._project.property_keys:
            value = ""  # Camel drops an option whose optional placeholder is undefined
        return value or self._get_component_value(key)

    def is_set(self, *names: str) -> bool:
        """Return whether any of the options `names` has a value."""
        return any(map(self.get_value, names))

    def may_equal(self, name: str, *values: str) -> bool:
        """Return whether option `name` has one of `values`, or a value that is not known."""
        value = self.get_value(name)
        return "{" in value or _normalize_key(value) in map(_normalize_key, values)

    def get_line(self, name: str) -> int:
        """Return the line of option `name` under `parameters`, else the line of the URI."""
        return self.endpoint.get_option_line(name)

    def _get_component_value(self, key: str) -> str:
        """Return the normalized option `key` from `camel.component.*` or from the component's bean."""
        project, scheme = self._project, self.uri.scheme
        properties = _index_component_properties(project)
        names = (scheme, _SPRING_BOOT_NAMES.get(scheme, scheme)) if project.runtime == "spring-boot" else (scheme,)
        for prefix in map(_normalize_key, names):
            if value := properties.get(prefix + key) or properties.get(f"{prefix}configuration{key}"):
                return value
            if f"{prefix}configuration" in properties:
                return UNKNOWN_VALUE if key in _CONFIGURATION_BEAN_OPTIONS else ""
        if self._component_bean:
            for name, scalar in get_bean_properties(self._component_bean).items():
                if _normalize_key(name).removeprefix("configuration") == key:
                    return resolve_placeholders(scalar.text, project.values)
        is_hidden = any("{" in name for name in self.uri.options)  # as in `?{{options}}`
        return UNKNOWN_VALUE if is_hidden or _may_be_set_by_code(key, project) else ""


def _may_be_set_by_code(key: str, project: Project) -> bool:
    """Return whether the code of `project` may set the normalized option `key` on a component."""
    if key == "transacted" and any(map(project.mentions, _JMS_FACTORY_METHODS)):
        return True
    # A Spring or Blueprint bean, and Camel's component DSL, name the option without `set`.
    is_in_builder = project.mentions("ComponentsBuilderFactory") and project.mentions(key)
    return project.mentions(f"set{key}") or is_in_builder or key in _list_bean_property_names(project)


@lru_cache(maxsize=4)
def _list_bean_property_names(project: Project) -> set[str]:
    """Return the name of each `<property>` in the XML files of `project`, in lower case."""
    return set(re.findall(r'<property\s+name="(\w+)"', project.source_text))


def select_endpoints(
    route_file: RouteFile, project: Project, schemes: Collection[str], role: EndpointRole | None = None
) -> Iterator[EndpointOptions]:
    """Yield the options of each endpoint in `route_file` that has one of `schemes` and, if it is given, `role`."""
    for endpoint, uri in route_file.resolve_endpoints(project.values, project.catalog):
        if uri.scheme in schemes and role in {None, endpoint.role}:
            yield EndpointOptions(endpoint, uri, route_file, project)


def index_uris(route_file: RouteFile, project: Project) -> dict[RouteNode, list[EndpointUri]]:
    """Return the resolved URIs of each element in `route_file` that has an endpoint."""
    uris: dict[RouteNode, list[EndpointUri]] = {}
    for endpoint, uri in route_file.resolve_endpoints(project.values, project.catalog):
        uris.setdefault(endpoint.element, []).append(uri)
    return uris


def get_attribute(node: RouteNode, name: str, project: Project) -> str:
    """Return attribute `name` of `node`, with the known placeholders resolved; `UNKNOWN_VALUE` if code computes it."""
    if is_computed(node, name):
        return UNKNOWN_VALUE
    return resolve_placeholders(node.get_text(name), project.values).strip()


def is_computed(node: RouteNode, name: str) -> bool:
    """Return whether `node` has the attribute `name`, with a value that opaque code supplies."""
    has_value = name in node.attributes or name in node.lists or name in node.maps
    return node.has_key(name) and not has_value and not node.find_child(name)


def may_be_true(node: RouteNode, name: str, project: Project) -> bool:
    """Return whether attribute `name` of `node` is true, or has a value that is not known."""
    value = get_attribute(node, name, project)
    return value.lower() == "true" or "{" in value


def get_bean_properties(bean: RouteNode) -> dict[str, LocatedText]:
    """Return the `properties` of the definition `bean`, with nested maps as dotted names."""
    flattened: dict[str, LocatedText] = {}
    pending = [("", bean.get_map("properties"))]
    while pending:
        prefix, properties = pending.pop()
        for name, text in properties.attributes.items():
            flattened[prefix + name] = LocatedText(text, properties.get_line(name))
        pending += [(f"{prefix}{name}.", nested_map) for name, nested_map in properties.maps.items()]
    return flattened


@lru_cache(maxsize=4)
def _index_component_properties(project: Project) -> dict[str, str]:
    """Return the production value of each `camel.component.*` property, by its normalized scheme and option."""
    entries = sorted(
        (entry for entry in project.shared_configuration if entry.is_for_production), key=lambda entry: entry.in_profile
    )
    return {
        key.removeprefix("camelcomponent"): resolve_placeholders(entry.value, project.values)
        for entry in entries
        if (key := _normalize_key(entry.key)).startswith("camelcomponent")
    }


@lru_cache(maxsize=1024)
def _normalize_key(name: str) -> str:
    return name.translate(_PUNCTUATION).strip().lower()
