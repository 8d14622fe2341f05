"""Compares a route's constant delays with the durations in its design. Tests skip delays, so they cannot."""

lazy from collections.abc import Iterator

from attrs import evolve

from camel_kit_design.durations import iterate_stated_millis
from camel_kit_review.on_error.retries import parse_millis
lazy from camel_kit_core.api import Finding
lazy from camel_kit_review.context import ReviewContext


def check_delays(review: ReviewContext) -> Iterator[Finding]:
    """Report each constant delay that differs by more than 1% from every duration that the design states."""
    delays = list(_iterate_delays(review)) if review.flow.steps is None else []
    if not delays:
        return
    stated = sorted(set(iterate_stated_millis(review.design, review.flow)))
    for name, line, millis in delays:
        if stated and not any(abs(millis - expected) <= expected / 100 for expected in stated):
            listed = " or ".join(f"{expected:.0f}" for expected in stated[:5])
            message = f"{name} is {millis:.0f} ms, and the design states {listed} ms"
            finding = review.create_finding("spec-delay", line, message, "write the design's duration, in milliseconds")
            yield evolve(finding, remedy="replan-after-fix")


def _iterate_delays(review: ReviewContext) -> Iterator[tuple[str, int, float]]:
    """Yield the name, line and milliseconds of each constant delay that does not come from a design's property."""
    written = [
        ("delay", expression.line, expression.text)
        for expression in review.parsed_file.expressions
        if expression.owner.name == "delay"
    ]
    for element in review.list_nodes("aggregate"):
        written += [
            (key, element.get_line(key), element.get_text(key)) for key in ("completionTimeout", "completionInterval")
        ]
    for name, line, text in written:
        if any(f"{{{{{key}" in text for key in review.design.properties):
            continue
        try:
            millis = parse_millis(review.resolve_placeholders(text).strip())
        except ValueError:
            continue  # absent, or computed from the message
        if millis > 0:
            yield name, line, millis
