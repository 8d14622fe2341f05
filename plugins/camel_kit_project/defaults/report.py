"""Lists the defaults that a flow's route has, for the report."""

lazy from collections.abc import Iterator

from camel_kit_design.steps import iterate_keys
from camel_kit_project.defaults.components import kafka
from camel_kit_project.defaults.endpoints import get_default_options
from camel_kit_project.defaults.headers.removal import REMOVAL_REASON, is_override_removal
from camel_kit_project.defaults.model import AppliedDefault
from camel_kit_project.defaults.secrets import RAW_REASON, extract_password, should_wrap_option
from camel_kit_project.defaults.steps import get_repository_replacement, list_step_options
from camel_kit_routes.uris import parse_uri
lazy from camel_kit_project.defaults.model import FlowScope
lazy from camel_kit_routes.uris import EndpointRole


def list_flow_defaults(scope: FlowScope) -> list[AppliedDefault]:
    """Return the defaults that the route in `scope.usage` has and that the design does not state."""
    applied = list(_list_endpoint_defaults("from", scope.flow.source, "consumer", scope))
    if kafka.has_commit_step(scope):
        applied.append(AppliedDefault(scope.flow.id, "onCompletion", "onCompleteOnly", "true", kafka.COMMIT_REASON))
    for name, text in scope.flow.sinks.items():
        applied += _list_endpoint_defaults(name, text, "producer", scope)
    applied += [
        AppliedDefault(scope.flow.id, "removeHeaders", "pattern", step.get_text("pattern"), REMOVAL_REASON)
        for step in scope.usage.elements
        if is_override_removal(step, scope) and step.get_text("pattern") not in str(scope.flow.steps)
    ]
    return list(dict.fromkeys([*applied, *_list_step_defaults(scope)]))


def _list_endpoint_defaults(name: str, text: str, role: EndpointRole, scope: FlowScope) -> Iterator[AppliedDefault]:
    """Yield the defaults that the route has on the design's endpoint `name`, whose URI is `text`."""
    designed = scope.parse_uri(text)
    endpoints = [
        endpoint
        for endpoint in scope.usage.endpoints
        if endpoint.role == role and scope.parse_uri(endpoint.uri_text).scheme == designed.scheme
    ]
    written = {option for endpoint in endpoints for option in endpoint.options.items()}
    for option in get_default_options(designed, role, scope):
        if (option.name, option.value) in written:
            yield AppliedDefault(scope.flow.id, name, option.name, option.value, option.reason)
    stated = parse_uri(text, {}, scope.catalog).options
    wrapped = {
        key: f"RAW({value})"
        for key, value in stated.items()
        if should_wrap_option(key, value, designed.scheme, scope.properties, scope.catalog)
    }
    for key, value in (wrapped | extract_password(text, designed.scheme, scope.catalog)[1]).items():
        if (key, value) in written:
            yield AppliedDefault(scope.flow.id, name, key, value, RAW_REASON)


def _list_step_defaults(scope: FlowScope) -> Iterator[AppliedDefault]:
    stated = set(iterate_keys(scope.flow.steps))
    for element in scope.usage.elements:
        replacement = get_repository_replacement(element, scope)
        for option in (*list_step_options(element, scope), *([replacement] if replacement else [])):
            if element.get_text(option.name) == option.value and (option.name not in stated or option.beans):
                yield AppliedDefault(scope.flow.id, element.name, option.name, option.value, option.reason)
