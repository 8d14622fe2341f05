"""Keeps, for the report, the results of the examples that fail on the unchanged project."""

import json
lazy from collections.abc import Iterable

from attrs import asdict

from camel_kit_core.api import CriterionResult, DiffLine, write_atomically
lazy from camel_kit_core.models import Run

_FILE_NAME = "initial-failures.json"


def save_initial_failures(run: Run, failures: Iterable[CriterionResult]) -> None:
    """Store the masked `failures` in the directory of `run`, in place of those of an earlier design."""
    write_atomically(run.directory / _FILE_NAME, json.dumps([asdict(failure) for failure in failures]))


def pair_initial_failures(run: Run) -> list[tuple[CriterionResult, CriterionResult]]:
    """Return each stored failure of `run` with its latest result, unless its example has changed since."""
    try:
        failures = [
            CriterionResult(**fields | {"diff": tuple(DiffLine(**line) for line in fields.get("diff", ()))})
            for fields in json.loads((run.directory / _FILE_NAME).read_bytes())
        ]
    except OSError, ValueError:
        return []
    results = {(result.id, result.expected): result for result in run.evidence.criteria}
    return [(failure, result) for failure in failures if (result := results.get((failure.id, failure.expected)))]
