import pytest

import camel_kit_checks
import camel_kit_routes
from camel_kit_catalog.catalog import open_catalog
from camel_kit_catalog.versions import get_default_target
from camel_kit_checks.api import check_endpoint
from camel_kit_checks.problems import Rule
from camel_kit_checks.rules import BUILT_IN_RULES
from camel_kit_core import hookimpl
from camel_kit_core.api import create_plugin_manager
from camel_kit_core.bootstrap import create_context
from camel_kit_core.errors import Refusal
from camel_kit_routes.problems import Problem
from tests.support import REPOSITORY
from tests.support.routes import (
    ROUTE_PATH,
    build_route,
    summarize_violations,
    validate_paths,
    validate_route,
    write_project,
)

SETTINGS = ".camel-kit/config.properties"
SET_HEADER = "setHeader: {name: a, constant: b}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (build_route(SET_HEADER), [("route-sink", "error")]),
        (build_route(SET_HEADER, source="direct:a"), []),
        (build_route(SET_HEADER, source="platform-http:/a"), []),
        (build_route(*[SET_HEADER] * 7, "log: a", "to: log:a"), []),
        (build_route(*[SET_HEADER] * 8, "log: a"), [("route-length", "warning")]),
        (build_route(*(f"to: kafka:t{number}" for number in range(5))), [("route-separation", "warning")]),
        (build_route("log: a", name="route1"), [("route-id-pattern", "warning")]),
        ("- from: {uri: 'timer:a', steps: [{log: a}]}", [("route-id", "error"), ("route-description", "error")]),
        (build_route("to: https://api.example.org/a"), [("literal-host", "error")]),
        (build_route("to: kafka:a?brokers=localhost:9092"), [("literal-host", "error")]),
        (build_route("to: {uri: sftp, parameters: {host: files.example.org}}"), [("literal-host", "error")]),
        (build_route("to: sftp://me@{{host}}/in?password=RAW({{host}})"), []),
        (build_route("to: sftp://{{host}}/in?password=hunter2"), [("literal-secret", "error")]),
        (build_route("to: sftp://{{host}}/in?password={{word:hunter2}}"), [("literal-secret", "error")]),
        (build_route("to: sftp://me:hunter2@{{host}}/in"), [("literal-secret", "error")]),
        (build_route("setHeader: {name: X-Api-Key, constant: hunter2}", "log: a"), [("literal-secret", "error")]),
        (build_route("setHeader: {name: Authorization, simple: 'Bearer {{env:TOKEN}}'}", "log: a"), []),
    ],
)
def test_constitution_rules_apply_unless_disabled(text, expected, tmp_path):
    write_project(tmp_path, text)
    violations = validate_paths([tmp_path], create_context(tmp_path), generated=frozenset({tmp_path / ROUTE_PATH}))
    other_issues = validate_route(tmp_path, text, constitution=False)
    assert summarize_violations(violation for violation in violations if violation not in other_issues) == expected
    assert "hunter2" not in repr([violation[4:] for violation in violations])
    assert {violation.rule for violation in other_issues} <= {"http-timeout", "sftp-host-key", "secret-not-raw"}


def test_project_settings_override_rules(tmp_path):
    overrides = "rules.id-pattern=R[0-9]+\nrules.allowed-components=timer\nrules.route-id-pattern.severity=error\n"
    files = {SETTINGS: overrides + "rules.literal-host.severity=off\n"}
    violations = validate_route(
        tmp_path / "project", build_route("to: http://example.org?responseTimeout=5000"), files, constitution=True
    )
    assert summarize_violations(violations) == [("route-id-pattern", "error"), ("component-allowed", "error")]
    assert validate_paths([tmp_path / "project"], create_context(tmp_path)) == violations


def test_load_rules_rejects_severity_of_unknown_rule(tmp_path):
    with pytest.raises(Refusal, match="write route-length"):
        validate_route(tmp_path, build_route("log: a"), {SETTINGS: "rules.route-lenght.severity=off"})


def test_register_rules_adds_plugin_rule(tmp_path):
    def no_timers(route_file, project):
        return [Problem("no-timers", endpoint.line, "a timer", "use cron") for endpoint in route_file.endpoints]

    class Plugin:
        @hookimpl
        def register_rules(self):
            return [Rule("no-timers", "warning", "No timers.", no_timers)]

    loaders = [("routes", lambda: camel_kit_routes), ("checks", lambda: camel_kit_checks), ("custom", Plugin)]
    plugins = create_plugin_manager(loaders)
    write_project(tmp_path, build_route("log: a"))
    assert summarize_violations(validate_paths([tmp_path], create_context(tmp_path)._replace(plugins=plugins))) == [
        ("no-timers", "warning")
    ]


def test_built_in_rules_cover_every_article():
    assert {rule.article for rule in BUILT_IN_RULES if rule.article} == set(range(1, 8))


def test_manual_lists_every_rule():
    manual = (REPOSITORY / "docs" / "rules.md").read_text(encoding="utf-8")
    assert [rule.id for rule in BUILT_IN_RULES if f"| `{rule.id}` |" not in manual] == []


@pytest.mark.parametrize(
    ("uri", "role", "rules"),
    [
        ("http://{{host}}/customers/*?httpMethod=*", "producer", []),
        ("{{whole.uri}}", "consumer", []),
        ("kafak:orders", "consumer", ["unknown-component"]),
        ("file:in?mov=.done", "consumer", ["unknown-option"]),
        ("http://example.org", "consumer", ["endpoint-role", "literal-host"]),
    ],
)
def test_check_endpoint_reports_design_uri(uri, role, rules, tmp_path):
    catalog = open_catalog(get_default_target(), create_context(tmp_path))
    assert [endpoint_violation[0] for endpoint_violation in check_endpoint(uri, role, catalog)] == rules


@pytest.mark.parametrize(("name", "expected"), [("callerClaims", []), ("intake-claims", []), ("a", ["route-length"])])
def test_route_length_ignores_claim_check_properties(name, expected, tmp_path):
    text = build_route(*[f"removeProperty: {{name: {name}}}"] * 8, "log: a")
    assert [violation.rule for violation in validate_route(tmp_path, text, constitution=True)] == expected
