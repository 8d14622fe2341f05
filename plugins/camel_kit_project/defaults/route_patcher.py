"""Writes a flow's defaults into the text of its route file."""

from collections import defaultdict
lazy from collections import abc

from camel_kit_catalog.schemes import APACHE_HTTP_SCHEMES
from camel_kit_project.defaults.components import kafka
from camel_kit_project.defaults.components.http import NO_RETRIES_OPTION, UNLISTED_TIMEOUTS
from camel_kit_project.defaults.endpoints import get_default_options
from camel_kit_project.defaults.secrets import append_options, extract_password, should_wrap_option, wrap_secrets
from camel_kit_project.defaults.shared_properties import get_http_key
from camel_kit_project.defaults.steps import get_repository_replacement, list_step_options
from camel_kit_routes.nodes import NodeKind
from camel_kit_routes.parsers.yaml.source_tree import get_yaml_mapping, get_yaml_root
from camel_kit_syntax.yaml_editor import YamlEditor
from camel_kit_syntax.yaml_tree import YamlMapping, YamlSequence
lazy from camel_kit_project.defaults.model import DefaultOption, FlowScope
lazy from camel_kit_routes.model import RouteEndpoint
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_routes.uris import EndpointUri

_OPTIMISED_STEPS = frozenset({"toD", "wireTap", "enrich"})


def apply_defaults(scope: FlowScope, shared_keys: abc.Collection[str]) -> str:
    """Return the text of `scope.usage` with the defaults that it lacks. Text that is no list of routes is unchanged.

    `shared_keys` are the generated properties that the project may have; they need no option on an endpoint.
    """
    root = get_yaml_root(scope.usage)
    if not isinstance(root, YamlSequence):
        return scope.usage.text
    return _RoutePatcher(scope, root, shared_keys).patch_route()


