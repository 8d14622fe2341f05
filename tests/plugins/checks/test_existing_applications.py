"""Routes that a team wrote: their style, what their code and deployment supply, their modules and their Camel."""

import pytest

from camel_kit_catalog.index_cache import get_camel_index_path
from camel_kit_checks.api import check_paths, run_static_check
from camel_kit_checks.project import ValidationOptions
from camel_kit_core.bootstrap import create_context
from camel_kit_graph.builder import build_graph
from tests.benchmarks.real_camel import build_pom_text
from tests.support import write_files
from tests.support.designs import format_design_text, format_flow_text
from tests.support.routes import (
    ARTIFACTS,
    JAVA_PATH,
    PROPERTIES_PATH,
    ROUTE_PATH,
    XML_PATH,
    build_java_routes,
    build_xml_routes,
    summarize_violations,
    validate_paths,
    validate_route,
    write_project,
)

FLOW_PATH = "src/main/resources/camel/a-b.camel.yaml"
OTHER_JAVA = "src/main/java/demo/Other.java"
KAFKA_ROUTE = 'from("kafka:a?groupId=g&autoOffsetReset=earliest").to("kafka:b");'
AUDIT_ROUTE = 'from("direct:audit").routeId("audit").log("a");'
UNSTYLED_YAML = "- from: {uri: 'timer:a', steps: [{to: 'kafka:a?brokers=localhost:9092'}]}\n"
PRIVATE_PARENT = "<parent><groupId>com.corp</groupId><artifactId>parent</artifactId><version>7</version></parent>"


def build_pom(*coordinates, version="4.22.3"):
    return build_pom_text(version, ARTIFACTS, coordinates)


def build_timer_route(step):
    return f'from("timer:a").{step};'


def validate_java(root, statements, files=None):
    return summarize_violations(
        validate_route(root, None, {JAVA_PATH: build_java_routes(*statements), **(files or {})})
    )


def test_style_rules_only_warn_once_per_project_on_existing_routes(tmp_path):
    violations = validate_route(
        tmp_path, UNSTYLED_YAML, {JAVA_PATH: build_java_routes(build_timer_route('log("a")'))}, constitution=True
    )
    assert summarize_violations(violations) == [
        (rule, "warning") for rule in ("route-id", "route-description", "literal-host")
    ]
    assert violations[0].message.endswith("(and 1 more in this project)")
    assert ".routeId(" in violations[0].fix
    assert run_static_check(tmp_path, create_context(tmp_path)).status == "PASS"


def test_style_rules_block_only_files_that_run_writes(tmp_path):
    context = create_context(write_project(tmp_path, UNSTYLED_YAML))
    assert run_static_check(tmp_path, context, only=[ROUTE_PATH]).status == "FAIL"
    assert run_static_check(tmp_path, context, only=[ROUTE_PATH], existing_files=[ROUTE_PATH]).findings == ()


@pytest.mark.parametrize(("key", "severity"), [("", "error"), (f"routeFile: {FLOW_PATH}\n", "warning")])
def test_style_rules_read_generated_files_from_design(key, severity, tmp_path):
    flow = format_flow_text("a-b", extra_keys=key)
    files = {FLOW_PATH: UNSTYLED_YAML, "docs/design-spec.md": format_design_text(flow)}
    violations = validate_route(tmp_path, None, files, constitution=True)
    assert {violation.severity for violation in violations} == {severity}


def test_literal_secret_fails_validate_but_not_verify_in_existing_yaml(tmp_path):
    text = UNSTYLED_YAML.replace("brokers=localhost:9092", "sslKeyPassword=hunter2")
    assert ("literal-secret", "error") in summarize_violations(validate_route(tmp_path, text, constitution=True))
    assert run_static_check(tmp_path, create_context(tmp_path)).status == "PASS"


