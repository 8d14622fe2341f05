"""Which flows call which, also among those that are not migrated."""

import re
lazy from collections.abc import Iterable, Iterator, Mapping, Sequence

from camel_kit_mule.connectors.apikit import list_operations
from camel_kit_mule.connectors.registry import ROUTERS
from camel_kit_mule.dataweave.scripts import list_scripts
from camel_kit_mule.source.model import resolve_placeholders
lazy from camel_kit_mule.plan import MigrationPlan
lazy from camel_kit_mule.source.model import Application, Element

type CallGraph = Mapping[str, Sequence[str]]  # the names of the flows that a flow calls, by its name

_LOOKUP_CALL = re.compile(r"""\blookup\(\s*(["'])(.+?)\1""")
_STRING_LITERAL = re.compile(r"""(["'])(.*?)\1""")
_QUEUE_PUBLISHERS = frozenset({"vm:publish", "vm:publish-consume"})


def build_call_graph(plan: MigrationPlan) -> CallGraph:
    """Return the callees of each flow: by `flow-ref`, `lookup`, an APIkit router, a VM queue or an error handler."""
    resolver = _CallResolver(plan.application)
    graph = {name: dict.fromkeys(resolver.list_callees(flow)) for name, flow in plan.application.flows.items()}
    for flow in plan.flows.values():
        names = (plan.flows[flow_id].name for flow_id in flow.called_ids)
        graph[flow.name] |= dict.fromkeys(name for name in names if name != flow.name)
    return {name: tuple(callees) for name, callees in graph.items()}


def sort_callees_first(graph: CallGraph, start_names: Iterable[str]) -> list[str]:
    """Return `start_names` and the flows that they reach, each after its callees unless they form a cycle."""
    visited: set[str] = set()
    order = []
    stack = [("", iter(start_names))]
    while stack:
        name, callees = stack[-1]
        if (callee := next((callee for callee in callees if callee not in visited), None)) is not None:
            visited.add(callee)
            stack.append((callee, iter(graph[callee])))
        else:
            stack.pop()
            order.append(name)
    return order[:-1]


class _CallResolver:
    def __init__(self, application: Application) -> None:
        self._application = application
        self._queue_listeners: dict[str, list[str]] = {}
        for name, flow in application.flows.items():
            if listener := flow.find("vm:listener"):
                self._queue_listeners.setdefault(self._resolve(listener, "queueName"), []).append(name)
        self._default_handler = application.find_default_error_handler()

    def list_callees(self, flow: Element) -> list[str]:
        roots = [flow]
        if flow.name == "flow" and not flow.find("error-handler"):
            roots += filter(None, [self._default_handler])
        names: list[str] = []
        for root in roots:  # the loop appends the global error handlers that it finds
            for element in root.walk():
                names += self._iterate_targets(element)
                handler = self._application.global_elements.get(element.attributes.get("ref", ""))
                if handler and handler not in roots:
                    roots.append(handler)
            scripts = list_scripts(self._application, root)
            names += (match[2] for script in scripts for match in _LOOKUP_CALL.finditer(script.text))
        return [name for name in names if name in self._application.flows]

    def _iterate_targets(self, element: Element) -> Iterator[str]:
        if element.name == "flow-ref":
            name = self._resolve(element, "name")
            yield from [match[2] for match in _STRING_LITERAL.finditer(name)] if name.startswith("#[") else [name]
        elif element.name in ROUTERS:
            names = {name: name for name in self._application.flows}
            yield from (operation.flow_id for operation in list_operations(self._application, element, names))
        elif element.name in _QUEUE_PUBLISHERS:
            yield from self._queue_listeners.get(self._resolve(element, "queueName"), ())

    def _resolve(self, element: Element, attribute: str) -> str:
        return resolve_placeholders(element.attributes.get(attribute, ""), self._application.properties)
