"""Valid routes that `validate` must accept, and the invalid routes next to them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.snapshots import replace_snapshot
from camel_kit_catalog.versions import CamelTarget, get_default_target, get_minimum_java_version
from camel_kit_checks.project import Project, ValidationOptions
from camel_kit_checks.rules.dependencies import check_required_artifacts
from camel_kit_checks.rules.expressions import check_expressions
from camel_kit_core.bootstrap import create_context
from camel_kit_design.loader import parse_design
from camel_kit_project.generator import generate_project
from camel_kit_routes.dependencies import RequiredArtifact
from camel_kit_routes.loader import parse_route_file, parse_route_text
from camel_kit_routes.route_filter import RouteFilter
from camel_kit_routes.simple import check_function
from camel_kit_stages.topics import select_topics
from tests.benchmarks.real_camel import build_pom_text
from tests.support import write_files
from tests.support.designs import format_design_text, format_flow_text
from tests.support.routes import (
    PROPERTIES_PATH,
    ROUTE_PATH,
    build_route,
    summarize_violations,
    validate_paths,
    validate_route,
    write_project,
)

SPLIT = "split: {tokenize: ','}"
FILTER = "filter: {simple: 'true'}"
HANDLER = "onException: {exception: [java.io.IOException], steps: [{log: failed}]}"


def open_catalog_as(version, tmp_path):
    """Return the default catalog labelled as `version`, for rules that depend only on the version number."""
    catalog = open_catalog(get_default_target(), create_context(tmp_path))
    catalog.target = CamelTarget("main", version)
    return catalog


def list_steps(element):
    return [
        {child.name: list_steps(child)} if list_steps(child) else child.name
        for child in element.children
        if child.is_step
    ]


@pytest.mark.parametrize("version", ["4.17.0", "4.22.3"])
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ((SPLIT, "log: a", "log: b"), [{"split": ["log", "log"]}]),
        (("loop: {constant: 2}", FILTER, "log: a"), [{"loop": [{"filter": ["log"]}]}]),
        (("multicast: {steps: []}", "to: log:a"), [{"multicast": ["to"]}]),
        (("split: {tokenize: ',', steps: [{log: a}]}", "log: b"), [{"split": ["log"]}, "log"]),
        ((f"step: {{steps: [{{{FILTER}}}, {{log: a}}]}}", "log: b"), [{"step": [{"filter": ["log"]}]}, "log"]),
        (("delay: {constant: 5}", "log: a"), ["delay", "log"]),
        (("transacted: {}", HANDLER, "log: a"), [{"transacted": [{"onException": ["log"]}, "log"]}]),
    ],
)
def test_route_model_nests_following_steps_under_empty_block(tmp_path, version, steps, expected):
    assert validate_route(tmp_path, build_route(*steps), version=version) == []
    route_file = parse_route_file(
        tmp_path / ROUTE_PATH, open_catalog(CamelTarget("main", version), create_context(tmp_path))
    )
    assert list_steps(route_file.routes[0].element) == expected


@pytest.mark.parametrize(
    ("steps", "rule"),
    [(("log: a", SPLIT), "incomplete-step"), ((SPLIT, HANDLER), "declaration-order"), ([FILTER] * 300, "limit")],
)
def test_validate_rejects_invalid_flat_block(tmp_path, steps, rule):
    assert (rule, "error") in summarize_violations(validate_route(tmp_path, build_route(*steps)))


@pytest.mark.parametrize(
    ("artifact", "step", "is_missing"),
    [
        ("kamelet-main", "to: kamelet:log-sink", False),
        ("resilience4j-micrometer", "circuitBreaker: {steps: [{stop: {}}]}", False),
        ("spring-jdbc", "to: jdbc:default", False),
        ("spring-jdbc-starter", "to: jdbc:default", False),
        ("mail-microsoft-oauth", "to: smtp://localhost", False),
        ("spring-jdbc", "to: kamelet:log-sink", True),
        ("kamelet-main", "to: kafka:orders", True),
    ],
)
def test_missing_dependency_counts_transitive_dependencies(tmp_path, artifact, step, is_missing):
    violations = validate_route(
        tmp_path, build_route(step), {"pom.xml": build_pom_text("4.22.3", ("core", "yaml-dsl", artifact))}
    )
    assert (("missing-dependency", "error") in summarize_violations(violations)) is is_missing


@pytest.mark.parametrize(
    ("declared", "required", "is_missing"),
    [
        ("jackson", "camel-jackson3", False),
        ("jacksonxml", "camel-jackson3xml", False),
        ("jackson-avro", "camel-jackson3-avro", False),
        ("mongodb", "camel-jackson3", True),
    ],
)
def test_missing_dependency_accepts_jackson_2_on_camel_4_24(tmp_path, declared, required, is_missing):
    write_files(tmp_path, {"pom.xml": build_pom_text("4.24.0", (declared,))})
    project = Project(tmp_path, whole=True, options=ValidationOptions(), context=create_context(tmp_path))
    project.catalog = open_catalog_as("4.24.0", tmp_path)
    assert bool(list(check_required_artifacts([RequiredArtifact(required, "marshal", 1)], project))) is is_missing


@pytest.mark.parametrize(
    ("step", "properties", "expected"),
    [
        ("to: {uri: 'aws2-s3:scans', parameters: {region: depot-1, overrideEndpoint: true}}", "", []),
        ("to: aws2-sqs:scans?region=depot-1", "camel.component.aws2-sqs.region=depot-1", []),
        ("to: pdf:create?font=SYMBOLIC", "", [("option-value", "warning")]),
        ("to: kafka:a?compressionCodec=zip", "", [("option-value", "error")]),
        ("to: aws2-s3:scans?operation=shred", "", [("option-value", "error")]),
        ("to: http://{{host}}/a?responseTimeout=2000&connectTimeout=500", "", []),
        ("to: {uri: 'https://{{host}}', parameters: {soTimeout: 1, connectionRequestTimeout: 1}}", "", []),
        ("to: http://{{host}}/a?responseTimout=2000", "", [("option-near-miss", "warning")]),
        ("to: http://{{host}}/a?responseTimeout=soon", "", [("option-value", "error")]),
    ],
)
def test_validate_checks_option_as_camel_does(tmp_path, step, properties, expected):
    write_project(tmp_path, build_route(step), {PROPERTIES_PATH: f"host=localhost\n{properties}\n"})
    violations = validate_paths([tmp_path], create_context(tmp_path), constitution=False, dependencies=False)
    assert [
        violation for violation in summarize_violations(violations) if violation[0].startswith(("option-", "property-"))
    ] == expected


@pytest.mark.parametrize(
    ("function", "first_version"),
    [
        ("header.a > 1", "4.23.0"),
        ("header.a > 1 && header.b != null", "4.23.0"),
        ("header.limit ?: 10", "4.24.0"),
        ("header.type equals 'gold'", "4.24.0"),
        ("header.type !startsWith 'g'", "4.24.0"),
        ("header.a + 1", None),
        ("header.a = 1", None),
        ("header.a > header.b - 1", None),
    ],
)
@pytest.mark.parametrize("version", ["4.22.3", "4.23.0", "4.24.0"])
def test_simple_accepts_operator_inside_braces_from_its_release(tmp_path, function, first_version, version):
    is_valid = first_version is not None and version >= first_version
    assert (check_function(function, open_catalog_as(version, tmp_path)) is None) is is_valid


@pytest.mark.parametrize(("version", "is_reported"), [("4.22.3", True), ("4.23.0", False)])
def test_decimal_comparison_applies_only_before_camel_4_23(tmp_path, version, is_reported):
    project = Project(tmp_path, whole=True, options=ValidationOptions(), context=create_context(tmp_path))
    project.catalog = open_catalog_as(version, tmp_path)
    route_file = parse_route_text(
        build_route("filter: {simple: '${body[price]} > 30'}", "log: a"), project.catalog, tmp_path / ROUTE_PATH
    )
    assert bool(list(check_expressions(route_file, project))) is is_reported
    assert (
        any("drops the fraction" in line for line in select_topics("json", project.camel_release).advice) is is_reported
    )


@pytest.mark.parametrize(("version", "expected"), [("4.17.0", 17), ("4.23.1", 17), ("4.24.0", 21), ("", 17)])
def test_minimum_java_version_follows_camel_release(version, expected):
    assert get_minimum_java_version(version) == expected


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (CamelTarget("main", "4.25.0-SNAPSHOT"), CamelTarget("main", "4.22.3")),
        (CamelTarget("spring-boot", "4.18.0-SNAPSHOT"), CamelTarget("spring-boot", "4.17.0")),
        (
            CamelTarget("quarkus", "", "org.apache.camel.quarkus:camel-quarkus-bom:3.41.0-SNAPSHOT"),
            CamelTarget("quarkus", "4.17.0"),
        ),
    ],
)
def test_replace_snapshot_names_nearest_release_when_offline(tmp_path, monkeypatch, target, expected):
    monkeypatch.setenv("PATH", str(tmp_path))  # no Maven
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    notices = []
    assert replace_snapshot(target, create_context(tmp_path)._replace(progress=notices.append)) == expected
    assert "SNAPSHOT" in notices[-1]
    assert expected.camel_version in notices[-1]


@pytest.mark.parametrize(
    ("copy", "properties", "is_reported"),
    [
        ("backup/a.camel.yaml", "", False),
        ("src/main/resources/old/a.camel.yaml", "", False),
        ("src/main/resources/camel/b.camel.yaml", "", True),
        ("src/main/resources/old/a.camel.yaml", "camel.main.routesIncludePattern=camel/*,classpath:old/*", True),
    ],
)
def test_duplicate_id_ignores_copy_that_is_not_loaded(tmp_path, copy, properties, is_reported):
    violations = validate_route(
        tmp_path, build_route("log: a"), {copy: build_route("log: a"), PROPERTIES_PATH: properties}
    )
    assert summarize_violations(violations) == ([("duplicate-id", "error")] if is_reported else [])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(pattern=st.text(alphabet="*?/:.,{}$()[\\camelyf", max_size=20))
def test_route_filter_appended_pattern_never_excludes_file(pattern):
    loading = RouteFilter({"camel.main.routesIncludePattern": f"classpath:camel/*.yaml,{pattern}"})
    assert loading.is_loaded(ROUTE_PATH)


def test_generate_adds_artifact_when_design_enables_metrics(tmp_path):
    text = format_design_text(
        format_flow_text("order-intake"), project="name: shop\nproperties: {camel.metrics.enabled: 'true'}\n"
    )
    generate_project(tmp_path, parse_design(text), create_context(tmp_path), flows=())
    assert "camel-micrometer-prometheus" in (tmp_path / "pom.xml").read_text()
    assert "missing-dependency" not in dict(summarize_violations(validate_paths([tmp_path], create_context(tmp_path))))