@pytest.mark.parametrize(
    ("statements", "files", "rule"),
    [
        (
            [build_timer_route('to("erp:a")')],
            {OTHER_JAVA: 'class Other { @Bean("erp") Object create() {} }'},
            "unknown-component",
        ),
        (
            [build_timer_route('to("activemq:a")')],
            {OTHER_JAVA: "class Other { JmsComponent activemq() {} }"},
            "missing-dependency",
        ),
        (
            [build_timer_route('bean("pricer")')],
            {OTHER_JAVA: "class Other { @Named Object getPricer() {} }"},
            "unknown-bean",
        ),
        (
            [build_timer_route('bean("pricer")')],
            {"src/main/resources/beans.xml": '<b><bean id="pricer"/></b>'},
            "unknown-bean",
        ),
        (
            [build_timer_route('log("{{erp.url}}")')],
            {"deploy/app.yaml": "env:\n  - name: ERP_URL\n"},
            "undefined-placeholder",
        ),
        (
            [build_timer_route('log("{{erp.url}}")')],
            {PROPERTIES_PATH: "spring.config.import=configserver:"},
            "undefined-placeholder",
        ),
        (
            [build_timer_route('to("direct:a")')],
            {OTHER_JAVA: 'class Other { @Consume("direct:a") void run() {} }'},
            "no-consumer",
        ),
        (
            [build_timer_route('to("direct:a")')],
            {OTHER_JAVA: build_java_routes('from("direct:" + x()).log("a");', name="Other")},
            "no-consumer",
        ),
        ([KAFKA_ROUTE], {JAVA_PATH: build_java_routes("errorHandler(create());", KAFKA_ROUTE)}, "kafka-failed-record"),
        (
            [KAFKA_ROUTE],
            {JAVA_PATH: build_java_routes(KAFKA_ROUTE, base="com.corp.SafeRouteBuilder")},
            "kafka-failed-record",
        ),
        (
            [AUDIT_ROUTE, AUDIT_ROUTE.replace('"audit"', '"other"')],
            {JAVA_PATH: build_java_routes(f"if (isOn()) {AUDIT_ROUTE}", f"else {AUDIT_ROUTE}")},
            "duplicate-consumer",
        ),
    ],
)
def test_rule_is_silent_if_code_or_deployment_may_supply_it(statements, files, rule, tmp_path):
    assert [rule_id for rule_id, _ in validate_java(tmp_path / "alone", statements)] == [rule]
    assert validate_java(tmp_path / "supplied", statements, files) == []


@pytest.mark.parametrize(
    ("step", "files"),
    [
        ('to("erp:a")', {OTHER_JAVA: "class Other { void add() { context.addComponent(name, it); } }"}),
        ('to("erp:a")', {"pom.xml": build_pom("com.vendor:vendor-camel:1")}),
        ('to("jms:a")', {"pom.xml": build_pom().replace("</project>", f"{PRIVATE_PARENT}</project>")}),
        ('bean("pricer")', {"pom.xml": build_pom("org.apache.camel:camel-spring-xml:4.22.3")}),
        ('log("{{shop.orders.queue.in}}")', {"Dockerfile": "FROM scratch", PROPERTIES_PATH: "shop.orders.queue.out=a"}),
        ('to("direct:a")', {PROPERTIES_PATH: "camel.main.routes-include-pattern=file:/etc/routes/*"}),
    ],
)
def test_rule_only_warns_if_project_is_open(step, files, tmp_path):
    [(rule, severity)] = validate_java(tmp_path / "closed", [build_timer_route(step)])
    assert (severity, validate_java(tmp_path / "open", [build_timer_route(step)], files)) == (
        "error",
        [(rule, "warning")],
    )


def test_undefined_placeholder_reports_typo_despite_deployment_files(tmp_path):
    files = {"Dockerfile": "FROM scratch", PROPERTIES_PATH: "orders.queue=a"}
    assert validate_java(tmp_path, [build_timer_route('log("{{orders.qeueu}}")')], files) == [
        ("undefined-placeholder", "error")
    ]


def test_validate_accepts_templates_in_configuration(tmp_path):
    files = {
        "src/main/resources/application.yml": "info:\n  version: @project.version@ # from Maven\n  name: a\n",
        "chart/templates/application.yaml": "{{- if .Values.enabled }}\nname: a\n",
    }
    assert validate_java(tmp_path, [build_timer_route('log("{{info.version}} {{info.name}}")')], files) == [
        ("yaml", "warning")
    ]


def test_no_consumer_reports_despite_computed_source_of_other_component(tmp_path):
    statements = [build_timer_route('to("direct:a")'), 'from("timer:" + name()).log("a");']
    assert validate_java(tmp_path, statements) == [("no-consumer", "error")]


