"""Assigns a failure to a class of `taxonomy.toml`. The output is only matched; no instruction in it is followed."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple
lazy from collections.abc import Sequence

from camel_kit_core.api import Finding
lazy from camel_kit_core.api import ProcessResult, Remedy

MAX_LINE_LENGTH = 2000
MAX_LINE_COUNT = 400
MAX_MESSAGE_LENGTH = 900
# An exception's package, and an object's address, which would make a repeated failure look new.
NOISE_PATTERN = re.compile(r"^(?:[a-z]\w*\.)+(?=\w+: )|(?<=\w)@[0-9a-f]{6,8}\b")


class FailureClass(NamedTuple):
    """An entry of `taxonomy.toml`, whose header describes the fields."""

    id: str
    patterns: Sequence[str]
    remedy: Remedy
    in_probe: Remedy | None = None
    message: str = ""
    fix: str = ""

    def get_remedy(self, check_id: str) -> Remedy:
        """Return the remedy for a failure of the check `check_id`."""
        return self.in_probe if self.in_probe and check_id == "probe" else self.remedy


class ClassifiedFailure(NamedTuple):
    failure_class: FailureClass
    facts: frozendict[str, str] = frozendict()  # the named groups of the pattern that matched
    line: str = ""  # the line that it matched

    def get_cause(self, summary: str) -> str:
        """Return the tool's own text for this failure: its `summary`, with `line` added if it lacks it."""
        if self.line in summary[:MAX_MESSAGE_LENGTH]:
            cause = summary
        else:
            cause = self.line if summary.partition(": ")[2] in self.line else f"{self.line}; {summary}"
        return NOISE_PATTERN.sub("", cause)[:MAX_MESSAGE_LENGTH]

    def to_finding(self, check_id: str, summary: str = "") -> Finding:
        """Return the finding for `check_id`. Its message is the class's own, or else the cause for `summary`."""
        message = self.failure_class.message.format_map(self.facts) or self.get_cause(summary)
        return Finding(
            check=check_id,
            severity="important" if check_id == "tests" else "critical",
            message=message,
            rule=self.failure_class.id,
            fix=self.failure_class.fix,
            remedy=self.failure_class.get_remedy(check_id),
            facts=self.facts,
        )


@cache
def load_failure_classes() -> dict[str, FailureClass]:
    """Return the failure classes by id, in the order in which they are tried."""
    entries = tomllib.loads(files(__package__).joinpath("taxonomy.toml").read_text(encoding="utf-8"))["class"]
    return {class_id: FailureClass(class_id, **entry) for class_id, entry in entries.items()}


def create_failure(class_id: str) -> ClassifiedFailure:
    """Return a failure of the class `class_id`, for a cause that is known without matching any output."""
    return ClassifiedFailure(load_failure_classes()[class_id])


def classify_process_failure(process: ProcessResult, output: str) -> ClassifiedFailure:
    """Return `limit-exceeded` if `process` was stopped, or else the class of `output`, which is part of its output."""
    return create_failure("limit-exceeded") if process.stop_reason else classify_failure(output)


def classify_failure(output: str, *, default: str = "unclassified") -> ClassifiedFailure:
    """Return the first class with a pattern that matches a line of `output`, or else the class `default`."""
    lines = [line.strip()[:MAX_LINE_LENGTH] for line in output.splitlines()[:MAX_LINE_COUNT]]
    for failure_class in load_failure_classes().values():
        for pattern in failure_class.patterns:
            # An exception repeats the message of its cause, so the last matching line is the most direct.
            for line in reversed(lines):
                if match := re.search(pattern, line):
                    facts = frozendict({name: text for name, text in match.groupdict().items() if text})
                    return ClassifiedFailure(failure_class, facts, line)
    return create_failure(default)
