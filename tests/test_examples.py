"""Each design in docs/examples ships without a model, from a copy of its directory."""

import json
import re
import shutil
import subprocess

import pytest

from camel_kit_design.loader import parse_design
from tests.support import EXAMPLES, REPOSITORY, run_cli, write_files
from tests.support.jvm import NEEDS_MAVEN

pytestmark = NEEDS_MAVEN

EXAMPLE_NAMES = sorted(path.parent.name for path in EXAMPLES.glob("*/design-spec.md"))
CI_EXAMPLE_NAMES = {"accounts-api", "payment-messaging"}
EXTENDED_DESIGNS = sorted((REPOSITORY / "tests" / "designs").iterdir())


def copy_design(source, directory):
    root = shutil.copytree(source, directory / source.name)
    return root, parse_design((root / "design-spec.md").read_text(encoding="utf-8"))


def run_ship(root):
    return run_cli("ship", "design-spec.md", "--ask", "never", cwd=root)


def parse_results(report, heading):
    """Return each name's result from the table under `heading` in the verification `report`."""
    rows = report.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return dict(re.findall(r"(?m)^\| (.+?) \| ([A-Z]+) \|", rows))


def test_readme_lists_every_example():
    listed = re.findall(r"\]\(([\w-]+)/design-spec\.md\)", (EXAMPLES / "README.md").read_text(encoding="utf-8"))
    assert sorted(listed) == EXAMPLE_NAMES


@pytest.mark.parametrize(
    "source",
    [
        *(
            pytest.param(EXAMPLES / name, marks=() if name in CI_EXAMPLE_NAMES else pytest.mark.extended)
            for name in EXAMPLE_NAMES
        ),
        *(pytest.param(path, marks=pytest.mark.extended) for path in EXTENDED_DESIGNS),
    ],
    ids=lambda source: source.name,
)
def test_ship_proves_every_criterion_of_example(tmp_path, source):
    root, design = copy_design(source, tmp_path)
    result = run_ship(root)
    assert result.returncode == 0, result.stdout + result.stderr
    verdict = "1 check skipped" if design.services else "All checks passed"  # starting the services needs Docker
    assert result.stdout.endswith(f"Pipeline complete. {verdict}.\n")

    report = (root / "docs" / "verification-report.md").read_text(encoding="utf-8")
    criteria = [example.criterion for flow in design.flows.values() for example in flow.examples]
    assert f"**PASS**: {len(criteria)} of {len(criteria)} criteria proven" in report
    assert parse_results(report, "Criteria") == dict.fromkeys(criteria, "PASS")
    checks = parse_results(report, "Checks")
    assert checks.pop("probe-services", None) == ("SKIPPED" if design.services else None)
    assert set(checks.values()) == {"PASS"}
    assert "## Steps that no test reached\n\nNone." in report
    assert not re.search(r"(?m)^\| (sql|jms|file|http):.*\| stand-in", report)

    for mapping in root.glob("src/main/resources/kaoto-datamapper-*.xsl"):
        entry = json.loads((root / ".kaoto").read_bytes())[mapping.stem]
        assert entry["xsltPath"] == mapping.name
    if design.services:
        assert list_compose_services(root) == {service.name for service in design.services}


def list_compose_services(root):
    if not shutil.which("docker-compose"):
        pytest.skip("the example shipped, but docker-compose is not installed to read its services")
    config = subprocess.run(["docker-compose", "config", "--services"], cwd=root, capture_output=True, check=True)
    return set(config.stdout.decode().split())


def test_ship_publishes_nothing_without_required_servers(tmp_path):
    root, design = copy_design(EXAMPLES / "payment-messaging", tmp_path)
    write_files(root, {".camel-kit/config.properties": f"test.database.programs={tmp_path}\n"})
    result = run_ship(root)
    assert result.returncode != 0
    assert "All checks passed" not in result.stdout
    for example in design.flows["payment-announcement"].examples:
        assert f"{example.criterion}: not proven: it needs a real database: Docker" in result.stdout
    assert not (root / "pom.xml").exists()
