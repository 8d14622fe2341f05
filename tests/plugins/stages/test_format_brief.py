"""The lines of the design format that a designer reads only if the requirements call for them."""

import re

import pytest

from camel_kit_templates import render_template_file

MARKERS = ("log:step:", "A circuit breaker", "camel-groovy", "name a means", "profiles:", "simulate it", "dummy-api")
MARKERS += ("a time limit", "`variables`", "lets that time pass", "readLock=none")


@pytest.mark.parametrize(
    ("requirements", "expected_markers"),
    [
        ("Copy each Kafka record to a queue.", []),
        ("Log each Kafka record.", ["log:step:"]),
        ("Group the words of a sentence.", ["log:step:", "lets that time pass"]),
        ("Read the topic from an environment variable.", []),
        ("Keep the topic in a variable.", ["`variables`"]),
        ("Send the queue's messages after 10 seconds.", ["lets that time pass"]),
        ("Call the HTTP service through a circuit breaker.", ["A circuit breaker", "name a means"]),
        ("The breaker opens after two failed HTTP calls.", ["A circuit breaker", "name a means"]),
        ("Filter the Kafka records with jq.", ["name a means"]),
        ("The prod profile has another topic.", ["profiles:"]),
        ("The provider declines the second order, which is logged.", ["log:step:", "simulate it"]),
        ("Filter the files with a Groovy script.", ["camel-groovy"]),
        ("Each HTTP request must have our shared token.", ["dummy-api"]),
        ("Send the value of PARTNER_KEY over HTTP.", ["dummy-api"]),
        ("Upload each record by SFTP, and resume within 30 seconds of an outage.", ["a time limit", "readLock=none"]),
        ("Upload each record by SFTP.", []),
        ("Copy each record to Kafka, keyed by its id.", []),
    ],
)
def test_format_has_only_relevant_lines(tmp_path, requirements, expected_markers):
    text = render_template_file(
        "briefs/_format.md.j2",
        project=tmp_path,
        inventory="",
        current="",
        data_file_names=[],
        needs=lambda pattern: re.search(pattern, requirements, re.IGNORECASE),
    )

    assert [marker for marker in MARKERS if marker in text] == expected_markers
