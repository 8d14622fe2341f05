"""Reading Gradle builds without a JVM."""

import random
from contextlib import suppress

import pytest

from camel_kit_build.detection import detect_build
from camel_kit_build.gradle.syntax import MAX_BLOCK_DEPTH
from camel_kit_build.model import BuildKind
from camel_kit_catalog.versions import CamelTarget, detect_target
from camel_kit_core.api import Refusal
from tests.support import write_files

CATALOG = """
[versions]
camel = "4.17.0"
[libraries]
camel-bom = { module = "org.apache.camel:camel-bom", version.ref = "camel" }
camel-core = { group = "org.apache.camel", name = "camel-core" }
camel_kafka = "org.apache.camel:camel-kafka:4.17.0"
[bundles]
camel = ["camel-core", "camel_kafka"]
[plugins]
boot = { id = "org.springframework.boot", version = "3.5.16" }
"""
KAFKA = "org.apache.camel:camel-kafka"


def list_coordinates(directory):
    pom = detect_build(directory).read_declarations()
    return [f"{item.coordinates} {item.scope}" for item in (*pom.boms, *pom.dependencies)]


@pytest.mark.parametrize(
    ("preamble", "declaration"),
    [
        ("", f"implementation '{KAFKA}:4.17.0' // it's needed"),
        ("", f'api("{KAFKA}:4.17.0") {{ exclude(group = "a") }}'),
        ("", f'"implementation"("{KAFKA}:$fromProperties")'),
        ("", f'add("implementation", "{KAFKA}:${{property("fromProperties")}}")'),
        ("ext { v = '4.17.0' }", f"implementation '{KAFKA}:' + v"),
        ("ext.versions = [a: '1',\n  camel: '4.17.0']", f'implementation "{KAFKA}:${{versions.camel}}"'),
        ("def v = '4.17.0'", "implementation group: 'org.apache.camel',\n name: 'camel-kafka', version: v"),
        ('extra["v"] = "4.17.0"', f'implementation("{KAFKA}:${{extra["v"]}}")'),
        ('val v by extra("4.17.0")', 'implementation("org.apache.camel", "camel-kafka", v)'),
        ("val fromProperties: String by project", f'implementation("{KAFKA}:$fromProperties")'),
        ("", "implementation libs.camel.kafka"),
        ("", f'implementation("{KAFKA}:${{libs.versions.camel.get()}}")'),
    ],
)
def test_declarations_have_dependency_in_each_notation(tmp_path, preamble, declaration):
    script = f"{preamble}\n/* dependencies {{ api 'a:b:1' }} */\ndependencies {{\n  {declaration}\n}}\n"
    write_files(
        tmp_path,
        {"build.gradle": script, "gradle.properties": "fromProperties=4.17.0", "gradle/libs.versions.toml": CATALOG},
    )
    assert list_coordinates(tmp_path) == [f"{KAFKA}:4.17.0 compile"]
    assert detect_target(tmp_path) == CamelTarget("main", "4.17.0")
    assert detect_build(tmp_path).read_declarations().remote_parent is None


def test_subproject_inherits_from_parent_convention_plugin_and_sibling(tmp_path):
    write_files(
        tmp_path,
        {
            "settings.gradle.kts": 'include(\n  "services:orders",\n  ":shared-code", "other")\n'
            'project(":shared-code").projectDir = file("lib")',
            "gradle/libs.versions.toml": CATALOG,
            "build.gradle.kts": "subprojects { dependencies { implementation(platform(libs.camel.bom)) } }\n"
            'project(":other") { dependencies { api("only:other:1") } }\ndependencies { api("only:root:1") }',
            "buildSrc/src/main/kotlin/demo.java.gradle.kts": "plugins { java }\n"
            "java { toolchain { languageVersion = JavaLanguageVersion.of(21) } }",
            "services/orders/build.gradle.kts": 'plugins { id("demo.java") }\ndependencies {\n'
            '  implementation(projects.sharedCode)\n  testImplementation("junit:junit:4.13.2")\n}',
            "lib/build.gradle.kts": "dependencies { api(libs.bundles.camel) }",
            "other/src/main/java/A.java": "",
        },
    )
    orders = detect_build(tmp_path / "services/orders")
    assert set(list_coordinates(orders.directory)) == {
        "org.apache.camel:camel-bom:4.17.0 import",
        "junit:junit:4.13.2 test",
        "org.apache.camel:camel-core: compile",
        f"{KAFKA}:4.17.0 compile",
    }
    assert (orders.root_directory, orders.list_siblings()) == (tmp_path, [tmp_path / "lib"])
    assert (orders.read_declarations().java_release, orders.read_declarations().remote_parent) == (21, None)
    assert detect_build(tmp_path).is_aggregator
    assert detect_build(tmp_path).list_modules() == [orders.directory, tmp_path / "lib", tmp_path / "other"]
    assert "only:other:1 compile" in list_coordinates(tmp_path / "other")
    assert detect_build(tmp_path / "gradle").kind is BuildKind.NONE


