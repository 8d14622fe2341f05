"""The files that make a generated project deployable."""

import random
import re

import pytest

from camel_kit_project.deployment.variables import find_variables
from camel_kit_syntax.yaml_tree import convert_to_data, parse_yaml
from tests.support import write_files
from tests.support.designs import format_design_text, format_flow_text

PROJECT = """\
name: Order_Relay
properties:
  camel.component.kafka.brokers: localhost:19092
  partner.apiKey: "{{env:PARTNER_KEY}}"
  partner.region: "{{env:REGION:hidden-default}}"
  partner.host: hidden-host:8081
  "a|b <script>": x
"""
DATABASE = """\
services: [{name: database, image: "%s", ports: [5432]}]
database: {schema: "create table orders (id int)"}
"""
DOCUMENTS = ("README.md", "Dockerfile", ".dockerignore", ".gitignore")
LAUNCHER_DIRECTORY = "src/main/java/com/example/launcher"
REQUIRED_VARIABLES_FILE = "src/main/resources/required-variables.txt"
USER_POM = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.acme</groupId>
  <artifactId>legacy</artifactId>
  <version>1</version>
</project>
"""


def format_design(project=PROJECT, **flow_options):
    return format_design_text(format_flow_text("relay", **flow_options), project=project)


def read_file(root, name):
    return (root / name).read_text(encoding="utf-8")


def read_services(root):
    return convert_to_data(parse_yaml(read_file(root, "docker-compose.yaml")))["services"]


def test_readme_names_variables_and_no_value(build, tmp_path):
    build(format_design())
    required, optional = read_file(tmp_path, "README.md").split("## Optional variables")
    assert "| `PARTNER_KEY` | `partner.apiKey` |" in required
    assert "| `REGION` | `partner.region` |" in optional
    assert "| `PARTNER_HOST` | `partner.host` |" in optional
    assert "java -jar target/Order_Relay-1.0.0-SNAPSHOT.jar\n" in required
    assert "docker build --tag order-relay .\n" in required
    assert [name for name in DOCUMENTS if re.search("hidden|script", read_file(tmp_path, name))] == []


@pytest.mark.parametrize(
    ("runtime", "jar"), [("main", "application"), ("spring-boot", "application"), ("quarkus", "quarkus-run")]
)
def test_dockerfile_runs_jar_as_non_root_user(build, tmp_path, runtime, jar):
    build(format_design(f"{PROJECT}runtime: {runtime}\n"))
    lines = read_file(tmp_path, "Dockerfile").splitlines()
    assert {"FROM eclipse-temurin:25-jre", "USER 10001"} <= set(lines)
    assert lines[-1].endswith(f'"-jar", "/app/{jar}.jar"]')


def test_generated_project_keeps_updating_after_pom_is_edited(build, tmp_path):
    build(format_design())
    write_files(tmp_path, {"pom.xml": read_file(tmp_path, "pom.xml").replace("release>25<", "release>21<")})
    build(format_design(PROJECT.replace("PARTNER_KEY", "NEW_KEY")))
    assert "FROM eclipse-temurin:21-jre" in read_file(tmp_path, "Dockerfile")
    assert "`NEW_KEY`" in read_file(tmp_path, "README.md")
    assert read_file(tmp_path, REQUIRED_VARIABLES_FILE).endswith("\nNEW_KEY partner.apiKey\n")


@pytest.mark.parametrize("is_generated_first", [True, False])
def test_user_documents_stay_unchanged(build, tmp_path, is_generated_first):
    if is_generated_first:
        build(format_design())
    expected = {name: (read_file(tmp_path, name) if is_generated_first else "") + "# mine\n" for name in DOCUMENTS}
    write_files(tmp_path, expected)
    build(format_design(PROJECT.replace("PARTNER_KEY", "NEW_KEY")))
    assert {name: read_file(tmp_path, name) for name in DOCUMENTS} == expected


def test_readme_is_not_generated_beside_readme_in_other_format(build, tmp_path):
    write_files(tmp_path, {"Readme.adoc": "= Mine\n"})
    assert "README.md" not in build(format_design())


def test_existing_project_keeps_its_packaging(build, tmp_path):
    write_files(tmp_path, {"pom.xml": USER_POM})
    paths = build(format_design())
    assert [path for path in paths if path in DOCUMENTS or re.search("launcher|required|compose", path)] == []
    assert "repackage" not in read_file(tmp_path, "pom.xml")
    assert "shutdownTimeout" not in read_file(tmp_path, "src/main/resources/application.properties")


def test_camel_main_before_minimum_release_starts_without_launcher(build, tmp_path, monkeypatch):
    monkeypatch.setattr("camel_kit_runtimes.main.runtime._MIN_LAUNCHER_RELEASE", (4, 18))
    paths = build(format_design(f"{PROJECT}camelVersion: 4.17.0\n"))
    assert [path for path in paths if path in DOCUMENTS or "launcher" in path] == []
    assert "<mainClass>org.apache.camel.main.Main</mainClass>" in read_file(tmp_path, "pom.xml")


def test_runtime_change_replaces_launcher(build, tmp_path):
    build(format_design())
    build(format_design(f"{PROJECT}runtime: quarkus\n"))
    names = {path.stem for path in (tmp_path / LAUNCHER_DIRECTORY).iterdir()}
    assert names & {"MainLauncher", "NestedJarScanning", "QuarkusLauncher"} == {"QuarkusLauncher"}


def test_spring_boot_launcher_starts_user_application_class(build, tmp_path):
    write_files(
        tmp_path, {"src/main/java/org/acme/Shop.java": "package org.acme;\n@SpringBootApplication class Shop {}"}
    )
    build(format_design(f"{PROJECT}runtime: spring-boot\n"))
    assert "org.acme.Shop.main(" in read_file(tmp_path, f"{LAUNCHER_DIRECTORY}/SpringBootLauncher.java")


@pytest.mark.parametrize(("image", "is_mounted"), [("postgres:17", True), ("mysql:9", False)])
def test_compose_database_gets_schema_if_image_creates_database(build, tmp_path, image, is_mounted):
    build(format_design(PROJECT + DATABASE % image))
    schema_file = "src/main/resources/db/schema.sql"
    assert re.fullmatch(r"-- .*\ncreate table orders \(id int\)\n", read_file(tmp_path, schema_file))
    assert f"`{schema_file}`" in read_file(tmp_path, "README.md")
    mounts = read_services(tmp_path)["database"].get("volumes", [])
    assert [mount["source"] for mount in mounts] == [f"./{schema_file}"] * is_mounted


def test_compose_gets_brokers_on_designed_ports(build, tmp_path):
    build(format_design(to="jms:queue:out"))
    services = read_services(tmp_path)
    assert {name: service["ports"] for name, service in services.items()} == {
        "kafka": ["127.0.0.1:19092:9092"],
        "artemis": ["127.0.0.1:61616:61616"],
    }
    assert "PLAINTEXT://127.0.0.1:19092," in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]


def test_compose_gets_no_second_broker(build, tmp_path):
    build(format_design(PROJECT + "services: [{name: broker, image: redpandadata/redpanda}]\n"))
    assert list(read_services(tmp_path)) == ["broker"]


def test_user_compose_file_gets_no_broker(build, tmp_path):
    write_files(tmp_path, {"docker-compose.yaml": "services:\n  mine: {image: apache/kafka}\n"})
    build(format_design())
    assert list(read_services(tmp_path)) == ["mine"]


@pytest.mark.parametrize("seed", range(20))
def test_find_variables_requires_exactly_references_without_default(seed):
    generator = random.Random(seed)
    property_forms = {"{{env:%s}}": True, "${%s}": True, "${env:%s}": True, "{{env:%s:a}}": False, "${%s:}": False}
    route_forms = {"{{env:%s}}": True, "${env:%s}": True, "${sysenv.%s}": True, "{{env:%s:a}}": False}
    properties, lines, expected = {}, ["# {{env:COMMENT}}", "${body} ${NAME}"], {"CHECKED": False}
    lines += ["${env:CHECKED} != null", "${env:CHECKED}"]
    for index in range(10):
        name, is_in_route = f"V{generator.randrange(6)}", generator.random() < 0.5
        form, is_required = generator.choice(list((route_forms if is_in_route else property_forms).items()))
        text = generator.choice(["", "http://", "RAW(", "{a} "]) + form % name + generator.choice(["", ")", "/x:y"])
        if is_in_route:
            lines.append(text)
        else:
            properties[f"key.{index}"] = text
        expected[name] = expected.get(name, False) or is_required
    variables = find_variables(properties, ["\n".join(lines)])
    assert {variable.name: variable.is_required for variable in variables} == expected
