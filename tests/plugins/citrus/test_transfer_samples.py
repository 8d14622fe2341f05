"""Model-written SFTP and mail flows that misbehaved on real servers pass only with their safe defaults."""

import subprocess

import pytest

from camel_kit_maven.tools import find_java
from tests.support.jvm import NEEDS_MAVEN
from tests.support.production_samples import SAMPLES, complete_sample_flow, read_sample, read_single_flow_design

# The samples are written for this version of Camel.
pytestmark = [*NEEDS_MAVEN, pytest.mark.parametrize("harness", ["4.22.3"], indirect=True)]


@pytest.mark.parametrize(
    ("flow_id", "default", "expected_failure"),
    [
        ("mail-send", "&useHeaderSubject=true", "header Subject is missing"),
        ("mail-send", "&useHeaderRecipients=true", "header To is 'fallback@example.com'"),
        ("mail-send", ";charset=UTF-8", "has no charset"),
        ("report-pickup", "&move=.camel", "The route does not end"),
    ],
)
def test_sample_flow_passes_only_with_default(harness, tmp_path, flow_id, default, expected_failure):
    design = read_single_flow_design("standins-design.md", flow_id)
    *_, files = complete_sample_flow(tmp_path, design, flow_id)
    assert harness.get_failures(design, files=files) == {}
    assert expected_failure in harness.get_failure_message(design, default, "", files=files)


def test_price_import_passes_only_with_subject_default(harness, tmp_path):
    javac = [find_java().with_name("javac"), "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", harness.class_path]
    subprocess.run([*javac, "-d", harness.directory / "classes", SAMPLES / "PriceRows.java"], check=True)
    archive = "    filesAfter: [\"@matches('archive/prices_1-[0-9]+[.]csv')@\"]\n  - name: bad rows"
    design = read_sample("csv-design.md").replace("  - name: bad rows", archive)
    design = design.replace("      error: true\n", "      error: true\n    filesAfter: [error/prices_4.csv]\n")
    *_, files = complete_sample_flow(tmp_path, design, "price-import")
    assert harness.get_failures(design, files=files) == {}
    failure = harness.get_failure_message(design, "&useHeaderSubject=true", "", files=files, only="Excel")
    assert "header Subject is missing" in failure
