"""The design check rejects a default read lock that is longer than a time limit of the requirements."""

import pytest

from camel_kit_core.api import DesignInput, DesignSummary, compute_digest, create_context
from camel_kit_stages.design_reader import read_design
from tests.support.harness import build_design_text

SFTP_SOURCE = "sftp://{{sftp.host}}/prices?antInclude=*.csv"
LIMIT = "Each list must be loaded within 30 seconds of the upload."


@pytest.mark.parametrize(
    ("source", "requirements", "expected_delays"),
    [
        (SFTP_SOURCE, LIMIT, [30]),
        ("file:in", "Copy each file in under five\nseconds.", [10]),
        ("file:in", LIMIT, []),
        (f"{SFTP_SOURCE}&readLock=none", LIMIT, []),
        (f"{SFTP_SOURCE}&readLockMinAge=5000", LIMIT, []),
        (SFTP_SOURCE, "Files are loaded within 30 seconds of the database's return.", []),
        (SFTP_SOURCE, "Poll every 5 seconds, and load a list within 5 minutes.", []),
        ("file:in", "Copy files within 10 minutes. Wait at most 5 seconds for the ERP.", []),
        ("file:in", "For each file, the ERP answers within 5 seconds.", []),
        ("direct:in", LIMIT, []),
    ],
)
def test_default_minimum_age_must_fit_the_time_limit(tmp_path, source, requirements, expected_delays):
    examples = "examples: [{name: copies, given: {body: a}, expect: {out: {body: a}}}]"
    text = build_design_text(
        f"from: '{source}'\nto: {{out: 'file:out'}}\n{examples}", project="properties: {sftp.host: localhost}"
    )
    design_input = DesignInput(text, "design.md", tmp_path, compute_digest, requirements=requirements)

    result = read_design(design_input, create_context(tmp_path))

    findings = () if isinstance(result, DesignSummary) else result
    assert len(findings) == len(expected_delays), findings
    for finding, delay in zip(findings, expected_delays, strict=True):
        assert f"unchanged for {delay} s" in finding.message
        assert "readLock=none" in finding.fix
