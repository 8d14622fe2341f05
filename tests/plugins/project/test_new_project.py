"""Generating a new project."""

import json
import shutil
import subprocess

import pytest

from camel_kit_core.errors import Refusal
from camel_kit_maven.pom import read_pom
from camel_kit_project.configuration.properties import read_project_properties
from camel_kit_project.layout import PROPERTIES_FILE
from camel_kit_syntax.yaml_tree import convert_to_data, parse_yaml
from tests.support import write_files
from tests.support.designs import PROJECT, format_design_text, format_flow_text

BASE_LIBRARIES = {"camel-core", "camel-main", "camel-yaml-dsl", "slf4j-simple"}
ROUTE = "src/main/resources/camel/order-intake.camel.yaml"
CSV_ROUTE = "- route: {id: a, from: {uri: 'direct:a', steps: [{unmarshal: {csv: {}}}]}}\n"
SERVICES = """\
  db.user: shop
services:
  - name: db
    image: postgres:17
    ports: [5432, "0.0.0.0:1:1"]
    environment: {USER: "{{db.user}}", PASSWORD: "{{env:DB_PASSWORD:dev}}", PRICE: 5$x, DEBUG: no}
"""


def read_libraries(root):
    return {
        dependency.artifact for dependency in read_pom(root / "pom.xml").dependencies if dependency.scope != "test"
    } - BASE_LIBRARIES


def read_contents(root):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in root.rglob("*") if path.is_file()}


def test_generator_returns_written_paths_and_is_idempotent(build, tmp_path):
    generated = build(format_design_text())
    first = read_contents(tmp_path)
    assert {tmp_path / name for name in generated} == set(first)
    assert {"pom.xml", PROPERTIES_FILE, "docs/constitution.md"} < set(generated)
    assert build(format_design_text()) == generated
    assert read_contents(tmp_path) == first


def test_pom_lists_dependencies_of_implemented_routes(build, tmp_path):
    write_files(tmp_path, {ROUTE: CSV_ROUTE})
    build(format_design_text(), flows=[])
    assert read_libraries(tmp_path) == {"camel-kafka"}
    build(format_design_text())
    assert read_libraries(tmp_path) == {"camel-csv", "camel-direct", "camel-kafka"}
    names = [dependency.key for dependency in read_pom(tmp_path / "pom.xml").dependencies if dependency.scope != "test"]
    assert names == sorted(names)


def test_pom_lists_quartz_for_cron_source(build, tmp_path):
    write_files(tmp_path, {ROUTE: "- route: {id: a, from: {uri: 'cron:a?schedule=0 * * * ?', steps: [{log: a}]}}\n"})
    build(format_design_text())
    assert read_libraries(tmp_path) >= {"camel-cron", "camel-quartz"}


def test_pom_lists_library_that_java_bean_imports(build, tmp_path):
    write_files(tmp_path, {"src/main/java/Rate.java": "import com.fasterxml.jackson.databind.ObjectMapper;"})
    build(format_design_text(format_flow_text("a", extra_keys="files: [Rate.java]\n")))
    assert read_libraries(tmp_path) == {"camel-jackson", "camel-kafka"}


