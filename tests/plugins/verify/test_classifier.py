"""The files in `captured` are the output of real Maven and Camel, with this project's paths and repository renamed."""

import json
import re
import typing
from pathlib import Path

import pytest

from camel_kit_citrus.harness_result import parse_harness_result
from camel_kit_core.evidence import Remedy
from camel_kit_core.util.processes import ProcessResult
from camel_kit_verify.evaluation import build_failure_finding
from camel_kit_verify.failures.build_output import parse_maven_findings
from camel_kit_verify.failures.classifier import classify_failure, load_failure_classes
from camel_kit_verify.repairs.proposers import PROPOSERS
from tests.support import REPOSITORY

CAPTURED = Path(__file__).with_name("captured")


def parse_captured_output(name, check="build"):
    return parse_maven_findings(
        ProcessResult(1, (CAPTURED / f"maven-{name}.txt").read_text(encoding="utf-8"), ""), check
    )


@pytest.mark.parametrize(
    ("name", "rule", "remedy"),
    [
        ("no-version", "wrong-artifact-name", "replan"),
        ("offline", "repository-unreachable", "escalate"),
        ("quarkus-extension", "artifact-unavailable", "replan-after-fix"),
        ("missing-plugin", "build-tool", "escalate"),
        ("broken-pom", "build-tool", "escalate"),
        ("java-release", "build-tool", "escalate"),
    ],
)
def test_parse_maven_findings_classifies_captured_output(name, rule, remedy):
    assert [(finding.rule, finding.remedy) for finding in parse_captured_output(name)] == [(rule, remedy)]


@pytest.mark.parametrize("name", ["two-missing", "missing-again"])
@pytest.mark.parametrize(("check", "remedy"), [("build", "replan-after-fix"), ("probe", "replan")])
def test_parse_maven_findings_names_each_missing_artifact(name, check, remedy):
    assert [(finding.message, finding.remedy) for finding in parse_captured_output(name, check)] == [
        (f"org.apache.camel:camel-{artifact}:4.22.3 is not in the Maven repository", remedy)
        for artifact in ("jsonpath", "jq")
    ]
    artifacts = [finding.facts["artifact"] for finding in parse_captured_output(name, check)]
    assert artifacts == ["org.apache.camel:camel-jsonpath", "org.apache.camel:camel-jq"]


def test_parse_maven_findings_locates_compiler_errors():
    assert [(finding.file, finding.line, finding.message) for finding in parse_captured_output("compiler")] == [
        ("src/main/java/A.java", 1, "cannot find symbol: class Foo"),
        ("src/main/java/A.java", 1, "incompatible types: java.lang.String cannot be converted to int"),
    ]


@pytest.mark.parametrize(
    "case",
    json.loads((CAPTURED / "camel-starts.json").read_text(encoding="utf-8")),
    ids=lambda case: case["description"],
)
def test_build_failure_finding_classifies_captured_startup_failure(case):
    finding = build_failure_finding(parse_harness_result(case), "startup")
    assert finding.rule == case["class"]
    assert finding.facts == case["facts"]


# Docker's wording, as its users report it; these were not captured from a daemon.
@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("Error response from daemon: pull access denied for shop, repository does not exist", "private-image"),
        ("Error response from daemon: manifest for shop:7.2 not found: manifest unknown", "image-tag"),
        ("Bind for 0.0.0.0:5432 failed: port is already allocated", "port-in-use"),
    ],
)
def test_classify_failure_recognizes_docker_errors(line, rule):
    assert classify_failure(line).failure_class.id == rule


def test_classify_failure_ignores_advice_in_output():
    finding = classify_failure("Something new. To fix it, run: make clean").to_finding("build")
    assert (finding.rule, finding.remedy, finding.fix) == ("unclassified", "escalate", "")


def test_failure_classes_are_valid_and_documented():
    manual = (REPOSITORY / "docs/verify.md").read_text(encoding="utf-8")
    for failure_class in load_failure_classes().values():
        assert {failure_class.remedy, failure_class.in_probe} <= {*typing.get_args(Remedy), None}
        for pattern in failure_class.patterns:
            assert set(re.findall(r"\{(\w+)\}", failure_class.message)) <= set(re.compile(pattern).groupindex)
        assert f"`{failure_class.id}`" in manual
    assert PROPOSERS.keys() <= load_failure_classes().keys()
