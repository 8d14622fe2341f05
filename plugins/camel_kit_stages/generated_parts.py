"""Removes from a route file the parts that code generated and checked, which a reviewer cannot have changed."""

from typing import Any, NamedTuple
lazy from collections.abc import Collection, Iterable

from camel_kit_design.partial_delivery import list_partial_delivery_sinks
from camel_kit_project.defaults.beans import find_generated_beans
from camel_kit_project.defaults.components import kafka
from camel_kit_project.defaults.report import list_flow_defaults
from camel_kit_project.defaults.secrets import RAW_REASON
from camel_kit_project.route_builder import format_route_skeleton
from camel_kit_project.serialization.sources import remove_serialization_options
from camel_kit_stages.compact_source import compact_route, format_compact_yaml
from camel_kit_syntax.yaml_tree import convert_to_data, parse_yaml
from camel_kit_syntax.yaml_writer import dump_yaml
lazy from camel_kit_design.model import Flow
lazy from camel_kit_project.defaults.model import AppliedDefault, FlowScope
lazy from camel_kit_project.defaults.project import ProjectDefaults

HANDLER_GUARANTEE = (
    "`onException` handlers do exactly what `onError` states: a dead letter gets the message as it arrived, "
    "and any other failure propagates to the source"
)
PARTIAL_DELIVERY_GUARANTEE = (
    "if the server accepts some recipients of a mail and rejects the others with 5xx, a handler logs a warning "
    "and the route continues, with no retry and no dead letter"
)
# A flow's text can limit a timeout, and a deserializer decides the type of the body.
_SHOWN_OPTION_WORDS = ("timeout", "deserializer")


class AbridgedRoute(NamedTuple):
    text: str
    guarantees: list[str]  # one clause for each effect of the removed parts


def remove_generated_parts(defaults: ProjectDefaults, flow: Flow, text: str) -> AbridgedRoute:
    """Return the route file `text` of `flow` in compact form, without the parts that equal what code generates."""
    shown_text = remove_serialization_options(text)
    compacted = compact_route(shown_text)
    if compacted == shown_text:
        return AbridgedRoute(text, [])
    items = convert_to_data(parse_yaml(compacted))
    scope, guarantees = defaults.create_scope(flow, text), []
    flow_defaults, handlers = list_flow_defaults(scope), _list_handlers(items)
    if handlers and handlers == _list_generated_handlers(defaults, flow):
        items = [item for item in items if item not in handlers]
        guarantees.append(HANDLER_GUARANTEE)
        if list_partial_delivery_sinks(defaults.design, flow):
            guarantees.append(PARTIAL_DELIVERY_GUARANTEE)
    for route in (item["route"] for item in items if isinstance(item, dict) and isinstance(item.get("route"), dict)):
        route.pop("description", None)
        if route.get("id") == flow.id and isinstance(source := route.get("from"), dict):
            guarantees += _remove_source_defaults(source, scope, flow_defaults)
    bean_names = _collect_generated_bean_names(scope)
    items = [item for item in items if not _defines_only_beans(item, bean_names)]
    guarantees += [default.reason for default in flow_defaults if default.value.lstrip("#") in bean_names]
    return AbridgedRoute(format_compact_yaml(items), list(dict.fromkeys(guarantees)))


def _list_handlers(items: list[Any]) -> list[Any]:
    return [item for item in items if isinstance(item, dict) and "onException" in item]


def _list_generated_handlers(defaults: ProjectDefaults, flow: Flow) -> list[Any]:
    skeleton = defaults.patch_route(flow, format_route_skeleton(defaults.design, flow))
    return _list_handlers(_parse_compact_route(skeleton))


def _collect_generated_bean_names(scope: FlowScope) -> set[str]:
    """Return the names of the generated beans in `scope.usage`, except those that another definition also has."""
    generated_beans = find_generated_beans(scope)
    other_beans = [each for each in scope.usage.elements if each.name == "beans" and each not in generated_beans]
    return {bean.get_text("name") for bean in generated_beans} - {bean.get_text("name") for bean in other_beans}


def _defines_only_beans(item: Any, names: Collection[str]) -> bool:
    beans = item.get("beans") if isinstance(item, dict) else None
    return isinstance(beans, list) and all(isinstance(bean, dict) and bean.get("name") in names for bean in beans)


def _remove_source_defaults(
    source: dict[str, Any], scope: FlowScope, flow_defaults: Iterable[AppliedDefault]
) -> list[str]:
    """Remove the default options and the Kafka commit step from the `from` definition `source`. Return the reasons."""
    reasons_by_option = {
        f"{default.option}={default.value}": default.reason
        for default in flow_defaults
        if default.endpoint == "from" and default.reason != RAW_REASON  # the design states that option
        if not any(word in default.option.lower() for word in _SHOWN_OPTION_WORDS)
    }
    address, _, query = str(source.get("uri")).partition("?")
    options = query.split("&")
    reasons = [reasons_by_option[option] for option in options if option in reasons_by_option]
    if reasons:
        query = "&".join(option for option in options if option not in reasons_by_option)
        source["uri"] = f"{address}?{query}" if query else address
    steps = source.get("steps") if kafka.has_commit_step(scope) else None
    if isinstance(steps, list) and steps[:1] == _parse_compact_route(dump_yaml([kafka.build_commit_step(scope)])):
        del steps[0]
        reasons.append(kafka.COMMIT_REASON)
    return reasons


def _parse_compact_route(text: str) -> Any:
    return convert_to_data(parse_yaml(compact_route(remove_serialization_options(text))))
