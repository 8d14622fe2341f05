"""The Java sources in this repository: their Maven build, and the rules that they share with the Python code."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from camel_kit_catalog.versions import get_pinned_coordinates
from camel_kit_core.bootstrap import create_context
from camel_kit_maven.runner import run_maven
from camel_kit_review.uri_matcher import matches_address
from camel_kit_routes.uris import parse_uri
from tests.support import REPOSITORY

PLUGINS = REPOSITORY / "plugins"
HARNESS = PLUGINS / "camel_kit_citrus" / "harness"
URI_CASES = json.loads((HARNESS / "src/test/resources/uri-matching.json").read_bytes())


@pytest.mark.jvm
@pytest.mark.skipif(not shutil.which("mvn"), reason="needs Maven")
def test_java_sources_compile_pass_unit_tests_and_are_formatted(tmp_path):
    shutil.copytree(PLUGINS, tmp_path / "plugins", ignore=shutil.ignore_patterns("target", "__pycache__", "*.py"))
    root = tmp_path / HARNESS.relative_to(REPOSITORY)
    process = run_maven(root, ["verify"], create_context(root))
    assert process.exit_code == 0, process.stdout
    reports = [ElementTree.parse(path).getroot() for path in root.glob("target/surefire-reports/TEST-*.xml")]
    assert len(reports) == len(list(HARNESS.glob("src/test/**/*Test.java")))
    assert sum(int(report.get("tests")) - int(report.get("skipped")) for report in reports) > len(URI_CASES)


def test_harness_pom_uses_pinned_library_versions():
    pom = ElementTree.parse(HARNESS / "pom.xml").getroot()
    versions = {
        item.findtext("{*}artifactId"): item.findtext("{*}version") for item in pom.iterfind(".//{*}dependency")
    }
    for artifact in ("citrus-base", "citrus-yaml", "minimal-json", "junit-jupiter", "testcontainers"):
        assert get_pinned_coordinates(artifact).endswith(f":{artifact}:{versions[artifact]}")


@pytest.mark.parametrize("case", URI_CASES, ids=lambda case: f"{case['pattern']} {case['uri']}")
def test_reviewer_uri_matcher_agrees_with_harness_cases(case):
    actual, pattern = (parse_uri(case[key], {}, None) for key in ("uri", "pattern"))
    assert matches_address(actual, pattern) is case["matches"]


def test_private_fields_are_accessed_only_by_designated_classes():
    # Only access by name depends on a version. Listing all fields of a class, with getDeclaredFields, does not.
    access = re.compile(r"(read|write)PrivateField|getDeclaredField\b")
    classes = {path.stem for path in PLUGINS.rglob("*.java") if access.search(path.read_text(encoding="utf-8"))}
    # The Quarkus adapter reads a field of Quarkus, and none of Camel.
    assert classes == {"CamelInternals", "QuarkusBuild", "ReflectionUtils", "ReflectionUtilsTest"}