@pytest.mark.parametrize(
    ("source", "sink", "project", "expected_libraries", "properties"),
    [
        ("kafka:a", "https://host/a", "", {"camel-http"}, {"camel.component.https.automatic-retries-disabled": "true"}),
        ("rest:get:/a", "kafka:a", "", {"camel-rest", "camel-netty-http"}, {"camel.rest.inlineRoutes": "false"}),
        (
            "rest:get:/a",
            "kafka:a",
            "  camel.rest.inline-routes: true\n",
            {"camel-rest", "camel-netty-http"},
            {"camel.rest.inlineRoutes": None},
        ),
        (
            "platform-http:/a",
            "kafka:a",
            "",
            {"camel-platform-http", "camel-platform-http-main"},
            {"camel.server.enabled": "true"},
        ),
        (
            "kafka:a",
            "sql:select 1?dataSource=#shop",
            "  shop.url: jdbc:h2:mem:a\n  shop.password: ${SHOP}\n",
            {"camel-sql", "HikariCP", "h2"},
            {
                "camel.beans.shop.jdbcUrl": "{{shop.url}}",
                "camel.beans.shop.password": "{{shop.password}}",
                "shop.password": "{{env:SHOP}}",
            },
        ),
        (
            "kafka:a",
            "sql:select 1",
            "beans: [{name: db, type: org.h2.jdbcx.JdbcDataSource}]\n",
            {"camel-sql", "h2"},
            {"db.url": None},
        ),
        (
            "jms:queue:a",
            "kafka:a",
            "",
            {"camel-jms", "artemis-jakarta-client"},
            {"camel.beans.connectionFactory.brokerURL": "{{jms.url}}"},
        ),
        (
            "activemq:queue:a",
            "kafka:a",
            "  jms.url: tcp://broker:61616\n",
            {"camel-activemq", "pooled-jms"},
            {"camel.component.activemq.broker-url": "{{jms.url}}"},
        ),
        (
            "amqp:queue:a",
            "kafka:a",
            "",
            {"camel-amqp"},
            {"camel.beans.connectionFactory.remoteURI": "{{amqp.url}}", "amqp.url": "amqp://localhost:5672"},
        ),
        ("kafka:a", '"{{whole}}"', "  whole: ftp://host/a\n", {"camel-ftp"}, {}),
    ],
    ids=[
        "https",
        "rest",
        "the design wins",
        "platform-http",
        "sql",
        "sql with a bean",
        "jms",
        "activemq",
        "amqp",
        "a whole URI",
    ],
)
def test_generator_adds_libraries_and_properties_of_endpoints(
    build, tmp_path, source, sink, project, expected_libraries, properties
):
    build(format_design_text(format_flow_text("a", source=source, to=sink), project=PROJECT + project))
    assert read_libraries(tmp_path) - {"camel-kafka"} == expected_libraries
    assert {key: read_project_properties(tmp_path).get(key) for key in properties} == properties


def test_property_follows_design_until_user_edits_it(build, tmp_path):
    build(format_design_text(project=f"{PROJECT}  custom: 1\n  odd: ' é: a\\b'\n"), properties={"added": "1"})
    path = tmp_path / PROPERTIES_FILE
    path.write_text(path.read_text().replace("custom=1", "custom=2"))
    build(format_design_text(project=PROJECT.replace("orders", "new") + "  custom: 3\n"))
    assert (
        read_project_properties(tmp_path).items()
        >= {"topic.in": "new", "custom": "2", "odd": " é: a\\b", "added": "1"}.items()
    )


def test_generator_removes_option_with_its_component(build, tmp_path):
    option, added = "camel.component.ftp.lazy-start-producer", "camel.main.tracing"
    build(format_design_text(project=f"{PROJECT}  {option}: true\n"), properties={added: "true"})
    assert "camel-ftp" in read_libraries(tmp_path)
    build(format_design_text())
    assert "camel-ftp" not in read_libraries(tmp_path)
    assert read_project_properties(tmp_path).keys() & {option, added} == {added}


def test_generator_removes_obsolete_files(build, tmp_path):
    flow = format_flow_text("a", source="direct:a", to="log:a")
    build(
        format_design_text(
            flow,
            format_flow_text("b", source="direct:b", to="log:b"),
            project=f"{PROJECT}{SERVICES}beans: [{{name: a, type: a.B}}]\n",
        )
    )
    user_files = {"src/test/resources/b/own.citrus.it.yaml": "name: own\n"}
    write_files(tmp_path, user_files)
    removed = {name for name in build(format_design_text(flow)) if not (tmp_path / name).exists()}
    assert removed == {
        "docker-compose.yaml",
        "src/main/resources/camel/design-beans.camel.yaml",
        "src/test/resources/b/passes.citrus.it.yaml",
        "test-harness/resilience/b.json",
    }
    assert all((tmp_path / name).exists() for name in user_files)


def test_generator_preserves_user_constitution(build, tmp_path):
    write_files(tmp_path, {"docs/constitution.md": "Our rules\n"})
    assert "docs/constitution.md" not in build(format_design_text())
    assert (tmp_path / "docs/constitution.md").read_text() == "Our rules\n"


