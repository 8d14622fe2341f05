"""The operations of Mule's validation module."""

import re
from decimal import Decimal
lazy from collections.abc import Callable

from camel_kit_mule.connectors.registry import VALIDATION_ERRORS
from camel_kit_mule.events import MuleError
from camel_kit_mule.simulation.errors import SimulationError
from camel_kit_mule.simulation.values import format_scalar
lazy from camel_kit_mule.events import Event
lazy from camel_kit_mule.simulation.expressions import Evaluator
lazy from camel_kit_mule.source.model import Element

_EMAIL_ADDRESS = re.compile(r"\w+(?:[.+-]\w+)*@(?:[A-Za-z0-9]+(?:-[A-Za-z0-9]+)*\.)+(?:com|org|net)", re.ASCII)
_JAVA_ONLY_SYNTAX = re.compile(r"\\[pPQhHRXzZ]|&&|\[[^\]]*(?<!\\)\[")
_INTEGER_BITS = frozendict(SHORT=16, INTEGER=32, LONG=64)


def run_validation(element: Element, event: Event, evaluator: Evaluator) -> None:
    """Raise the `MuleError` of the validation `element` if `event` fails it."""
    if element.name in {"validation:all", "validation:any"}:
        results = [
            _is_satisfied(child, event, evaluator) for child in element.children if child.name != "error-mapping"
        ]
        if not (all(results) if element.name == "validation:all" else any(results)):
            raise MuleError(VALIDATION_ERRORS[element.name])
        return
    if element.name not in _CHECKS:
        raise SimulationError(f"{element.name} is not simulated")
    message = element.attributes.get("message")
    description = "" if message is None else evaluator.evaluate_text(message, event)
    if not _CHECKS[element.name](_Parameters(element, event, evaluator)):
        raise MuleError(VALIDATION_ERRORS[element.name], description, is_description_exact=message is not None)


def _is_satisfied(element: Element, event: Event, evaluator: Evaluator) -> bool:
    try:
        run_validation(element, event, evaluator)
    except MuleError as error:
        if error.type != VALIDATION_ERRORS[element.name]:
            raise SimulationError("its expression fails inside a group of validations", element) from None
        return False
    return True


class _Parameters:
    """The attributes of a validation, evaluated on demand."""

    def __init__(self, element: Element, event: Event, evaluator: Evaluator) -> None:
        self._element = element
        self._event = event
        self._evaluator = evaluator

    def read_data(self, name: str, default: str = "#[payload]") -> object:
        return self._evaluator.evaluate_data(self._element.attributes.get(name, default), self._event)

    def read_text(self, name: str, default: str = "#[payload]") -> str:
        if (data := self.read_data(name, default)) is None:
            raise SimulationError(f"the error for a null `{name}` depends on the module's version")
        return format_scalar(data)

    def read_boolean(self, name: str, default: str) -> bool:
        if (text := self.read_text(name, default)) not in {"true", "false"}:
            raise SimulationError(f"`{name}` is not a boolean")
        return text == "true"

    def read_size(self, name: str, *, allows_text: bool) -> int:
        data = self.read_data(name)
        if isinstance(data, list) or (allows_text and isinstance(data, str | dict)):
            return len(data)
        raise SimulationError(f"`{name}` is not a collection")

    def is_in_range(self, number: Decimal | int, minimum_name: str, maximum_name: str) -> bool:
        try:
            minimum, maximum = self.read_text(minimum_name, "-Infinity"), self.read_text(maximum_name, "Infinity")
            return Decimal(minimum) <= number <= Decimal(maximum)
        except ArithmeticError:
            raise SimulationError(f"`{minimum_name}` or `{maximum_name}` is not a number") from None


def _is_blank(parameters: _Parameters) -> bool:
    data = parameters.read_data("value")
    return data is None or not format_scalar(data).strip()


def _is_email_address(parameters: _Parameters) -> bool:
    text = parameters.read_text("email")
    if "@" in text and not _EMAIL_ADDRESS.fullmatch(text):
        raise SimulationError("only Mule's validator can decide on this email address")
    return "@" in text


def _matches_regex(parameters: _Parameters) -> bool:
    pattern = parameters.read_text("regex")
    flags = re.ASCII if parameters.read_boolean("caseSensitive", "true") else re.ASCII | re.IGNORECASE
    try:
        if not _JAVA_ONLY_SYNTAX.search(pattern):
            return bool(re.fullmatch(pattern, parameters.read_text("value"), flags))
    except re.PatternError:
        pass
    raise SimulationError(f"the regular expression {pattern} has syntax that only Java supports")


def _is_number(parameters: _Parameters) -> bool:
    text, bit_count = parameters.read_text("value"), _INTEGER_BITS.get(parameters.read_text("numberType", ""))
    if not re.search(r"\d", text):
        return False
    if not re.fullmatch(r"-?\d+" if bit_count else r"-?\d+(?:\.\d+)?", text, re.ASCII):
        raise SimulationError(f"whether {text} is a number depends on the locale")
    is_representable = not bit_count or -(1 << bit_count - 1) <= Decimal(text) < 1 << bit_count - 1
    return is_representable and parameters.is_in_range(Decimal(text), "minValue", "maxValue")


# The function that returns whether each validation passes.
_CHECKS: frozendict[str, Callable[[_Parameters], bool]] = frozendict(
    {
        "validation:is-true": lambda item: item.read_boolean("expression", "false"),
        "validation:is-false": lambda item: not item.read_boolean("expression", "false"),
        "validation:is-null": lambda item: item.read_data("value") is None,
        "validation:is-not-null": lambda item: item.read_data("value") is not None,
        "validation:is-blank-string": _is_blank,
        "validation:is-not-blank-string": lambda item: not _is_blank(item),
        "validation:is-empty-collection": lambda item: item.read_size("values", allows_text=False) == 0,
        "validation:is-not-empty-collection": lambda item: item.read_size("values", allows_text=False) > 0,
        "validation:validate-size": lambda item: item.is_in_range(
            item.read_size("value", allows_text=True), "min", "max"
        ),
        "validation:is-email": _is_email_address,
        "validation:matches-regex": _matches_regex,
        "validation:is-number": _is_number,
    }
)
