"""Examples that assert on log lines."""

import pytest

from tests.support.harness import build_design_text
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

DESIGN = build_design_text(
    """
from: timer:tick?period=1000
to: {log: "log:step:*", audit: "log:audit?level=ERROR"}
steps:
  - log: {message: started}
  - log: {message: finished, loggingLevel: "{{finish.level}}"}
  - to: {uri: "log:audit?level=ERROR"}
examples:
  - name: two runs
    given: {wait: 2s}
    expect:
      log: [{body: started, level: INFO}, {body: finished, level: warn}, {body: started}, {body: finished}]
      audit: {level: ERROR, times: 2}
""",
    project="properties: {finish.level: WARN}",
)


def test_log_lines_pass_with_expected_text_level_and_order(harness):
    assert harness.get_failures(DESIGN) == {}


@pytest.mark.parametrize(
    ("before", "after", "expected_message"),
    [
        ("{{finish.level}}", "DEBUG", "the level is 'DEBUG', not 'WARN'"),
        ("level=ERROR", "level=INFO", "the level is 'INFO', not 'ERROR'"),
        ("finished", "done", "the body differs"),
    ],
)
def test_log_line_fails_with_other_level_or_text(harness, before, after, expected_message):
    assert expected_message in harness.get_failure_message(DESIGN, before, after)