def test_generator_refuses_link_that_leaves_project(build, tmp_path):
    root, outside = tmp_path / "project", tmp_path / "outside"
    for directory in (root, outside):
        directory.mkdir()
    (root / "docs").symlink_to(outside)
    with pytest.raises(Refusal, match="leaves the project"):
        build(format_design_text(), root)
    assert [*outside.iterdir(), *root.iterdir()] == [root / "docs"]


def test_compose_file_binds_ports_to_loopback_by_default(build, tmp_path):
    build(format_design_text(project=PROJECT + SERVICES))
    assert convert_to_data(parse_yaml((tmp_path / "docker-compose.yaml").read_text()))["services"]["db"] == {
        "image": "postgres:17",
        "ports": ["127.0.0.1:5432:5432", "0.0.0.0:1:1"],
        "environment": {"USER": "shop", "PASSWORD": "${DB_PASSWORD:-dev}", "PRICE": "5$$x", "DEBUG": "no"},
    }


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not installed")
@pytest.mark.parametrize("user_compose", [None, "services:  # ours\r\n\r\n    web:\r\n        image: nginx\r\n"])
def test_compose_file_is_valid_for_docker_compose(build, tmp_path, user_compose):
    write_files(tmp_path, {"docker-compose.yaml": user_compose} if user_compose else {})
    build(format_design_text(project=PROJECT + SERVICES))
    config = subprocess.run(
        ["docker-compose", "config", "--format", "json"], cwd=tmp_path, capture_output=True, check=True
    )
    services = json.loads(config.stdout)["services"]
    assert set(services) == ({"db", "web"} if user_compose else {"db", "kafka"})
    assert services["db"]["environment"].items() >= {"USER": "shop", "DEBUG": "no"}.items()


def test_kaoto_file_gets_entry_for_mapping_step(build, tmp_path):
    steps = """\
steps:
  - to: {uri: "validator:order.xsd"}
  - step: {id: kaoto-datamapper-0a1b2c3d, steps: [{to: {uri: "xslt-saxon:kaoto-datamapper-0a1b2c3d.xsl"}}]}
  - to: {uri: "kafka:out"}
"""
    write_files(tmp_path, {".kaoto": '{"custom": {"xsltPath": "a.xsl"}}'})
    generated = build(format_design_text(format_flow_text("a", extra_keys=steps)))
    assert ".kaoto" in generated
    assert json.loads((tmp_path / ".kaoto").read_text()) == {
        "custom": {"xsltPath": "a.xsl"},
        "kaoto-datamapper-0a1b2c3d": {
            "sourceBody": {"type": "XML Schema", "filePath": ["order.xsd"]},
            "sourceParameters": {},
            "targetBody": {"type": "Primitive", "filePath": []},
            "xsltPath": "kaoto-datamapper-0a1b2c3d.xsl",
        },
    }


@pytest.mark.parametrize(
    ("url", "dependencies", "expected_driver"),
    [
        ("jdbc:mysql://db/shop", "", "mysql-connector-j"),
        ("jdbc:mariadb://db/shop", "", "mariadb-java-client"),
        ("jdbc:postgresql://db/shop", "", "postgresql"),
        ("jdbc:sqlserver://db", "", "mssql-jdbc"),
        ("jdbc:oracle:thin:@db:1521/shop", "", "ojdbc17"),
        ("jdbc:oracle:thin:@db:1521/shop", "com.oracle.database.jdbc:ojdbc11:23.3.0.23.09", "ojdbc11"),
    ],
)
def test_pom_lists_one_driver_for_the_jdbc_url(build, tmp_path, url, dependencies, expected_driver):
    project = f'{PROJECT}  db.url: "{url}"\ndependencies: [{dependencies}]\n'
    build(format_design_text(format_flow_text("a", source="kafka:a", to="sql:select 1"), project=project))
    assert read_libraries(tmp_path) == {"camel-kafka", "camel-sql", "HikariCP", expected_driver}
