"""Where each example of a migration comes from, and which Mule elements it proves."""

from typing import Literal
lazy from collections.abc import Iterable

from attrs import evolve, field, frozen

lazy from camel_kit_design.model import Example

Origin = Literal["munit", "oracle", "worker"]  # who decided what the example expects

_EDITED_REASON = "its example was edited or removed"


@frozen
class ExampleRecord:
    """One example of the design. One whose `origin` is "worker" proves nothing."""

    criterion: str  # `<flow id>/<name>`, which is the `id` of its `CriterionResult`
    digest: str
    origin: Origin
    element_ids: tuple[str, ...] = ()  # the elements that it proves if it passes; only the oracle gives any


@frozen
class MunitTestRecord:
    """An MUnit test, with the `criterion` of its example, or else the `reason` why it has none."""

    name: str
    file: str
    line: int
    criterion: str = ""
    reason: str = ""


@frozen
class Provenance:
    examples: tuple[ExampleRecord, ...] = ()
    tests: tuple[MunitTestRecord, ...] = ()
    has_engine: bool = False  # whether the DataWeave engine was installed
    # By flow id: why the oracle rejected an input. The flow may have oracle examples for other inputs.
    simulation_errors: dict[str, str] = field(factory=dict)
    is_engine_isolated: bool = True  # False if scripts ran in a process that the operating system did not restrict

    def select_examples(self, examples: Iterable[Example]) -> Provenance:
        """Return the provenance of `examples`, without the record of any that was edited or removed."""
        keys = {(example.criterion, example.digest) for example in examples}
        records = tuple(record for record in self.examples if (record.criterion, record.digest) in keys)
        criteria = {record.criterion for record in records if record.origin == "munit"}
        tests = tuple(
            evolve(test, criterion="", reason=_EDITED_REASON)
            if test.criterion and test.criterion not in criteria
            else test
            for test in self.tests
        )
        return evolve(self, examples=records, tests=tests)
