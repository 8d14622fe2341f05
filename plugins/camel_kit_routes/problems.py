"""The record that parsers and rules report."""

from typing import NamedTuple
lazy from pathlib import Path


class Problem(NamedTuple):
    """One defect that a parser or a rule found, and the `fix` that says what to write."""

    rule: str
    line: int
    message: str
    fix: str
    certain: bool = True  # false if the files cannot prove it; it is then a warning at most
    file: Path | None = None  # None for the file that is being checked
    endpoint: str = ""  # `scheme:path` of the endpoint that no route consumes, for the rule `no-consumer`
    is_misspelling: bool = False  # a known name is very close, so no other Camel version has this one either
