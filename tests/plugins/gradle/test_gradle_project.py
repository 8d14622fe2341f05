"""What is generated for a Gradle build, what is refused, and how Gradle's errors are reported."""

import pytest

from camel_kit_build.gradle.build import GradleBuild
from camel_kit_core.api import ProcessResult, Refusal
from camel_kit_jvm.gradle.copies import copy_other_projects
from camel_kit_jvm.gradle.runner import find_gradle
from camel_kit_jvm.snapshot import read_snapshot, write_snapshot
from camel_kit_jvm.toolchains import compute_toolchain_key
from camel_kit_project.support import require_supported_project
from camel_kit_verify.execution.gradle_analysis import find_reason_for_gradle
from camel_kit_verify.failures.gradle_output import parse_gradle_findings
from tests.support import write_files
from tests.support.existing_projects import copy_project
from tests.support.jvm import create_quiet_context, write_generated_project
from tests.support.sample_design import convert_to_kafka, format_sample_design

DESIGN = convert_to_kafka(format_sample_design(steps=True))
CAMEL = "dependencies { api 'org.apache.camel:camel-core:4.22.3' }\n"


@pytest.mark.parametrize(
    ("name", "script", "expected_lines"),
    [
        (
            "build.gradle",
            "dependencies {\r\n\tapi platform('org.apache.camel:camel-bom:4.22.3') // é }\r\n}",
            "\timplementation 'org.apache.camel:camel-kafka'\r\n",
        ),
        (
            "build.gradle.kts",
            'val v = "4.22.3"\ndependencies {\n  api("org.apache.camel:camel-core:$v")\n}\n',
            '  implementation("org.apache.camel:camel-kafka:$v")\n',
        ),
        (
            "build.gradle",
            CAMEL,
            "\ndependencies {\n    implementation 'org.apache.camel:camel-kafka:4.22.3'\n",
        ),
    ],
)
def test_generation_only_adds_lines_to_script_once(tmp_path, name, script, expected_lines):
    (tmp_path / name).write_bytes(script.encode())
    write_generated_project(tmp_path, DESIGN)
    text = (tmp_path / name).read_bytes().decode()
    assert expected_lines in text
    lines = iter(text.splitlines())
    assert all(line in lines for line in script.splitlines())
    assert text.count("test-harness/camel-kit.gradle") == 1
    assert "kafka_2.13" in (tmp_path / "test-harness/camel-kit.gradle").read_text()
    assert not (tmp_path / "pom.xml").exists()
    write_generated_project(tmp_path, DESIGN)
    assert (tmp_path / name).read_bytes().decode() == text


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"build.gradle": "plugins { id 'io.quarkus' }"}, "Quarkus only under Maven"),
        ({"build.gradle": CAMEL.replace("4.22.3", "3.7.6")}, "is on Camel 3.7.6"),
        ({"build.gradle": 'dependencies { api "org.apache.camel:camel-core:${Versions.camel}" }'}, "camel.version="),
        ({"build.gradle": f"apply plugin: 'war'\n{CAMEL}"}, "a servlet container"),
        ({"build.gradle": f"sourceSets.main.java.srcDirs = ['src']\n{CAMEL}"}, "use the standard layout"),
        (
            {"build.gradle": CAMEL, "gradle/wrapper/gradle-wrapper.properties": "distributionUrl=/gradle-6.9-bin.zip"},
            "selects Gradle 6.9",
        ),
    ],
)
def test_unsupported_build_is_refused_with_cause(tmp_path, files, expected):
    with pytest.raises(Refusal, match=expected):
        require_supported_project(write_files(tmp_path, files))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("plugins { id 'application' }\ntest { useJUnitPlatform() }", ""),
        ("plugins { kotlin('jvm') version '2.2.0' }", "the plugin org.jetbrains.kotlin.jvm can affect the tests"),
        ("processResources { expand(a: 1) }", "a build script uses processResources"),
        ("dependencies { annotationProcessor 'a:lombok:1' }", "the build has the annotation processor lombok"),
    ],
)
def test_daemon_runs_only_plain_builds(tmp_path, script, expected):
    assert find_reason_for_gradle(GradleBuild(write_files(tmp_path, {"build.gradle": script}))) == expected


@pytest.mark.parametrize(
    ("cause", "expected_rule", "expected_text"),
    [
        ("   > Could not find org.acme:rates:1.2.\n     Searched in", "artifact-unavailable", "org.acme:rates:1.2 is"),
        ("   > Could not find org.acme:rates:.\n", "wrong-artifact-name", "org.acme:rates has no version"),
        ("> Could not GET 'https://example.com/a.pom'.", "repository-unreachable", "Could not GET"),
        ("> Could not find method implementaton()", "build-tool", "implementaton()"),
    ],
)
def test_failure_is_classified(cause, expected_rule, expected_text):
    stderr = f"FAILURE: Build failed.\n\n* What went wrong:\nExecution failed.\n{cause}\n\n* Try:\n> Run with --info"
    (finding,) = parse_gradle_findings(ProcessResult(1, "", stderr), "build")
    assert finding.rule == expected_rule
    assert expected_text in finding.message
    assert "--info" not in finding.message


@pytest.mark.integration
def test_toolchain_key_follows_build_files_and_siblings_in_any_copy(tmp_path):
    stale_files = {"gradlew": "", "gradlew.bat": "", "rates/build/test-results/test/TEST-old.xml": ""}
    root = copy_project("gradle-kotlin", tmp_path / "billing", stale_files)
    assert find_gradle(root / "app").parent == root
    copy = copy_other_projects(root / "app", tmp_path / "scratch")
    write_snapshot(read_snapshot(root / "app"), copy)
    assert not (copy.parent / "rates/build").exists()
    context = create_quiet_context(tmp_path)
    key = compute_toolchain_key(root / "app", context)
    write_files(copy, {"src/main/java/Added.java": ""})
    assert compute_toolchain_key(copy, context) == key
    for name in ("rates/src/main/resources/rates.csv", "gradle.properties", "app/test-harness/camel-kit.gradle"):
        write_files(root, {name: "a=1"})
        previous_key, key = key, compute_toolchain_key(root / "app", context)
        assert key != previous_key, name
