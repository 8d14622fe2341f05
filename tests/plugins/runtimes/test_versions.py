"""The versions in a generated POM, on each runtime."""

import pytest

from camel_kit_maven.pom import read_pom
from camel_kit_project.checksum_header import add_checksum_header
from tests.support.designs import format_design_text, format_flow_text
from tests.support.second_ship import publish_unverified

pytestmark = pytest.mark.integration


@pytest.mark.parametrize(
    ("runtime", "older_versions"),
    [
        ("main", {">3.7.0<": ">3.6.4<", ">7.1.0<": ">7.0.2<"}),
        ("spring-boot", {">4.2.0<": ">4.1.3<"}),
        ("quarkus", {">3.34.1<": ">3.33.2<", ">io.quarkus.platform<": ">io.quarkus<", ">6.2.19<": ">6.2.15<"}),
    ],
)
def test_generated_pom_starts_on_java_25_and_retains_older_versions(tmp_path, runtime, older_versions):
    flow = format_flow_text("store", to="sql:select 1", extra_keys="steps: [{to: 'sql:select 1'}]\n")
    design = format_design_text(flow, project=f"name: shop\nruntime: {runtime}\n")
    path = publish_unverified(tmp_path, design) / "pom.xml"
    assert read_pom(path).java_release == 25
    text = path.read_text(encoding="utf-8").partition("\n")[2]
    for current, older in (older_versions | {">25<": ">17<"}).items():
        assert current in text
        text = text.replace(current, older)
    expected = add_checksum_header("pom.xml", text)
    path.write_text(expected, encoding="utf-8")

    publish_unverified(tmp_path, design)

    assert path.read_text(encoding="utf-8") == expected