@pytest.mark.parametrize(("annotation", "rules"), [("", ["duplicate-id", "duplicate-consumer"]), ('@Profile("a")', [])])
def test_duplicate_rules_ignore_conditional_class(annotation, rules, tmp_path):
    files = {OTHER_JAVA: build_java_routes(AUDIT_ROUTE, name="Other", annotation=annotation)}
    assert validate_java(tmp_path, [AUDIT_ROUTE], files) == [(rule, "error") for rule in rules]


def test_validate_accepts_forms_that_only_java_has(tmp_path):
    inner = 'new RouteBuilder() { public void configure() { onException(Exception.class).log("a"); %s } }'
    statements = [
        AUDIT_ROUTE,
        f"getContext().addRoutes({inner % AUDIT_ROUTE});",
        'from("""\n timer:a\n ?delay=1\n &period=2\n """).idempotentConsumer(body(), repository()).log("a");',
        build_timer_route('aggregate(body(), new Completing()).forceCompletionOnStop().log("a")'),
        build_timer_route('setHeader("CQLQuery", constant("a")).log("${header.CQLQuery}").to("cql:a")'),
        build_timer_route('setHeader(Kinesis2Constants.PARTITION_KEY, constant("a")).to("aws2-kinesis:a")'),
    ]
    files = {
        "pom.xml": build_pom(*(f"org.apache.camel:camel-{name}:4.22.3" for name in ("cassandraql", "aws2-kinesis"))),
        OTHER_JAVA: "class Other { void run() { main.addRoutesBuilder(new OrderRouteBuilder()); } }",
    }
    assert validate_java(tmp_path, statements, files) == []


def write_modules(root, app_step):
    """`app` depends on `common`, whose route sends back to `app`. `other` is an application of its own."""
    parent = "<parent><groupId>demo</groupId><artifactId>shop</artifactId><version>1</version></parent>"

    def build_module(name, version, *dependencies):
        declared = build_pom(*dependencies, version=version).partition("</modelVersion>")[2].partition("<dependenc")
        return f"<project>{parent}<artifactId>{name}</artifactId>{declared[1]}{declared[2]}"

    modules = "".join(f"<module>{name}</module>" for name in ("common", "app", "other"))
    files = {
        "pom.xml": f"<project>{parent[8:-9]}<packaging>pom</packaging><modules>{modules}</modules></project>",
        "common/pom.xml": build_module("common", "4.22.3"),
        "common/src/main/java/demo/Names.java": 'package demo; class Names { static final String A = "direct:a"; }',
        f"common/{OTHER_JAVA}": build_java_routes('from(Names.A).log("{{title}}").to("direct:back");', name="Other"),
        "app/pom.xml": build_module("app", "4.22.3", "demo:common:1"),
        f"app/{PROPERTIES_PATH}": "title=a",
        f"app/{JAVA_PATH}": build_java_routes(build_timer_route(app_step), 'from("direct:back").log("a");'),
        "other/pom.xml": build_module("other", "4.17.0"),
        f"other/{XML_PATH}": build_xml_routes('<route><from uri="direct:own"/><to uri="lgo:a"/></route>'),
    }
    return write_files(root, files)


def test_validate_links_only_modules_of_one_application(tmp_path):
    write_modules(tmp_path, 'to(Names.A).to("direct:own")')
    violations = validate_paths([tmp_path], create_context(tmp_path), constitution=False)
    assert [(violation.severity, violation.message) for violation in violations] == [
        ("error", "no route consumes direct:own"),
        ("error", "Camel 4.17.0 has no component lgo"),
    ]
    assert validate_paths([tmp_path / "common"], create_context(tmp_path), constitution=False) == []


def test_validate_words_fixes_for_gradle_and_spring_boot(tmp_path):
    script = "dependencies { implementation 'org.apache.camel.springboot:camel-spring-boot-starter:4.17.0' }"
    files = {"pom.xml": None, "build.gradle": script, PROPERTIES_PATH: "server.ssl.key-password=hunter2"}
    files[JAVA_PATH] = build_java_routes(build_timer_route('routeId("a-b").routeDescription("a").to("jms:a")'))
    assert [violation.fix for violation in validate_route(tmp_path, None, files, constitution=True)] == [
        'add implementation("org.apache.camel.springboot:camel-jms-starter") to build.gradle',
        "write ${SERVER_SSL_KEY_PASSWORD}, and set that variable",
    ]


