"""Which routes the graph finds, and what it says about each."""

import json

import pytest

from camel_kit_catalog.versions import CamelTarget
from camel_kit_graph.reading import catalogs
from tests.support import run_cli, write_files
from tests.support.graph_projects import (
    JAVA_FILE,
    PROPERTIES_FILE,
    XML_FILE,
    YAML_FILE,
    format_builder,
    format_pom,
    format_routes,
)

THREE_DSLS = {
    JAVA_FILE: format_builder('from("timer:tick?period=5").process(exchange -> {})\n.to("direct:b").to(getUri());'),
    XML_FILE: '<routes>\n<route id="b">\n<from uri="direct:b"/><to uri="kafka:{{topic}}"/></route></routes>',
    YAML_FILE: format_routes(a="kafka:orders log:a"),
    PROPERTIES_FILE: "topic=orders\n",
}


def list_names(document, key="routes"):
    return [route["name"] for route in document[key]]


def test_graph_json_describes_routes_of_every_dsl(tmp_path):
    write_files(tmp_path / "shop", THREE_DSLS)
    document = json.loads(run_cli("graph", "shop", "--format", "json", cwd=tmp_path).stdout)
    assert [[route[key] for key in ("id", "dsl", "file", "line", "from", "to")] for route in document["routes"]] == [
        ["", "java", JAVA_FILE, 3, "timer:tick?period=5", ["direct:b"]],
        ["a", "yaml", YAML_FILE, 1, "kafka:orders", ["log:a"]],
        ["b", "xml", XML_FILE, 3, "direct:b", ["kafka:orders"]],
    ]
    assert [(item["file"], item["line"]) for item in document["unresolved"]] == [(JAVA_FILE, 3), (JAVA_FILE, 4)]
    assert "getUri()" in document["unresolved"][1]["text"]


@pytest.mark.parametrize("version", ["3.14.0", "4.99.0-SNAPSHOT"])
def test_graph_needs_no_maven_for_version_without_catalog(tmp_path, create_graph, version):
    create_graph(THREE_DSLS | {"pom.xml": format_pom("shop", version=version)})
    result = run_cli("graph", cwd=tmp_path, env={"PATH": "", "JAVA_HOME": ""})
    assert (result.returncode, result.stderr) == (0, "")
    assert "3 routes in 1 module" in result.stdout


def test_graph_reads_steps_and_blocks_of_camel_3(create_document):
    nested_choice = '.when(header("a")).choice().when(header("b")).log("a").otherwise().log("b").endChoice()'
    files = {
        "pom.xml": format_pom("shop", version="3.14.0"),
        JAVA_FILE: format_builder(f'from("timer:a").choice(){nested_choice}.otherwise().inOnly("seda:a");'),
        XML_FILE: '<routes><route><from uri="seda:a"/><inOut uri="direct-vm:b"/></route></routes>',
    }
    document = create_document(files)
    assert ([route["to"] for route in document["routes"]], document["unresolved"]) == (
        [["seda:a"], ["direct-vm:b"]],
        [],
    )


def test_graph_uses_other_cached_catalog_if_default_is_not_cached(create_graph, monkeypatch):
    create_graph(THREE_DSLS)
    monkeypatch.setattr(catalogs, "get_default_target", lambda: CamelTarget("main", "4.99.0"))
    monkeypatch.setenv("PATH", "")
    assert len(create_graph(THREE_DSLS).routes) == 3


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["absent"], "absent does not exist"),
        (["--focus", "topik"], "write 'topic'"),
        (["--focus", "bean=a"], "no bean"),
    ],
)
def test_graph_refuses_unknown_path_or_focus(tmp_path, arguments, expected):
    result = run_cli("graph", *arguments, cwd=write_files(tmp_path, THREE_DSLS))
    assert result.returncode != 0
    assert expected in result.stderr


