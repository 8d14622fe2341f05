"""`verify` checks the configuration that the packaged application has."""

import shutil

import javaproperties
import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_design.loader import parse_design
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_project.configuration.production import read_production_properties
from camel_kit_project.configuration.unloaded_routes import find_unloaded_flows
from camel_kit_project.conflicts import find_conflicts
from camel_kit_verify.execution.sources import collect_sources
from camel_kit_verify.verifier import verify_project
from tests.support import write_files
from tests.support.jvm import (
    NEEDS_MAVEN,
    build_sample_design,
    create_quiet_context,
    get_route_path,
    replace_in_file,
    write_generated_project,
)

RESOURCES = "src/main/resources"
PROPERTIES = f"{RESOURCES}/application.properties"
TEST_PROPERTIES = "src/test/resources/application.properties"
BOTH = ["parcel-sort1", "parcel-sort2"]


def list_unloaded_flows(root, runtime, files):
    properties = read_production_properties(write_files(root, files), runtime)
    return [route.flow for route in find_unloaded_flows(parse_design(build_sample_design(2)), properties)]


@pytest.mark.parametrize("runtime", ["main", "spring-boot", "quarkus"])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("routesIncludePattern=classpath:routes/*.camel.yaml", BOTH),
        ("routes-include-pattern=false", BOTH),
        ("routesIncludePattern=classpath:*.camel.yaml", BOTH),
        ("routesIncludePattern={{env:ROUTES:classpath:routes/*}}", BOTH),
        ("routesIncludePattern=classpath:camel/parcel-sort1.camel.yaml", ["parcel-sort2"]),
        ("routesIncludePattern=classpath:routes/*,classpath:camel/*?optional=true", []),
        ("routesIncludePattern=classpath*:**/*.camel.yaml", []),
        ("routesIncludePattern=file:src/main/resources/camel/*", []),
        ("routesIncludePattern={{env:ROUTES}}", []),
        ("routesExcludePattern=**/parcel-sort1*", ["parcel-sort1"]),
        ("routesExcludePattern=classpath:camel/old-*", []),
        ("routeFilterExcludePattern=parcel-sort2", ["parcel-sort2"]),
        ("route-filter-exclude-pattern=kafka*", BOTH),
        ("routeFilterIncludePattern=other,.*1", ["parcel-sort2"]),
        ("routeFilterIncludePattern=parcel-*", []),
        ("autoStartupExcludePattern=parcel-sort1", ["parcel-sort1"]),
        ("autoStartup=FALSE", BOTH),
        ("auto-startup=${START:false}", BOTH),
        ("autoStartup=true", []),
        ("routesCollectorEnabled=false", BOTH),
    ],
)
def test_find_unloaded_flows_applies_camel_main_option(tmp_path, runtime, line, expected):
    assert list_unloaded_flows(tmp_path, runtime, {PROPERTIES: f"camel.main.{line}\n"}) == expected


@pytest.mark.parametrize(
    ("files", "runtimes"),
    [
        ({"application.yaml": "camel: {main: {auto-startup: false}}"}, {"spring-boot", "quarkus"}),
        ({"application.yml": "camel: {main: {routes-include-pattern: [a/*, b/*]}}"}, {"spring-boot", "quarkus"}),
        ({"application.properties": "%prod.camel.main.auto-startup=false"}, {"quarkus"}),
        ({"application.yaml": "'%prod': {camel: {main: {auto-startup: false}}}"}, {"quarkus"}),
        ({"application.properties": "%dev.camel.main.auto-startup=false"}, set()),
        ({"application-prod.properties": "camel.main.auto-startup=false"}, {"quarkus"}),
        (
            {
                "application.properties": "spring.profiles.active=${PROFILE:live}",
                "application-live.yaml": "camel.main.auto-startup: false",
            },
            {"spring-boot"},
        ),
    ],
)
@pytest.mark.parametrize("runtime", ["main", "spring-boot", "quarkus"])
def test_production_properties_come_from_files_that_runtime_reads(tmp_path, files, runtimes, runtime):
    unloaded = list_unloaded_flows(tmp_path, runtime, {f"{RESOURCES}/{name}": text for name, text in files.items()})
    assert unloaded == (BOTH if runtime in runtimes else [])


@pytest.mark.parametrize("has_design", [True, False])
def test_verify_fails_startup_when_no_route_is_loaded(tmp_path, has_design):
    write_generated_project(tmp_path, build_sample_design())
    replace_in_file(tmp_path / PROPERTIES, "classpath:camel/", "classpath:routes/")
    if not has_design:
        shutil.rmtree(tmp_path / "docs")
    evidence = verify_project(tmp_path, create_quiet_context(tmp_path))
    assert evidence.status == "FAIL"
    (finding,) = (finding for finding in evidence.findings if finding.blocks)
    assert (finding.check, finding.rule) == ("startup", "route-not-loaded")
    assert "camel.main.routesIncludePattern" in finding.message


def test_conflicts_reports_user_property_that_stops_routes(tmp_path):
    write_files(tmp_path, {PROPERTIES: "camel.main.autoStartup=false\n"})
    (finding,) = find_conflicts(tmp_path, parse_design(build_sample_design(2)))
    assert "would not start the route parcel-sort1" in finding.message


@pytest.mark.parametrize("name", ["application.properties", "application.yaml", "config/application.yml"])
def test_collect_sources_appends_production_values_to_test_configuration(tmp_path, name):
    design = write_generated_project(tmp_path, build_sample_design())
    replace_in_file(tmp_path / get_route_path(), "${header.weight} >= 30", "${header.weight} >= {{limit:99}}")
    path = f"src/test/resources/{name}"
    write_files(tmp_path, {path: "label: light\nlimit: 30\nother: test\n"})
    files = read_snapshot(tmp_path)
    sources = collect_sources(tmp_path, files, design, create_context(tmp_path))
    assert sources.files[f"{path.rpartition('.')[0]}.properties"].read_text().endswith("\nlabel=heavy\nlimit=99\n")
    assert "other: test" in sources.files[path].read_text()
    assert sources.user_files[path] == files[path]


def test_collect_sources_overrides_quarkus_test_profile_with_production_value(tmp_path):
    design = write_generated_project(
        tmp_path, build_sample_design().replace("name: parcels", "name: parcels\nruntime: quarkus")
    )
    replace_in_file(tmp_path / PROPERTIES, "label=heavy", "label=light\n%test.label=heavy\n%prod.label=wrong")
    sources = collect_sources(tmp_path, read_snapshot(tmp_path), design, create_context(tmp_path))
    values = javaproperties.loads(sources.files[TEST_PROPERTIES].read_text())
    assert (values["label"], values["%test.label"]) == ("wrong", "wrong")


class TestOnCamel:
    pytestmark = NEEDS_MAVEN

    def test_verify_runs_examples_with_main_value_when_test_configuration_differs(self, tmp_path):
        write_generated_project(tmp_path, build_sample_design())
        correct = (tmp_path / PROPERTIES).read_text()
        wrong = correct.replace("label=heavy", "label=wrong")
        write_files(tmp_path, {PROPERTIES: wrong, TEST_PROPERTIES: correct})
        evidence = verify_project(tmp_path, create_quiet_context(tmp_path, "jvm.idle=20s"))
        assert [criterion.id for criterion in evidence.criteria if criterion.status == "FAIL"] == ["parcel-sort1/heavy"]
        write_files(tmp_path, {PROPERTIES: correct, TEST_PROPERTIES: wrong})
        assert verify_project(tmp_path, create_quiet_context(tmp_path, "jvm.idle=20s")).status == "PASS"
