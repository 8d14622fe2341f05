"""The results and the progress of the mutation check. These classes are part of the stored state."""

from collections import Counter
from typing import Literal
lazy from collections.abc import Iterable

from attrs import Factory, define, frozen

from camel_kit_core.util.plurals import format_count

# `invalid`: the mutant does not compile or start. Neither it nor `not-run` says anything about the examples.
MutantStatus = Literal["killed", "survived", "invalid", "not-run"]


@frozen
class MutantResult:
    """The result for one mutant: a copy of a route with one small change that an example should detect."""

    flow: str
    file: str  # relative to the project, with forward slashes
    line: int  # 0 if the flow's mutants could not be generated
    kind: str  # negate-condition, move-boundary, drop-step or swap-sink; `all` if `line` is 0
    change: str  # as in `${body} > 5 -> ${body} >= 5`
    status: MutantStatus
    criterion: str = ""  # for `killed`, the first example that failed
    reason: str = ""  # for `not-run`, why
    is_likely_equivalent: bool = False  # usually no input distinguishes it from the route

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.kind}: {self.change}"


@frozen
class MutationRecord:
    """The mutants of one version of a flow."""

    input_digest: str  # of the flow's design and files
    mutants: tuple[MutantResult, ...]
    has_new_examples: bool = False  # if so, the survivors must run again


@define
class MutationProgress:
    records: dict[str, MutationRecord] = Factory(dict)  # by flow id
    answer_digest: str = ""  # of the designer's further examples, until they are added to the design
    retested_revisions: dict[str, int] = Factory(dict)  # of the flows that have passed, and then gained an example


def describe_mutants(mutants: Iterable[MutantResult]) -> list[str]:
    """Return one line that counts the `mutants` that survived or did not run, or no line if there is none."""
    counts = Counter(mutant.status for mutant in mutants)
    parts = []
    if counts["survived"]:
        parts.append(
            f"{counts['survived']} of {format_count(counts['survived'] + counts['killed'], 'mutant')} survived"
        )
    if counts["not-run"]:
        parts.append(f"{format_count(counts['not-run'], 'mutant')} did not run")
    return [f"Mutation check: {', and '.join(parts)}; the report has the details."] if parts else []
