"""What depends on the project around a route."""

import pytest

from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import get_default_target
from camel_kit_checks.api import run_static_check
from camel_kit_core.bootstrap import create_context
from camel_kit_routes.dependencies import find_runtime_artifacts
from camel_kit_routes.loader import parse_route_file
from tests.benchmarks.real_camel import build_pom_text
from tests.support import write_files
from tests.support.routes import (
    PROPERTIES_PATH,
    ROUTE_PATH,
    build_route,
    summarize_violations,
    validate_paths,
    validate_route,
    write_project,
)

OTHER = "src/main/resources/camel/b.camel.yaml"
OPEN_ENDED = build_route(
    "log: '{{title}}'", "process: {ref: checker}", "to: direct:audit", "to: xslt:a.xsl", "to: mine:a"
)
AUDIT = build_route("log: a", source="direct:audit", name="parcel-audit")


def build_runtime_pom(group, version, artifacts):
    return build_pom_text("", (), [f"{group}:{artifact}:{version}" for artifact in artifacts])


def test_validate_reports_undefined_reference_as_error_in_complete_project(tmp_path):
    assert [violation.severity for violation in validate_route(tmp_path, OPEN_ENDED)] == ["error"] * 5


def test_validate_reports_undefined_reference_as_warning_without_pom(tmp_path):
    assert [violation.severity for violation in validate_route(tmp_path, OPEN_ENDED, {"pom.xml": None})] == [
        "warning"
    ] * 5


def test_validate_only_warns_on_placeholders_and_beans_without_properties_file(tmp_path):
    violations = validate_route(tmp_path, OPEN_ENDED, {PROPERTIES_PATH: None})
    assert [violation.rule for violation in violations if violation.severity == "warning"] == [
        "undefined-placeholder",
        "unknown-bean",
    ]


def test_validate_finds_definitions_in_java_profiles_and_resources(tmp_path):
    files = {
        "src/main/java/Checker.java": 'class Checker { void configure() { from("direct:audit"); bind("mine", it); } }',
        "src/main/resources/application-prod.properties": "title=Depot",
        "src/main/resources/a.xsl": "",
    }
    assert summarize_violations(validate_route(tmp_path, OPEN_ENDED, files)) == [("unread-routes", "warning")]


def test_validate_checks_named_file_within_project_and_reports_only_it(tmp_path):
    write_project(
        tmp_path, build_route("to: direct:audit", "log: '{{nope}}'"), {OTHER: AUDIT + build_route("log: '${bdy}'")}
    )
    violations = validate_paths([tmp_path / ROUTE_PATH], create_context(tmp_path), constitution=False)
    assert summarize_violations(violations) == [("duplicate-id", "error"), ("undefined-placeholder", "error")]
    assert {violation.file for violation in violations} == {tmp_path / ROUTE_PATH}


def test_duplicate_id_ignores_unrequested_file_outside_project(tmp_path):
    write_files(tmp_path, {"a.camel.yaml": AUDIT, "b.camel.yaml": AUDIT})
    assert validate_paths([tmp_path / "a.camel.yaml"], create_context(tmp_path)) == []
    assert {violation.rule for violation in validate_paths([tmp_path], create_context(tmp_path))} == {
        "duplicate-id",
        "duplicate-consumer",
    }


def test_validate_checks_modules_separately_and_skips_other_yaml(tmp_path):
    for module in ("one", "two"):
        write_project(tmp_path / module, AUDIT, {"target/classes/a.camel.yaml": AUDIT, "compose.yaml": "services: {}"})
    write_files(tmp_path, {"two/src/main/resources/routes.yaml": build_route("log: '${bdy}'")})
    assert [violation.file.name for violation in validate_paths([tmp_path], create_context(tmp_path))] == [
        "routes.yaml"
    ]