def test_graph_reads_only_main_sources(create_document):
    excluded = ["src/test/resources/camel", "target/classes/camel", "build/resources", "samples", "src/it/a/src/main"]
    files = {f"{directory}/a.camel.yaml": format_routes(excluded="direct:a") for directory in excluded} | {
        "src/main/resources/build/a.camel.yaml": format_routes(main="direct:a"),
        "routes/a.camel.yaml": format_routes(configured="direct:b"),
        PROPERTIES_FILE: "camel.main.routes-include-pattern=file:${user.dir}/routes/*",
    }
    assert list_names(create_document(files)) == ["configured", "main"]


def test_graph_reads_routes_below_directory_named_target_in_sources(create_document):
    assert list_names(create_document({"src/main/resources/target/a.camel.yaml": format_routes(a="direct:a")})) == ["a"]


def test_graph_resolves_placeholders_for_each_directory_without_build_file(create_document):
    files = {"pom.xml": None, "one/test/t.camel.yaml": format_routes(test="direct:a")}
    for name in ("one", "two"):
        files[f"{name}/a.camel.yaml"] = format_routes(a="kafka:{{topic}}")
        files[f"{name}/application.properties"] = f"topic={name}\n%prod.topic=other"
    routes = create_document(files)["routes"]
    assert [(route["name"], route["from"]) for route in routes] == [("one/a", "kafka:one"), ("two/a", "kafka:two")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (YAML_FILE, "- route: [unclosed"),
        (XML_FILE, '<routes><route><from uri="direct:a"></routes>'),
        ("src/main/kotlin/Routes.kt", 'class Routes : RouteBuilder() { from("direct:a") }'),
        ("src/main/resources/application.yaml", "a: [unclosed"),
    ],
)
def test_graph_lists_unreadable_file_as_unresolved(create_document, name, text):
    assert [item["file"] for item in create_document({name: text})["unresolved"]] == [name]


def test_graph_reads_project_whose_pom_is_malformed(create_document):
    document = create_document({"pom.xml": "<project>", YAML_FILE: format_routes(a="direct:a")})
    assert [(route["name"], route["dead"]) for route in document["routes"]] == [("a", False)]


def test_graph_of_one_file_resolves_links_and_properties_of_its_module(create_document):
    document = create_document(THREE_DSLS, XML_FILE)
    assert [(route["file"], route["to"], route["dead"]) for route in document["routes"]] == [
        (XML_FILE, ["kafka:orders"], False)
    ]
    assert list_names(document, "relatedRoutes") == ["routes-timer-tick", "a"]


def test_graph_of_subdirectory_sees_senders_in_application_without_build_file(create_document):
    files = {
        "pom.xml": None,
        "application.properties": "",
        "a.camel.yaml": format_routes(a="timer:a direct:b"),
        "routes/b.camel.yaml": format_routes(b="direct:b"),
    }
    assert [(route["name"], route["dead"]) for route in create_document(files, "routes")["routes"]] == [("b", False)]


def test_graph_reads_kubernetes_resources(create_document):
    header = "apiVersion: camel.apache.org/v1\nmetadata: {name: %s}\nkind: %s\nspec:\n"
    files = {
        "pom.xml": None,
        "a.yaml": header % ("a", "Integration") + "  flows:\n    - from: {uri: 'timer:a', steps: [to: 'log:a']}\n",
        "b.yaml": header % ("b", "Pipe") + "  source: {ref: {kind: Kamelet, name: c}}\n  sink: {uri: 'log:b'}\n",
        "c.kamelet.yaml": header % ("c", "Kamelet")
        + "  template:\n    from: {uri: 'timer:c', steps: [to: 'kamelet:sink']}",
    }
    document = create_document(files)
    assert [(route["line"], route["from"], route["template"]) for route in document["routes"]] == [
        (6, "timer:a", ""),
        (5, "kamelet:c", ""),
        (6, "timer:c", "c"),
    ]
    (endpoint,) = (endpoint for endpoint in document["endpoints"] if endpoint["uri"] == "kamelet:c")
    assert (endpoint["producers"], endpoint["consumers"]) == (["c"], ["b"])