def test_target_is_spring_boot_with_dependency_management(tmp_path):
    script = """
    plugins { alias(libs.plugins.boot); id 'io.spring.dependency-management' version '1.1.7' }
    sourceCompatibility = JavaVersion.VERSION_17
    ext { set('camelVersion', "3.12.0") }
    dependencyManagement { imports { mavenBom "org.apache.camel.springboot:camel-spring-boot-bom:${camelVersion}" } }
    """
    write_files(tmp_path, {"build.gradle": script, "gradle/libs.versions.toml": CATALOG})
    assert detect_target(tmp_path) == CamelTarget("spring-boot", "3.12.0")
    assert "org.springframework.boot:spring-boot-dependencies:3.5.16 import" in list_coordinates(tmp_path)
    assert detect_build(tmp_path).read_declarations().java_release == 17


@pytest.mark.parametrize(
    "script",
    [
        "dependencies { if (useKafka) { implementation 'a:b:1' } }",
        "dependencies { implementation Deps.kafka }",
        "dependencies { ['kafka'].each { implementation \"org.apache.camel:camel-$it\" } }",
        "plugins { id 'company.conventions' }",
        "apply from: 'https://example.com/common.gradle'",
        "configure(subprojects.findAll()) { dependencies { api 'a:b:1' } }",
    ],
)
def test_declarations_are_incomplete_with_computed_dependencies(tmp_path, script):
    write_files(tmp_path, {"build.gradle": script})
    pom = detect_build(tmp_path).read_declarations()
    assert pom.remote_parent
    assert not pom.dependencies


def test_target_is_unknown_with_conditional_version(tmp_path):
    script = f"def v = '4.17.0'\nif (isOld) {{ v = '3.0.0' }}\ndependencies {{ api \"{KAFKA}:$v\" }}"
    write_files(tmp_path, {"build.gradle": script})
    assert detect_target(tmp_path) is None


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"build.gradle": "a {" * (MAX_BLOCK_DEPTH + 1)}, "build.gradle:1 cannot be read: blocks are nested"),
        ({"build.gradle": "", "gradle/libs.versions.toml": "libraries = 1"}, "is not a valid version catalog"),
    ],
)
def test_reader_refuses_invalid_files(tmp_path, files, expected):
    write_files(tmp_path, files)
    with pytest.raises(Refusal, match=expected):
        detect_build(tmp_path).read_declarations()


def test_reader_returns_only_valid_coordinates_for_random_scripts(tmp_path):
    generator = random.Random(15)
    tokens = [*"{}()[]'\",=+:$\n\\.", "/*", '"""', "${", " ", "dependencies {", "api ", "platform(", "project("]
    tokens += ["'a:b:1'", "apply from: 'build.gradle'", "plugins {", "include ", "def v = v + v\n", "name: ", "ext"]
    dependency_count = 0
    for _ in range(300):
        text = "dependencies { api " + "".join(generator.choices(tokens, k=generator.randrange(30)))
        write_files(tmp_path, {"build.gradle": text, "settings.gradle": text})
        with suppress(Refusal):
            dependencies = detect_build(tmp_path).read_declarations().dependencies
            assert all(item.group.isalnum() and item.line > 0 for item in dependencies), text
            dependency_count += len(dependencies)
    assert dependency_count


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
def test_comment_ends_at_each_line_ending(tmp_path, line_ending):
    lines = ["// the routes", "dependencies {", f"implementation '{KAFKA}:4.17.0'", "}"]
    (tmp_path / "build.gradle").write_bytes(line_ending.join(lines).encode())
    [dependency] = detect_build(tmp_path).read_declarations().dependencies
    assert (dependency.coordinates, dependency.line) == (f"{KAFKA}:4.17.0", 3)
