"""The processors that only read and change the event."""

import re
lazy from collections.abc import Callable

from camel_kit_mule.connectors.errors import qualify_error_type
from camel_kit_mule.connectors.values import get_parameter, read_data
from camel_kit_mule.events import ConversionError, MuleError, Value
from camel_kit_mule.simulation.errors import SimulationError
from camel_kit_mule.simulation.values import apply_media_type
lazy from camel_kit_mule.simulation.expressions import Evaluator
lazy from camel_kit_mule.simulation.state import Origins, State
lazy from camel_kit_mule.source.model import Element

_THROW_STATEMENT = re.compile(r"""\s*throw\s+new\s+[\w.]+\(\s*(?:"[^"$\\]*"|'[^'\\]*')?\s*\)\s*;?\s*""")


class EventProcessors:
    """`collect_origins` returns an element, those that control it, and the origins of what was read since last time."""

    def __init__(self, evaluator: Evaluator, collect_origins: Callable[[Element, State], Origins]) -> None:
        self._evaluator = evaluator
        self._collect_origins = collect_origins

    def run_transform(self, element: Element, state: State) -> State:
        result = state
        for part in (*element.find_all("ee:message/*"), *element.find_all("ee:variables/*")):
            resource = part.attributes.get("resource")
            script = self._evaluator.read_resource(resource) if resource else part.text
            value = self._evaluator.evaluate_script(script, state.event)
            origins = self._collect_origins(part, state)
            if part.name == "ee:set-payload":
                result = result.replace_payload(value, origins)
            elif part.name == "ee:set-variable":
                result = result.replace_variable(get_parameter(part, "variableName"), value, origins)
            elif isinstance(attributes := read_data(value), dict | None):
                result = result.replace_attributes(attributes or {}, origins)
            else:
                raise SimulationError("the attributes are not an object")
        return result

    def set_payload(self, element: Element, state: State) -> State:
        return state.replace_payload(self._evaluate_value(element, state), self._collect_origins(element, state))

    def set_variable(self, element: Element, state: State) -> State:
        name = self._evaluator.evaluate_data(get_parameter(element, "variableName"), state.event)
        value = self._evaluate_value(element, state)
        return state.replace_variable(str(name), value, self._collect_origins(element, state))

    def remove_variable(self, element: Element, state: State) -> State:
        name = str(self._evaluator.evaluate_data(get_parameter(element, "variableName"), state.event))
        if "*" in name:
            raise SimulationError("a wildcard in `variableName` is not simulated")
        if name not in state.event.variables:
            return state
        return state.replace_variable(name, None, self._collect_origins(element, state))

    def parse_template(self, element: Element, state: State) -> State:
        location, content = element.attributes.get("location"), element.find("content")
        template = self._evaluator.read_resource(location) if location else content.text if content else ""
        if "${" in template or "targetValue" in element.attributes:
            raise SimulationError("a template with a property or a `targetValue` is not simulated")
        text = self._evaluator.evaluate_text(template or get_parameter(element, "content"), state.event)
        value = apply_media_type(Value.from_data(text), get_parameter(element, "outputMimeType"))
        origins = self._collect_origins(element, state)
        target = element.attributes.get("target")
        return state.replace_variable(target, value, origins) if target else state.replace_payload(value, origins)

    def run_logger(self, element: Element, state: State) -> State:
        if get_parameter(element, "level") not in {"DEBUG", "TRACE"}:
            try:
                self._evaluator.evaluate_text(get_parameter(element, "message"), state.event)
            except MuleError:
                # A route's log messages are not compared, so no example may depend on one.
                raise SimulationError("the message cannot be evaluated for this input, which fails the flow") from None
            except SimulationError, ConversionError:
                pass  # only the message is unknown
        return state

    def raise_error(self, element: Element, state: State) -> State:
        text = element.attributes.get("description")
        description = "" if text is None else self._evaluator.evaluate_data(text, state.event)
        if not isinstance(description, str):
            raise SimulationError("the description is not a string")
        error_type = qualify_error_type(self._evaluator.resolve_text(get_parameter(element, "type")))
        raise MuleError(error_type, description, is_description_exact=text is not None)

    def run_script(self, element: Element, state: State) -> State:
        if not is_throwing_script(element):
            raise SimulationError("only a script whose single statement throws an exception is simulated")
        raise MuleError("SCRIPTING:EXECUTION")

    def _evaluate_value(self, element: Element, state: State) -> Value:
        value = self._evaluator.evaluate(get_parameter(element, "value"), state.event)
        return apply_media_type(value, self._evaluator.resolve_text(get_parameter(element, "mimeType")))


def is_throwing_script(element: Element) -> bool:
    return bool(_THROW_STATEMENT.fullmatch(get_parameter(element, "code")))
