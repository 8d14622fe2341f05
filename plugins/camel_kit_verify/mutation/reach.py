"""Selects the examples that can detect a mutant, from the steps that each reached on the unchanged route."""

from functools import cache
lazy from collections.abc import Iterable, Mapping

from camel_kit_citrus.coverage import find_step_node
lazy from camel_kit_citrus.harness_result import HarnessResult, StepLocation
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode
lazy from camel_kit_verify.execution.requests import HarnessRequest

# A change to one of these also affects the messages that did not enter it.
_BRANCHES = frozenset({"when", "otherwise", "onWhen", "doCatch", "onException", "onFallback", "onCompletion"})


class StepReach:
    """The steps of `route_file`, whose path in the project is `file`, that each of `results` reached."""

    def __init__(self, route_file: RouteFile, file: str, results: Mapping[HarnessRequest, HarnessResult]) -> None:
        @cache
        def find_node(location: StepLocation) -> RouteNode | None:
            return find_step_node(route_file, location) if location.file == file else None

        def find_nodes(result: HarnessResult, labels: Iterable[str]) -> set[RouteNode]:
            return {node for label in labels if (node := find_node(result.locate_step(label)))}

        self._traced_nodes = set().union(*(find_nodes(result, result.steps) for result in results.values()))
        self._reached_nodes = {request: find_nodes(result, result.reached_steps) for request, result in results.items()}

    def select_requests(self, node: RouteNode) -> list[HarnessRequest]:
        """Return the requests that reached the step that has `node`, or all of them if that step is not traced."""
        owners = (owner for owner in (node, *node.iter_ancestors()) if owner.name not in _BRANCHES)
        step = next((owner for owner in owners if owner.is_step), None)
        return [
            request
            for request, reached_nodes in self._reached_nodes.items()
            if step not in self._traced_nodes or step in reached_nodes
        ]
