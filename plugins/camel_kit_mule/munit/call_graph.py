"""The elements that a flow can reach, in itself and in the flows that it calls."""

lazy from collections.abc import Iterable

from attrs import frozen

from camel_kit_mule.dataweave.scripts import list_scripts
from camel_kit_mule.munit.processors import list_assigned_variables
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan
lazy from camel_kit_mule.source.model import Element


@frozen(eq=False)
class Step:
    """An element, and the flow in which it runs. A global error handler runs in several flows."""

    flow: FlowPlan
    element: Element

    @property
    def target(self) -> str:
        """The name by which an example refers to its sink or to the one flow that it calls; empty if it has none."""
        if sink := self.flow.sinks.get(self.element.id):
            return sink.name
        flow_ids = self.flow.calls.get(self.element.id, ())
        return flow_ids[0] if len(flow_ids) == 1 and self.element.name == "flow-ref" else ""

    def describe_location(self) -> str:
        return f"{self.element.name} in {self.element.file}:{self.element.line}"


class CallGraph:
    def __init__(self, plan: MigrationPlan) -> None:
        self.plan = plan
        self._steps: dict[str, list[Step]] = {}
        self._variable_names: dict[str, set[str]] = {}
        self._script_texts: dict[str, str] = {}

    def list_steps(self, flow: FlowPlan) -> list[Step]:
        """Return the elements of `flow` and of all flows that it may call."""
        if flow.id not in self._steps:
            self._steps[flow.id] = [
                Step(item, element) for item in self.plan.list_reachable_flows([flow.id]) for element in item.walk()
            ]
        return self._steps[flow.id]

    def list_flow_variables(self, flow: FlowPlan) -> set[str]:
        """Return the names of the variables that `flow` may change."""
        if flow.id not in self._variable_names:
            self._variable_names[flow.id] = list_assigned_variables(step.element for step in self.list_steps(flow))
        return self._variable_names[flow.id]

    def list_variables(self, flow: FlowPlan, elements: Iterable[Element]) -> set[str]:
        """Return the names of the variables that `elements`, which are in `flow`, may change."""
        descendants = [descendant for element in elements for descendant in element.walk()]
        flow_ids = {flow_id for element in descendants for flow_id in flow.calls.get(element.id, ())}
        called_names = (self.list_flow_variables(self.plan.flows[flow_id]) for flow_id in flow_ids)
        return list_assigned_variables(descendants).union(*called_names)

    def get_script_text(self, flow: FlowPlan) -> str:
        """Return the scripts and the placeholders of `flow` and of all flows that it may call, as one text."""
        if flow.id not in self._script_texts:
            elements = [step.element for step in self.list_steps(flow)]
            # A condition needs no `#[`, and a placeholder may be in any attribute.
            texts = [
                text
                for element in elements
                for name, text in element.attributes.items()
                if name in {"expression", "when"} or "${" in text
            ]
            for element in elements:
                texts += (script.text for script in list_scripts(self.plan.application, element, is_recursive=False))
            self._script_texts[flow.id] = "\n".join(texts)
        return self._script_texts[flow.id]
