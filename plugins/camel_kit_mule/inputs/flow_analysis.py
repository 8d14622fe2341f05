"""Follows the data of a flow through its processors and the flows that it calls, back to its inputs and replies."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
lazy from collections.abc import Iterable, Mapping

from attrs import define, evolve, field, frozen

from camel_kit_mule.connectors.messages import has_result
from camel_kit_mule.connectors.object_store import get_store_name, is_store_operation
from camel_kit_mule.connectors.values import get_parameter
from camel_kit_mule.dataweave.scripts import list_scripts
from camel_kit_mule.dataweave.syntax.parser import parse_script
from camel_kit_mule.dataweave.syntax.scanner import UnsupportedSyntaxError
from camel_kit_mule.events import JAVA_TYPE
from camel_kit_mule.inputs.comparisons import compare_symbols, negate_condition
from camel_kit_mule.inputs.script_analysis import ScriptAnalyzer
from camel_kit_mule.inputs.shapes import (
    ATTRIBUTES,
    PAYLOAD,
    Condition,
    Constant,
    Length,
    Presence,
    Shape,
    Slot,
    Structure,
    list_shapes,
    merge_symbols,
    select_field,
    select_items,
    set_kind,
)
from camel_kit_mule.media_types import XML_TYPE
from camel_kit_mule.source.literal_secrets import replace_literal_secrets
from camel_kit_mule.source.model import resolve_placeholders
lazy from camel_kit_mule.dataweave.syntax import nodes
lazy from camel_kit_mule.inputs.shapes import Assignments, Probe, Symbols
lazy from camel_kit_mule.plan import FlowPlan, MigrationPlan, RouterOperation
lazy from camel_kit_mule.source.model import Element

SOAP_NAMESPACE = "http://schemas.xmlsoap.org/soap/envelope/"
_MAX_CALL_COUNT = 60
_MAX_CALL_DEPTH = 8
_VALIDATED_KINDS = frozendict({"validation:is-email": "Email", "validation:is-number": "Number"})


class Binding(NamedTuple):
    """A payload or a variable. Its `media_type` is empty if it is unknown."""

    symbols: Symbols
    media_type: str = ""


class SinkCall(NamedTuple):
    flow: FlowPlan
    operation: Element
    context: Assignments  # makes the flow reach it
    key: Symbols  # of an object store's entry


@frozen
class _State:
    payload: Binding
    attributes: Symbols
    variables: Mapping[str, Binding] = field(factory=dict)


@define
class FlowAnalysis:
    roots: dict[Slot, Shape] = field(factory=dict)
    probes: list[Probe] = field(factory=list)
    preconditions: Assignments = ()  # pass the validations that every message meets
    sink_calls: dict[Slot, SinkCall] = field(factory=dict)  # the first call of each sink
    handlers: list[Element] = field(factory=list)
    # The media types with which each flow is called, by flow id.
    argument_types: dict[str, dict[Slot, str]] = field(factory=dict)

    def get_root(self, slot: Slot) -> Shape:
        return self.roots.setdefault(slot, Shape(slot))


def analyze_flow(plan: MigrationPlan, flow: FlowPlan, operation: RouterOperation | None = None) -> FlowAnalysis:
    """Return what `flow` reads when its router, if it has one, dispatches to `operation`."""
    analyzer = _FlowAnalyzer(plan, operation)
    analysis = analyzer.analysis
    media_type = get_parameter(flow.source, "outputMimeType") or (operation.media_type if operation else "")
    state = _State(Binding((analysis.get_root(PAYLOAD),), media_type), (analysis.get_root(ATTRIBUTES),))
    with suppress(RecursionError):  # what was found up to a deeply nested script is still usable
        analyzer.analyze_entry(flow, state)
    return analysis


class _FlowAnalyzer:
    def __init__(self, plan: MigrationPlan, operation: RouterOperation | None) -> None:
        self._plan = plan
        self._operation = operation
        self._scripts = ScriptAnalyzer(plan.script_properties)
        self.analysis = FlowAnalysis(probes=self._scripts.probes)
        self._flows: list[FlowPlan] = []
        self._call_count = 0
        self._has_source = False

    def analyze_entry(self, flow: FlowPlan, state: _State) -> None:
        self._has_source = flow.source is not None
        state = self._analyze_flow(flow, state)
        self.analysis.preconditions = self._scripts.context
        for element in flow.source.walk() if flow.source else ():
            self._evaluate_element(element, state)

    def _analyze_flow(self, flow: FlowPlan, state: _State) -> _State:
        if (
            any(item is flow for item in self._flows)
            or len(self._flows) >= _MAX_CALL_DEPTH
            or self._call_count >= _MAX_CALL_COUNT
        ):
            return state
        self._call_count += 1
        media_types = {Slot("variable", name): item.media_type for name, item in state.variables.items()}
        self.analysis.argument_types.setdefault(flow.id, media_types | {PAYLOAD: state.payload.media_type})
        self._flows.append(flow)
        result = self._analyze_sequence(flow.processors, state)
        if flow.error_handler:
            self._analyze_handlers(flow.error_handler, _merge_states([result, state]))
        self._flows.pop()
        return result

    def _analyze_sequence(self, elements: Iterable[Element], state: _State) -> _State:
        for element in elements:
            state = self._analyze_processor(element, state)
        return state

    def _analyze_handlers(self, parent: Element, state: _State) -> None:
        for handler in parent.children:
            self.analysis.handlers.append(handler)
            with self._scripts.assume(()):
                self._analyze_sequence(handler.children, state)

    def _analyze_processor(self, element: Element, state: _State) -> _State:
        flow = self._flows[-1]
        match element.name:
            case "choice":
                return self._analyze_choice(element, state)
            case "error-handler":
                self._analyze_handlers(element, state)
                return state
            case "foreach" | "parallel-foreach":
                return self._analyze_loop(element, state)
            case "scatter-gather":
                results = [self._analyze_sequence(route.children, state) for route in element.find_all("route")]
                messages = {
                    str(index): (Structure({"payload": item.payload.symbols}),) for index, item in enumerate(results)
                }
                return evolve(_merge_states([*results, state]), payload=Binding((Structure(messages),), JAVA_TYPE))
            case "ee:transform":
                return self._analyze_transform(element, state)
            case "set-payload":
                return evolve(state, payload=self._evaluate_value(element, state))
            case "set-variable":
                return _set_variable(
                    state, element.attributes.get("variableName", ""), self._evaluate_value(element, state)
                )
        if element.id in flow.operations:
            return self._analyze_router(state) if self._operation in flow.operations[element.id] else state
        if element.id in flow.calls:
            self._evaluate_element(element, state)
            results = [self._analyze_flow(self._plan.flows[flow_id], state) for flow_id in flow.calls[element.id]]
            return _apply_target(element, state, _merge_states(results or [state]))
        if element.id in flow.sinks:
            return self._analyze_sink(element, state)
        if element.prefix == "validation" and not element.children:
            condition = self._evaluate_validation(element, state)
            self._scripts.context += condition.when_true
            return state
        self._evaluate_element(element, state)
        return self._analyze_sequence(element.children, state)

    def _analyze_choice(self, element: Element, state: _State) -> _State:
        results = []
        earlier_conditions: Assignments = ()
        for branch in element.children:
            with self._scripts.assume(earlier_conditions):
                condition = self._evaluate_predicate(branch, state)
                with self._scripts.assume(condition.when_true):
                    results.append(self._analyze_sequence(branch.children, state))
            earlier_conditions += condition.when_false
        return _merge_states(results if element.find("otherwise") else [*results, state])

    def _analyze_loop(self, element: Element, state: _State) -> _State:
        collection = self._evaluate_element(element, state).get("collection", state.payload)
        for shape in list_shapes(collection.symbols):
            shape.is_read = True
        counter = Binding((), JAVA_TYPE)
        inner_state = _set_variable(state, element.attributes.get("counterVariableName", "counter"), counter)
        root_message = Binding((Structure({"payload": state.payload.symbols, "attributes": state.attributes}),))
        inner_state = _set_variable(inner_state, "rootMessage", root_message)
        item = Binding(select_items(collection.symbols), collection.media_type)
        result = self._analyze_sequence(element.children, evolve(inner_state, payload=item))
        if element.name == "foreach":
            return evolve(state, variables=result.variables)
        messages = Structure(items=(Structure({"payload": result.payload.symbols}),))
        return evolve(state, payload=Binding((messages,), JAVA_TYPE))

    def _analyze_transform(self, element: Element, state: _State) -> _State:
        result = state
        for target in element.find_all("*/*"):
            binding = next(iter(self._evaluate_element(target, state).values()), Binding(()))
            if target.name == "ee:set-payload":
                result = evolve(result, payload=binding)
            elif target.name == "ee:set-attributes":
                result = evolve(result, attributes=binding.symbols)
            else:
                result = _set_variable(result, target.attributes.get("variableName", ""), binding)
        return result

    def _analyze_router(self, state: _State) -> _State:
        assert self._operation is not None
        if self._operation.name:
            envelope = select_field(state.payload.symbols, "Envelope")
            body = select_field(envelope, "Body")
            for shape in list_shapes(envelope + body):
                shape.namespace = SOAP_NAMESPACE
            state = evolve(state, payload=Binding((Structure({"body": body}),), XML_TYPE))
        result = self._analyze_flow(self._plan.flows[self._operation.flow_id], state)
        for shape in list_shapes(select_field(state.payload.symbols, "body")) if self._operation.name else ():
            stem = self._operation.name.lower()
            shape.fields = {name: item for name, item in shape.fields.items() if stem in name.lower()}
            shape.keep_one_field(self._operation.name)
        return result

    def _analyze_sink(self, operation: Element, state: _State) -> _State:
        values: dict[str | None, Binding] = {}
        for element in reversed(list(operation.walk())):
            values |= self._evaluate_element(element, state)
        if operation.prefix != "http" and "path" in values:
            set_kind(values["path"].symbols, "FileName")
        flow = self._flows[-1]
        slot = Slot("reply", flow.sinks[operation.id].name)
        if is_store_operation(operation):
            slot = Slot("store", get_store_name(operation))
        key = values.get("key", Binding((Constant(operation.attributes.get("key")),))).symbols
        self.analysis.sink_calls.setdefault(slot, SinkCall(flow, operation, self._scripts.context, key))
        is_soap = operation.name == "wsc:consume"
        if is_soap or not has_result(operation) or get_parameter(operation, "method", "GET").upper() != "GET":
            for shape in list_shapes(state.payload.symbols) if None not in values else ():
                shape.is_read = True  # the payload is the default content
                shape.is_xml |= is_soap
        if not has_result(operation):
            return state
        symbols: Symbols = (self.analysis.get_root(slot),)
        if operation.name == "os:retrieve-all":
            symbols = (Structure({"*": symbols}),)
        elif operation.name in {"os:contains", "os:retrieve-all-keys"}:
            symbols = ()
        attributes = self.analysis.get_root(Slot("reply attributes", slot.name))
        payload = Binding(symbols, get_parameter(operation, "outputMimeType"))
        return _apply_target(operation, state, evolve(state, payload=payload, attributes=(attributes,)))

    def _evaluate_validation(self, element: Element, state: _State) -> Condition:
        if element.name in {"validation:is-true", "validation:is-false"}:
            condition = self._evaluate_predicate(element, state)
            return condition if element.name == "validation:is-true" else negate_condition(condition)
        values = self._evaluate_element(element, state)
        symbols = next((values[name] for name in ("value", "values", "email") if name in values), state.payload).symbols
        shapes = list_shapes(symbols)[:1]
        if "collection" in element.name:
            select_items(symbols)
        if kind := _VALIDATED_KINDS.get(element.name):
            set_kind(symbols, kind)
            self._scripts.add_probes([((shape, "invalid"),) for shape in shapes])
            for name, operator in (("minValue", ">="), ("maxValue", "<=")):
                if (limit := element.attributes.get(name, "")).isdecimal():
                    self._scripts.add_probes(compare_symbols(operator, symbols, (Constant(int(limit)),)))
            return Condition()
        if "null" in element.name:
            condition = self._scripts.add_probes(compare_symbols("==", symbols, (Constant(None),)))
        else:
            condition = self._scripts.add_probes(
                [((shape, item),) for shape in shapes for item in (Length(0), Presence.PRESENT)]
            )
        return Condition() if "-not-" in element.name or ":is-" not in element.name else condition

    def _evaluate_value(self, element: Element, state: _State) -> Binding:
        literal = replace_literal_secrets(self._plan.application, element.attributes.get("value", ""))
        values = self._evaluate_element(element, state)
        binding = values["value"] if "value" in values else Binding((Constant(literal),), JAVA_TYPE)
        return binding._replace(media_type=element.attributes.get("mimeType", binding.media_type))

    def _evaluate_predicate(self, element: Element, state: _State) -> Condition:
        text = element.attributes.get("expression", "").strip()
        script = self._parse_script(text[2:-1] if text.startswith("#[") else text)
        return self._scripts.evaluate_predicate(script, self._bind_state(state)) if script else Condition()

    def _evaluate_element(self, element: Element, state: _State) -> dict[str | None, Binding]:
        """Return the result of each script of `element` itself, by its attribute; None is for its text."""
        results = {}
        for source in list_scripts(self._plan.application, element, is_recursive=False):
            script = self._parse_script(source.text)
            symbols = self._scripts.evaluate_script(script, self._bind_state(state)) if script else ()
            default_type = state.payload.media_type if "payload" in source.text else JAVA_TYPE
            results[source.attribute] = Binding(symbols, (script.output_type if script else "") or default_type)
        return results

    def _parse_script(self, text: str) -> nodes.Script | None:
        text = replace_literal_secrets(self._plan.application, text)
        return _parse_supported_script(resolve_placeholders(text, self._plan.script_properties))

    def _bind_state(self, state: _State) -> dict[str, Symbols]:
        message = {"payload": state.payload.symbols, "attributes": state.attributes}
        variables = Structure(
            {name: item.symbols for name, item in state.variables.items()}, fallback=self._select_variable
        )
        return message | {"message": (Structure(message),), "vars": (variables,)}

    def _select_variable(self, name: str) -> Symbols:
        """Return the variable `name`, which the flow has not set. Only a flow without a source can be given one."""
        return () if self._has_source else (self.analysis.get_root(Slot("variable", name)),)


@lru_cache(maxsize=4096)
def _parse_supported_script(text: str) -> nodes.Script | None:
    try:
        return parse_script(text)
    except UnsupportedSyntaxError:
        return None


def _set_variable(state: _State, name: str, binding: Binding) -> _State:
    return evolve(state, variables={**state.variables, name: binding})


def _apply_target(operation: Element, state: _State, result: _State) -> _State:
    target = operation.attributes.get("target")
    return _set_variable(state, target, result.payload) if target else result


def _merge_states(states: list[_State]) -> _State:
    def merge_bindings(bindings: list[Binding]) -> Binding:
        return Binding(merge_symbols(*(item.symbols for item in bindings)), bindings[0].media_type)

    names = dict.fromkeys(name for state in states for name in state.variables)
    return _State(
        merge_bindings([state.payload for state in states]),
        merge_symbols(*(state.attributes for state in states)),
        {
            name: merge_bindings([state.variables[name] for state in states if name in state.variables])
            for name in names
        },
    )