@pytest.mark.parametrize(
    ("line", "rule", "fix"),
    [
        ("camel.main.shutdownTimeot=5", "unknown-property", "write camel.main.shutdownTimeout"),
        ("camel.component.kafka.broker=a", "unknown-property", "write camel.component.kafka.brokers"),
        ("camel.component.kafak.brokers=a", "unknown-property", "write camel.component.kafka.brokers"),
        ("camel.component.kafka.topic=a", "unknown-property", "parameters"),
        ("camel.rest.hots=a", "unknown-property", "write camel.rest.host"),
        ("camel.main.tracing=yes", "property-value", "true or false"),
        ("camel.main.name={{nope}}", "undefined-placeholder", "nope="),
        ("camel.component.jms.username=a", "missing-dependency", "camel-jms"),
    ],
)
def test_property_rules_report_invalid_camel_key_at_its_line(line, rule, fix, tmp_path):
    [violation] = validate_route(tmp_path, AUDIT, {PROPERTIES_PATH: f"# Depot\n\n{line}\n"})
    assert (violation.rule, violation.severity, violation.file.name, violation.line) == (
        rule,
        "error",
        "application.properties",
        3,
    )
    assert fix in violation.fix


def test_property_rules_accept_every_spelling_that_camel_binds(tmp_path):
    keys = (
        "camel.main.shutdown-timeout = 5\ncamel.main.globalOptions[a.b]=c\ncamel.jbang.dependencies=a\n"
        "camel.component.kafka.additional-properties[a.b]=1\ncamel.component.kafka.configuration.brokers=a\n"
        "camel.beans.checker=#class:java.lang.Object\ncamel.component.properties.ignore-missing-location=true\n"
    )
    assert validate_route(tmp_path, build_route("process: {ref: checker}"), {PROPERTIES_PATH: keys}) == []


def test_validate_accepts_spring_boot_project(tmp_path):
    starters = [f"camel-{name}-starter" for name in ("spring-boot", "yaml-dsl", "kafka", "sql")]
    files = {
        "pom.xml": build_runtime_pom("org.apache.camel.springboot", "4.17.0", starters),
        PROPERTIES_PATH: None,
        "src/main/resources/application.yaml": "camel:\n  main: {run-controller: true}\n  component:\n"
        "    kafka: {enabled: true, brokers: '${BROKERS:localhost}'}\ntick-period: ${PERIOD}\n---\ntopic: a\n",
    }
    steps = "to: sql:select 1?dataSource=#dataSource", "to: kafka:{{topic}}"
    assert (
        validate_route(tmp_path, build_route(*steps, source="timer:t?period={{tickPeriod}}"), files, constitution=True)
        == []
    )
    [violation] = validate_route(tmp_path, build_route("to: jms:a"), files)
    assert "camel-jms-starter" in violation.fix


def test_validate_accepts_quarkus_project(tmp_path):
    extensions = [f"camel-quarkus-{name}" for name in ("yaml-dsl", "timer", "kafka")]
    files = {
        "pom.xml": build_runtime_pom("org.apache.camel.quarkus", "3.31.0", extensions),
        PROPERTIES_PATH: "%dev.topic=a\n%prod.camel.component.kafka.brokers=${BROKERS}\nquarkus.http.port=0\n"
        "camel.context.name=depot\ncamel.main.routes-include-pattern=classpath:camel/*.yaml\n",
    }
    assert validate_route(tmp_path, build_route("to: kafka:{{topic}}"), files, constitution=True) == []
    [violation] = validate_route(tmp_path, build_route("to: log:a"), files)
    assert "camel-quarkus-log" in violation.fix


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("<scope>provided</scope>", ["missing-dependency"]),
        ("<optional>true</optional>", ["missing-dependency"]),
        ("<scope>runtime</scope>", []),
    ],
)
def test_missing_dependency_counts_only_transitive_dependencies_of_a_library(tmp_path, declaration, expected):
    """Camel Quarkus's core reaches `camel-allcomponents` through a `provided` dependency."""
    open_catalog(get_default_target(), create_context(tmp_path))  # while the user's own Maven repository applies
    dependency = f"<groupId>org.apache.camel</groupId><artifactId>camel-jms</artifactId>{declaration}"
    library_pom = f"<project><dependencies><dependency>{dependency}</dependency></dependencies></project>"
    write_files(tmp_path, {"m2/org/apache/camel/camel-kafka/4.22.3/camel-kafka-4.22.3.pom": library_pom})
    files = {".camel-kit/config.properties": f"maven.repository={(tmp_path / 'm2').as_posix()}"}
    assert [
        violation.rule for violation in validate_route(tmp_path / "project", build_route("to: jms:a"), files)
    ] == expected