def test_validate_checks_gradle_subproject_without_build_file_as_module(tmp_path):
    files = {
        "settings.gradle": "include 'app', 'common'",
        "build.gradle": "subprojects { dependencies { implementation 'org.apache.camel:camel-core:4.17.0' } }",
        "app/build.gradle": "dependencies { implementation project(':common') }",
        f"app/{PROPERTIES_PATH}": "title=a",
        f"common/{JAVA_PATH}": build_java_routes(build_timer_route('log("{{title}}").to("lgo:a")')),
    }
    violations = validate_paths([write_files(tmp_path, files)], create_context(tmp_path), constitution=False)
    assert [violation.message for violation in violations] == ["Camel 4.17.0 has no component lgo"]


def validate_legacy_routes(root, version):
    routes = build_java_routes('from("timer:a?perod=1").to("direct-vm:a").to("direct:none");')
    xml = build_xml_routes('<route><from uri="vm:a"/><inOnly uri="log:a"/></route>')
    write_project(root, None, {JAVA_PATH: routes, XML_PATH: xml}, version)
    result = check_paths([root], create_context(root), ValidationOptions(constitution=False))
    return [violation.rule for violation in result.violations], result.notices


@pytest.mark.jvm
def test_validate_checks_camel_3_against_its_own_catalog(tmp_path):
    rules, [notice] = validate_legacy_routes(tmp_path, "3.22.4")
    assert (rules, "Camel 3.22.4" in notice) == (["unknown-option", "deprecated", "no-consumer", "deprecated"], True)
    assert get_camel_index_path("3.22.4").is_file()


def test_validate_reports_nothing_of_the_version_without_its_catalog(tmp_path):
    rules, [notice] = validate_legacy_routes(tmp_path, "2.25.4")
    assert (rules, "Camel 2.25.4 has no catalog" in notice) == (["no-consumer"], True)


def test_validate_only_warns_on_unknown_name_if_parent_hides_version(tmp_path):
    dependency = "<dependency><groupId>org.apache.camel</groupId><artifactId>camel-core</artifactId></dependency>"
    files = {"pom.xml": f"<project>{PRIVATE_PARENT}<dependencies>{dependency}</dependencies></project>"}
    statements = ['from("timer:a?perod=1")', '.to("log:a?novelty=1");']
    assert validate_java(tmp_path, statements, files) == [("unknown-option", "error"), ("unknown-option", "warning")]


BLUEPRINT = """<?xml version="1.0" encoding="ENCODING"?>
<blueprint xmlns:p="http://aries.apache.org/blueprint/xmlns/blueprint-cm/v1.1.0"><!-- Größe -->
<p:property-placeholder><p:default-properties>
<p:property value="log:out" name="sink"/></p:default-properties></p:property-placeholder>
<camelContext><route><from uri="direct:coded"/><bean ref="tariff"/><to uri="{{sink}}"/></route></camelContext>
</blueprint>"""
TARIFF = '// Größe\n@BindToRegistry("tariff") class Tariff {\n@Produce("direct:coded") ProducerTemplate template; }'


@pytest.mark.parametrize(("encoding", "line_end"), [("ISO-8859-1", "\n"), ("UTF-16", "\r\n"), ("UTF-8", "\r")])
def test_validate_and_graph_read_definitions_in_any_encoding(tmp_path, encoding, line_end):
    sources = {OTHER_JAVA: TARIFF, "src/main/resources/OSGI-INF/blueprint/a.xml": BLUEPRINT}
    write_project(tmp_path, None, sources)
    for name, text in sources.items():
        (tmp_path / name).write_text(text.replace("ENCODING", encoding), encoding, newline=line_end)
    context = create_context(tmp_path)
    assert validate_paths([tmp_path], context, constitution=False) == []
    graph = build_graph(tmp_path, context)
    assert [use.uri for use in graph.routes[0].uses] == ["log:out"]
    assert [origin.target.line for origin in graph.origins] == [3]


def test_later_check_sees_manifest_that_was_added(tmp_path):
    statements = [build_timer_route('log("{{orders.topic}}")')]
    assert validate_java(tmp_path, statements) == [("undefined-placeholder", "error")]
    assert validate_java(tmp_path, statements, {"compose.yaml": "ORDERS_TOPIC: a"}) == []
