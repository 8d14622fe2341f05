"""The error that the simulation raises instead of an expectation that could be wrong."""

lazy from camel_kit_mule.source.model import Element


class SimulationError(Exception):
    """The outcome of an input cannot be computed with certainty. `element` is where the simulation stopped."""

    def __init__(self, reason: str, element: Element | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.element = element

    def __str__(self) -> str:
        element = self.element
        return f"{element.name} at {element.file}:{element.line}: {self.reason}" if element else self.reason