def test_validate_reports_malformed_pom_with_other_violations(tmp_path):
    violations = validate_route(tmp_path, build_route("log: '${bdy}'"), {"pom.xml": "<project>\n<a></project>"})
    assert [(violation.rule, violation.line) for violation in violations] == [
        ("unreadable-file", 2),
        ("simple-function", 7),
    ]


def test_static_check_ranks_findings_and_honours_skip_and_only(tmp_path):
    write_project(tmp_path, build_route("to: direct:audit", "to: jms:a", "to: kafka:a?groupId=b"), {OTHER: AUDIT})
    context = create_context(tmp_path)
    evidence = run_static_check(tmp_path, context, skip=[tmp_path / OTHER])
    assert evidence.status == "FAIL"
    assert [(finding.severity, finding.file) for finding in evidence.findings] == [
        ("important", ROUTE_PATH),
        ("critical", ROUTE_PATH),
        ("suggestion", ROUTE_PATH),
    ]
    assert run_static_check(tmp_path, context, dependencies=False).status == "PASS"
    assert run_static_check(tmp_path, context, only=[OTHER]).findings == ()


def test_static_check_is_skipped_without_files(tmp_path):
    assert run_static_check(tmp_path, create_context(tmp_path)).status == "INCOMPLETE"


def test_parse_route_file_normalizes_endpoints_and_finds_artifacts(tmp_path):
    steps = "unmarshal: {json: {library: Gson}}", "log: ${body[id]}", "to: {uri: kafka, parameters: {topic: a, key: k}}"
    write_project(tmp_path, build_route(*steps, source="timer://t?period=5&delay=1"))
    catalog = open_catalog(get_default_target(), create_context(tmp_path))
    route_file = parse_route_file(tmp_path / ROUTE_PATH, catalog)
    assert [(endpoint.uri, endpoint.role, endpoint.route) for endpoint in route_file.endpoints] == [
        ("timer:t?delay=1&period=5", "consumer", "parcel-intake"),
        ("kafka:a?key=k", "producer", "parcel-intake"),
    ]
    expected = {f"org.apache.camel:camel-{name}" for name in ("timer", "gson", "bean", "kafka")}
    assert find_runtime_artifacts(route_file, catalog) == expected


def test_validate_gives_no_warning_for_typical_project(tmp_path):
    handler = (
        "- errorHandler:\n    deadLetterChannel:\n      deadLetterUri: 'kafka:{{topic}}-dead'\n"
        "      useOriginalMessage: true\n"
        "      redeliveryPolicy: {maximumRedeliveries: 2, retryAttemptedLogLevel: WARN}\n"
    )
    intake = build_route(
        "unmarshal: {json: {library: Jackson}}",
        "filter: {simple: '${body[id]} != null && ${body[amount]} > 0.0', steps: [{to: 'direct:routing'}]}",
        source="kafka:{{topic}}?groupId=intake&autoOffsetReset=earliest&breakOnFirstError=true",
    )
    routing = build_route(
        "validate: {simple: \"${body[customer]} regex '[a-z0-9]+'\"}",
        "toD: {uri: 'http://{{host}}/customers/${body[customer]}', parameters: {httpMethod: GET}, variableReceive: c}",
        "setHeader: {name: customer-tier, jsonpath: {expression: $.tier, source: 'variable:c'}}",
        "setHeader: {name: large, simple: {expression: '${body[amount]} >= 1000', resultType: boolean}}",
        "marshal: {json: {}}",
        "to: 'kafka:{{topic}}-routed'",
        source="direct:routing",
        name="order-routing",
    )
    keys = "host=localhost:8081\ntopic=orders\ncamel.component.http.automatic-retries-disabled=true\n"
    keys += "camel.component.http.response-timeout=5000\n"
    assert validate_route(tmp_path, intake, {OTHER: handler + routing, PROPERTIES_PATH: keys}, constitution=True) == []


def test_static_check_ignores_violation_by_its_endpoint(tmp_path):
    open_catalog(get_default_target(), create_context(tmp_path))
    write_project(tmp_path, build_route("to: direct:audit?timeout=5", "to: direct:audit-log"))
    evidence = run_static_check(
        tmp_path,
        create_context(tmp_path),
        is_ignored=lambda file, violation: (file, violation.endpoint) == (ROUTE_PATH, "direct:audit"),
    )
    assert [(finding.rule, finding.line) for finding in evidence.findings] == [("no-consumer", 8)]
