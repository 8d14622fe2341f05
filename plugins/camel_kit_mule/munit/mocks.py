"""Reads `mock-when`, and the processor selectors that it shares with `verify-call`."""

from fnmatch import fnmatchcase
lazy from collections.abc import Mapping, Sequence

from attrs import frozen

from camel_kit_mule.connectors.errors import qualify_error_type
from camel_kit_mule.events import ConversionError, MuleError
from camel_kit_mule.munit.processors import Setter
from camel_kit_mule.munit.values import StaticEvent, convert_to_text
from camel_kit_mule.source.model import resolve_placeholders
lazy from camel_kit_mule.munit.evaluator import Evaluator
lazy from camel_kit_mule.source.model import Element


@frozen
class ProcessorSelector:
    name: str  # with its prefix, which is `mule` for the core; it may have `*`
    attributes: Mapping[str, str]

    def matches_element(self, element: Element, properties: Mapping[str, str]) -> bool:
        if not fnmatchcase(element.name if element.prefix else f"mule:{element.name}", self.name):
            return False
        actual = {name: resolve_placeholders(element.attributes.get(name, ""), properties) for name in self.attributes}
        computed_names = [name for name, text in actual.items() if "#[" in text and not name.startswith("doc:")]
        if any(text != self.attributes[name] for name, text in actual.items() if name not in computed_names):
            return False
        if computed_names:
            raise ConversionError(f"the test selects {element.name} by `{computed_names[0]}`, which is an expression")
        return True


@frozen
class Mock:
    line: int
    selector: ProcessorSelector
    result: StaticEvent  # a part that it does not return is None
    error: MuleError | None = None
    problem: str = ""  # why its result cannot be carried over, which matters only if it is used


def read_selector(element: Element, evaluator: Evaluator) -> ProcessorSelector:
    """Return the processors that `element`, a `mock-when` or a `verify-call`, applies to."""

    def evaluate_attribute(owner: Element, name: str) -> str:
        return convert_to_text(evaluator.evaluate_raw(owner.attributes.get(name, "")))

    name = evaluate_attribute(element, "processor")
    attributes = {
        evaluate_attribute(item, "attributeName"): evaluate_attribute(item, "whereValue")
        for item in element.find_all("munit-tools:with-attributes/munit-tools:with-attribute")
    }
    return ProcessorSelector(name if ":" in name else f"mule:{name}", attributes)


def read_mock(element: Element, evaluator: Evaluator) -> Mock:
    selector, result = read_selector(element, evaluator), StaticEvent(payload=None)
    if element.find("munit-tools:then-call"):
        return Mock(element.line, selector, result, problem="it computes its result with `then-call`")
    then_return = element.find("munit-tools:then-return")
    if then_return is None:
        return Mock(element.line, selector, result)
    try:
        if (error := then_return.find("munit-tools:error")) and error.attributes.keys() & {"typeId", "cause"}:
            error_type = convert_to_text(evaluator.evaluate_raw(error.attributes.get("typeId", "UNKNOWN")))
            return Mock(element.line, selector, result, MuleError(qualify_error_type(error_type)))
        return Mock(element.line, selector, Setter(evaluator).apply_parts(result, then_return, "munit-tools:"))
    except ConversionError as failure:
        return Mock(element.line, selector, result, problem=str(failure))


def find_mock(mocks: Sequence[Mock], element: Element, properties: Mapping[str, str]) -> Mock | None:
    """Return the mock for `element`: the last one among those that match the most attributes."""
    candidates = (mock for mock in reversed(mocks) if mock.selector.matches_element(element, properties))
    return max(candidates, key=lambda mock: len(mock.selector.attributes), default=None)
