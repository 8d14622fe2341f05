"""An event together with the elements that produced each of its parts."""

lazy from collections.abc import Iterable, Mapping

from attrs import define, evolve, field, frozen

lazy from camel_kit_mule.events import Event, MuleError, Value
lazy from camel_kit_mule.source.model import Element

PAYLOAD, ATTRIBUTES, VARIABLE_PREFIX = "payload", "attributes", "vars."

type Origins = frozenset[Element]


@frozen
class State:
    event: Event
    origins: Mapping[str, Origins] = field(factory=dict)  # by `PAYLOAD`, `ATTRIBUTES` or `VARIABLE_PREFIX` and a name

    def get_origins(self, keys: Iterable[str]) -> Origins:
        return frozenset(element for key in keys for element in self.origins.get(key, ()))

    def replace_payload(self, payload: Value, origins: Origins) -> State:
        return State(evolve(self.event, payload=payload), {**self.origins, PAYLOAD: origins})

    def replace_attributes(self, attributes: Mapping[str, object], origins: Origins) -> State:
        return State(evolve(self.event, attributes=attributes), {**self.origins, ATTRIBUTES: origins})

    def replace_message(self, other: State) -> State:
        """Return this state with the payload and the attributes of `other`."""
        state = self.replace_payload(other.event.payload, other.get_origins([PAYLOAD]))
        return state.replace_attributes(other.event.attributes, other.get_origins([ATTRIBUTES]))

    def replace_variable(self, name: str, value: Value | None, origins: Origins) -> State:
        """Return this state with the variable `name` set to `value`, or removed if `value` is None."""
        variables = {key: item for key, item in {**self.event.variables, name: value}.items() if item is not None}
        return State(evolve(self.event, variables=variables), {**self.origins, VARIABLE_PREFIX + name: origins})

    def replace_error(self, error: MuleError | None) -> State:
        return State(evolve(self.event, error=error), self.origins)


@define(eq=False)
class Failure(Exception):
    """A Mule error on its way to a handler, with the state in which it occurred."""

    error: MuleError
    state: State
    origins: Origins  # the elements whose purpose it is to raise or to change this error, and what they read
    cause: MuleError | None = None  # of a MULE:RETRY_EXHAUSTED
