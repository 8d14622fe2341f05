"""Route files in which the build replaces `${name}` and `@name@`."""

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_graph.builder import build_graph
from tests.benchmarks.real_camel import build_pom_text
from tests.support.routes import ARTIFACTS, XML_PATH, build_route, build_xml_routes, validate_route

ROUTES = build_xml_routes(
    '<route autoStartup="@enabled@"><from uri="timer:a?period=${period}"/>',
    '<to uri="${target}"/><to uri="log:${project.artifactId}?level=@level@"/>',
    '<setBody><constant>${project.version}</constant></setBody><log message="${body} {{@key@}} {{${key}}}"/></route>',
)
PROPERTIES = "<enabled>true</enabled><period>5</period><target>log:out</target><level>WARN</level><key>host</key>"
PRIVATE_PARENT = "<parent><groupId>com.corp</groupId><artifactId>parent</artifactId><version>7</version></parent>"


def format_resources(extra="", filtering="true"):
    resource = f"<directory>${{basedir}}/src/main/resources</directory><filtering>{filtering}</filtering>{extra}"
    return f"<build><resources><resource>{resource}</resource></resources></build>"


def build_pom(*sections):
    return build_pom_text("4.22.3", ARTIFACTS).replace("</project>", f"{''.join(sections)}</project>")


def list_errors(root, files, yaml_text=None):
    violations = validate_route(root, yaml_text, {XML_PATH: ROUTES} | files)
    return [violation.rule for violation in violations if violation.severity == "error"]


DECLARED = f"<properties>{PROPERTIES}</properties>"
IN_PROFILE = f"<profiles><profile><id>test</id>{DECLARED}</profile></profiles>"


@pytest.mark.parametrize(
    "files",
    [
        {"pom.xml": build_pom(DECLARED, format_resources())},
        {"pom.xml": build_pom(DECLARED, format_resources("<includes><include>camel/</include></includes>"))},
        {"pom.xml": build_pom(IN_PROFILE, format_resources())},
        {"pom.xml": build_pom(DECLARED, PRIVATE_PARENT)},
        {
            "pom.xml": build_pom(format_resources().replace("<build>", "<build><filters><filter>a</filter></filters>")),
            "a": "period=5\ntarget=log:out\nkey=host",
        },
        {
            "pom.xml": None,
            "build.gradle": "processResources { filter(ReplaceTokens); expand(period: 5, target: a, key: b) }",
        },
    ],
)
def test_validate_accepts_tokens_that_build_replaces(tmp_path, files):
    assert list_errors(tmp_path, files, build_route('to: "log:a?level=@level@"')) == []


@pytest.mark.parametrize(
    "resources",
    ["", format_resources(filtering="false"), format_resources("<excludes><exclude>**/*.xml</exclude></excludes>")],
)
def test_validate_reports_tokens_in_unfiltered_file(tmp_path, resources):
    assert "dynamic-uri" in list_errors(tmp_path, {"pom.xml": build_pom(DECLARED, resources)})


def test_validate_and_graph_use_value_of_token(tmp_path):
    pom = build_pom(DECLARED.replace("log:out", "lgo:out"), format_resources())
    assert list_errors(tmp_path, {"pom.xml": pom}) == ["unknown-component"]
    [route] = build_graph(tmp_path, create_context(tmp_path)).routes
    assert "lgo:out" in [use.address for use in route.uses]