class _RoutePatcher:
    def __init__(self, scope: FlowScope, root: YamlSequence, shared_keys: abc.Collection[str]) -> None:
        self._scope = scope
        self._root = root
        self._shared_keys = shared_keys
        self._editor = YamlEditor(scope.usage.text, root)
        self._beans: dict[object, abc.Mapping[str, object]] = {}

    def patch_route(self) -> str:
        """Return the route file's text with the missing options, beans and commit step."""
        route_file = self._scope.usage
        endpoints: dict[RouteNode, list[RouteEndpoint]] = defaultdict(list)
        for endpoint in route_file.endpoints:
            endpoints[endpoint.element].append(endpoint)
        expressions = {expression.owner: expression for expression in route_file.expressions}
        for element in route_file.elements:
            entries = self._get_step_entries(element)
            if element in expressions and element in endpoints:
                expression = expressions[element]
                if (text := self._patch_uri_list(expression.text, endpoints[element])) != expression.text:
                    expression_node = get_yaml_mapping(expression.element)
                    self._editor.set_entries(expression_node, {"expression": text})
            elif element in endpoints:
                entries |= self._patch_endpoint(endpoints[element][0])
            if any(map(self._is_altered_by_optimisation, endpoints.get(element, ()))):
                entries["allowOptimisedComponents"] = False
            self._editor.set_entries(get_yaml_mapping(element), entries)
        self._add_commit_step()
        if beans := [bean for name, bean in self._beans.items() if name not in route_file.beans]:
            self._editor.insert_item(self._root, {"beans": beans})
        return self._editor.apply_edits()

    def _get_step_entries(self, element: RouteNode) -> dict[str, object]:
        options = [option for option in list_step_options(element, self._scope) if not element.has_key(option.name)]
        if replacement := get_repository_replacement(element, self._scope):
            options.append(replacement)
        values = self._collect_values(options)
        return {
            name: {"true": True, "false": False}.get(value, value)
            for name, value in values.items()
            if (element.lines or element.kind is NodeKind.DATA_FORMAT) and value != element.get_text(name)
        }

    def _patch_endpoint(self, endpoint: RouteEndpoint) -> dict[str, object]:
        """Edit the endpoint's `parameters`, and return the entries to set on the endpoint itself."""
        scope = self._scope
        parameters = get_yaml_mapping(endpoint.element).entries.get("parameters")
        if isinstance(parameters, YamlMapping) and parameters.entries:
            scheme = scope.parse_uri(endpoint.uri_text).scheme
            text, password = extract_password(endpoint.uri_text.strip(), scheme, scope.catalog)
            wrapped = {
                name: f"RAW({value})"
                for name, value in endpoint.parameters.items()
                if should_wrap_option(name, value, scheme, scope.properties, scope.catalog)
            }
            self._editor.set_entries(parameters, password | wrapped | self._get_options(endpoint))
        else:
            text = self._patch_uri(endpoint)
        key = "deadLetterUri" if endpoint.step == "deadLetterChannel" else "uri"
        return {key: text} if text != endpoint.uri_text.strip() else {}

    def _patch_uri_list(self, text: str, endpoints: list[RouteEndpoint]) -> str:
        """Return the expression `text`, which lists the URIs of `endpoints`, with each one patched."""
        pieces = []
        for endpoint in endpoints:
            if written := endpoint.uri_text.strip():
                before, _, text = text.partition(written)
                pieces += [before, self._patch_uri(endpoint)]
        return "".join([*pieces, text])

    def _patch_uri(self, endpoint: RouteEndpoint) -> str:
        scope, written = self._scope, endpoint.uri_text.strip()
        scheme = scope.parse_uri(written).scheme
        text, password = extract_password(written, scheme, scope.catalog)
        text = wrap_secrets(text, scheme, scope.properties, scope.catalog)
        return append_options(text, password | self._get_options(endpoint), scope.properties)

    def _get_options(self, endpoint: RouteEndpoint) -> dict[str, str]:
        scope = self._scope
        uri = scope.parse_uri(endpoint.uri_text, endpoint.parameters)
        if endpoint.role == "producer":
            options = get_default_options(uri, "producer", scope)
        elif endpoint.step == "from" and uri.scheme == scope.source.scheme:
            options = get_default_options(scope.source, "consumer", scope)
        else:
            return {}
        return self._collect_values(option for option in options if self._is_missing(option, endpoint, uri))

    def _is_missing(self, option: DefaultOption, endpoint: RouteEndpoint, uri: EndpointUri) -> bool:
        shared_key = get_http_key(uri.scheme, "automatic-retries-disabled")
        if option.name == NO_RETRIES_OPTION and shared_key in self._shared_keys:
            return False
        if option.only_for not in {None, "dynamic" if endpoint.dynamic else "static"}:
            return False
        if option.beans and self._scope.get_option(uri, option.name) == option.value:
            self._collect_values([option])  # a worker kept the option; it may have dropped the bean
        return not self._scope.has_option(uri, option.name)

    def _collect_values(self, options: abc.Iterable[DefaultOption]) -> dict[str, str]:
        """Return the values of `options` by name, and note the beans that they refer to."""
        values = {}
        for option in options:
            values[option.name] = option.value
            self._beans |= {bean["name"]: bean for bean in option.beans}
        return values

    def _is_altered_by_optimisation(self, endpoint: RouteEndpoint) -> bool:
        """Return whether Camel would decode a secret of this dynamic endpoint, or send its timeout as a parameter."""
        if endpoint.step not in _OPTIMISED_STEPS or endpoint.element.has_key("allowOptimisedComponents"):
            return False
        uri = self._scope.parse_uri(endpoint.uri_text, endpoint.parameters)
        known = (self._scope.catalog.get_component(uri.scheme) or {}).get("properties", {})
        # Camel optimises `enrich` even with a constant URI, which gets the timeouts of a static endpoint.
        has_timeout = uri.scheme in APACHE_HTTP_SCHEMES and (
            not uri.options.keys().isdisjoint(UNLISTED_TIMEOUTS) if endpoint.dynamic else endpoint.step == "enrich"
        )
        return has_timeout or any(known.get(name, {}).get("secret") for name in uri.options)

    def _add_commit_step(self) -> None:
        scope = self._scope
        if not kafka.needs_manual_commit(scope.source, scope) or kafka.has_commit_step(scope):
            return
        for route in scope.usage.routes:
            if route.source and scope.parse_uri(route.source.uri_text).scheme == "kafka":
                # `steps` may also stand beside `from`.
                owners = (route.element, *route.element.iter_ancestors())
                entries = (get_yaml_mapping(owner).entries for owner in owners)
                steps = next((values["steps"] for values in entries if "steps" in values), None)
                if isinstance(steps, YamlSequence):
                    self._editor.insert_item(steps, kafka.build_commit_step(scope))
