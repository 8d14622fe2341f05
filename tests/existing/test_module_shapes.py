"""The shape of a Maven module and of a multi-module root, as read without a JVM."""

import pytest

from camel_kit_build.detection import detect_build
from camel_kit_catalog.versions import CamelTarget, detect_target
from camel_kit_core import hookspecs
from camel_kit_core.api import CheckResult, Evidence, Finding, ProcessResult, Refusal, create_context, enter_module
from camel_kit_core.models import ModuleRequest
from camel_kit_core.module_selection import find_run_project
from camel_kit_core.testing import ScriptedAgent
from camel_kit_core.util.project_copies import record_source_directory
from camel_kit_jvm.maven.surroundings import read_surroundings
from camel_kit_maven.pom import read_pom
from camel_kit_maven.tools import find_maven
from camel_kit_project.commands import get_project_commands
from camel_kit_project.modules.discovery import list_camel_modules, list_other_modules
from camel_kit_project.runtime_registry import get_runtime
from camel_kit_project.support import require_supported_project
from camel_kit_verify.failures.build_output import parse_maven_findings
from camel_kit_verify.masking.maskers import create_output_masker
from camel_kit_verify.module_evidence import merge_module_evidence
from tests.support import run_cli, write_files
from tests.support.existing_projects import copy_project

BILLING_ROUTE = 'class Billing extends RouteBuilder { public void configure() { from("direct:bill").routeId("bill-order").log("a"); } }'  # noqa: E501
DESIGN = """\
```yaml project
name: {name}
```
```yaml flow
id: any
description: Any flow
from: direct:any
{route_file}
examples: [{{name: one, given: {{body: a}}, expect: {{reply: {{body: a}}}}}}]
```
"""


def format_coordinates(coordinates):
    values = zip(("groupId", "artifactId", "version"), coordinates.split(":"), strict=False)
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values)


def format_dependency(coordinates, extra=""):
    return f"<dependencies><dependency>{format_coordinates(coordinates)}{extra}</dependency></dependencies>"


def format_bom(coordinates):
    return f"<dependencyManagement>{format_dependency(coordinates, '<scope>import</scope>')}</dependencyManagement>"


def format_pom(coordinates, *children):
    return f"<project>{format_coordinates(coordinates)}{''.join(children)}</project>"


def format_modules(*names):
    return f"<packaging>pom</packaging><modules>{''.join(f'<module>{name}</module>' for name in names)}</modules>"


def replace_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def shop(tmp_path):
    return copy_project("multi-module", tmp_path / "shop")


@pytest.fixture
def shop_with_billing(shop):
    """The sample with a second application, `billing`."""
    replace_text(shop / "pom.xml", "<module>app</module>", "<module>app</module><module>billing</module>")
    return write_files(
        shop, {"billing/pom.xml": format_pom("a:bills:1"), "billing/src/main/java/B.java": BILLING_ROUTE}
    )


def test_detect_build_finds_siblings_through_managed_revision(shop):
    build = detect_build(shop / "app")
    assert {path.name for path in build.list_siblings()} == {"common", "pricing"}
    assert (build.root_directory, build.read_declarations().version) == (shop, "2.1-SNAPSHOT")
    assert [path.name for path in detect_build(shop).list_modules()] == ["common", "pricing", "app"]


def test_detect_build_treats_other_version_of_module_as_library(shop):
    replace_text(shop / "pricing/pom.xml", "common</artifactId>", "common</artifactId><version>1.9</version>")
    assert detect_build(shop / "pricing").list_siblings() == []


def test_detect_build_terminates_on_cyclic_modules(tmp_path):
    files = {
        "pom.xml": format_pom("a:all:1", format_modules("x", "y", ".", "missing")),
        "x/pom.xml": format_pom("a:x:1", format_dependency("a:y:1")),
        "y/pom.xml": format_pom("a:y:1", format_dependency("a:x:1")),
    }
    assert detect_build(write_files(tmp_path, files) / "x").list_siblings() == [tmp_path / "y"]


@pytest.mark.parametrize("source", ["app", "app/.camel-kit/runs/1/worktree/app"])
def test_run_copy_resolves_parent_beside_its_source(shop, source):
    run_directory = shop / "app/.camel-kit/runs/1"
    worktree = copy_project("multi-module", run_directory / "worktree")
    replace_text(worktree / "pom.xml", "4.22.3", "4.17.0")
    candidate = write_files(run_directory / "candidate", {"pom.xml": (shop / "app/pom.xml").read_text()})
    record_source_directory(run_directory, shop / source)
    assert detect_target(candidate).camel_version == ("4.22.3" if source == "app" else "4.17.0")
    assert {path.parent for path in detect_build(candidate).list_siblings()} == {(shop / source).parent}


@pytest.mark.parametrize(
    ("app", "other"),
    [
        (format_bom("a:other:1"), format_bom("org.apache.camel:camel-bom:4.14.9")),
        (format_dependency("a:other:1"), format_dependency("org.apache.camel:camel-core:4.14.9")),
        (
            f"<parent>{format_coordinates('a:other:1')}<relativePath/></parent>",
            format_bom("org.apache.camel:camel-bom:4.14.9"),
        ),
    ],
    ids=["bom", "library", "parent"],
)
def test_detect_target_reads_version_from_other_module(tmp_path, app, other):
    files = {
        "pom.xml": format_pom("a:all:1", format_modules("app", "other")),
        "app/pom.xml": format_pom("a:app:1", app),
        "other/pom.xml": format_pom("a:other:1", other),
    }
    assert detect_target(write_files(tmp_path, files) / "app") == CamelTarget("main", "4.14.9")


def test_detect_target_reads_version_from_downloaded_parent(tmp_path, monkeypatch):
    monkeypatch.setenv("MAVEN_ARGS", f"-Dmaven.repo.local={tmp_path}")
    camel_core = "org.apache.camel:camel-core"
    managed = f"<dependencyManagement>{format_dependency(f'{camel_core}:3.22.4')}</dependencyManagement>"
    files = {
        "app/pom.xml": format_pom(
            "a:app:1", f"<parent>{format_coordinates('a:top:7')}</parent>", format_dependency(camel_core)
        ),
        "a/top/7/top-7.pom": format_pom("a:top:7", format_bom("a:versions:2")),
        "a/versions/2/versions-2.pom": format_pom("a:versions:2", managed),
    }
    assert detect_target(write_files(tmp_path, files) / "app") == CamelTarget("main", "3.22.4")


def test_find_maven_uses_wrapper_of_root(shop):
    write_files(shop, {"mvnw": "", "mvnw.cmd": ""})
    assert find_maven(shop / "app").parent == shop


def test_surroundings_have_only_what_the_module_needs(shop_with_billing, tmp_path):
    shop = shop_with_billing
    replace_text(shop / "pom.xml", "<properties>", "<properties><rules>${basedir}/../style/rules.xml</rules>")
    write_files(
        shop, {"style/rules.xml": "", "style/suppressions.xml": "", "README.md": "", "pricing/src/test/A.java": ""}
    )
    copy_root = read_surroundings(shop / "app").write_files(tmp_path / "scratch").parent
    names = {path.relative_to(copy_root).as_posix() for path in copy_root.rglob("*") if path.is_file()}
    assert {name for name in names if not name.endswith(".java")} == {
        *("pom.xml", ".mvn/maven.config", "style/rules.xml", "style/suppressions.xml"),
        *("common/pom.xml", "pricing/pom.xml"),
    }
    assert {name.rpartition("/")[2] for name in names if "src/test" in name} == {"Samples.java"}
    assert read_pom(copy_root / "pom.xml").modules == ("common", "pricing", "app")


def test_compiler_error_in_sibling_is_located_from_module(shop, tmp_path):
    output = f"[ERROR] {tmp_path}/scratch/shop/common/src/main/java/Prices.java:[7,3] ';' expected"
    process = read_surroundings(shop / "app").relativize_paths(ProcessResult(1, output, ""), tmp_path / "scratch")
    (finding,) = parse_maven_findings(process, "build")
    assert (finding.file, finding.line) == ("../common/src/main/java/Prices.java", 7)


def test_workflow_keeps_runs_of_application_module(shop):
    assert run_cli("init", "--here", "--ci", "github", cwd=shop).returncode == 0
    assert "tar -xf - app/.camel-kit\n" in (shop / ".github/workflows/camel-kit.yml").read_text()


def test_test_command_of_module_builds_siblings(shop):
    commands = get_project_commands(shop / "app", get_runtime("main", create_context(shop)))
    assert commands.test_command == "mvn -f ../pom.xml -pl :app -am verify"


def test_masker_hides_secret_of_sibling(shop):
    write_files(shop, {"pricing/src/main/resources/pricing.properties": "pricing.password=x7Kq-19zTb"})
    assert "x7Kq" not in create_output_masker(shop / "app", create_context(shop / "app"))("rejected x7Kq-19zTb")


def test_enter_module_selects_only_application_with_both_settings(shop):
    write_files(shop, {".camel-kit/config.properties": "a=1\nb=1", "app/.camel-kit/config.properties": "b=2"})
    context = enter_module(create_context(shop), ModuleRequest("ship", "Add a flow"))
    assert context.project == shop / "app"
    assert [context.settings.values[key].text for key in "ab"] == ["1", "2"]


def test_context_of_module_has_settings_of_root_except_its_hosts(shop):
    settings = {".camel-kit/config.properties": "a=1\nb=1\nhosts=claude", "app/.camel-kit/config.properties": "b=2"}
    write_files(shop, settings | {"sample/pom.xml": format_pom("other:sample:1")})
    assert [create_context(shop / "app").settings.values[key].text for key in "ab"] == ["1", "2"]
    assert "a" not in create_context(shop / "sample").settings.values
    assert run_cli("init", "--here", "--ai", "qwen", cwd=shop / "app").returncode == 0
    assert not (shop / "app/.claude").exists()


@pytest.mark.parametrize(
    ("request_fields", "expected"),
    [
        ({"route_ids": ("bill-order",)}, "billing"),
        ({"route_ids": ("price",)}, "pricing"),
        ({"text": "Log the total in `checkout`."}, "app"),
        ({"text": "Change bill-order after the checkout."}, "billing"),
        ({"text": DESIGN.format(name="bills", route_file="")}, "billing"),
        ({"text": DESIGN.format(name="app", route_file="routeFile: src/main/java/B.java")}, "billing"),
    ],
)
def test_enter_module_selects_identified_module(shop_with_billing, request_fields, expected):
    context = enter_module(create_context(shop_with_billing), ModuleRequest("ship", **request_fields))
    assert context.project.name == expected


def test_enter_module_refuses_ambiguous_request_with_modules_and_command(shop_with_billing):
    with pytest.raises(Refusal, match=r"one of app, billing; run `camel-kit ship --project-dir .*app"):
        enter_module(create_context(shop_with_billing), ModuleRequest("ship", "Add a flow after the checkout"))


def test_find_run_project_searches_modules(shop):
    write_files(shop, {"app/.camel-kit/runs/1/state.json": "", "pricing/.camel-kit/runs/2/state.json": ""})
    assert [find_run_project(shop, run_id).name for run_id in ("1", None, "3")] == ["app", "pricing", "shop"]


def test_list_other_modules_omits_dependency_without_tests(shop):
    write_files(shop, {"pricing/src/test/java/PricingTest.java": ""})
    assert list_other_modules(shop, list_camel_modules(shop)) == []
    write_files(shop, {"common/src/test/java/PricesTest.java": ""})
    assert [module.name for module in list_other_modules(shop, list_camel_modules(shop))] == ["common"]


@pytest.mark.parametrize("source", ["src/test/java/ReportTest.java", "src/main/java/Report.java"])
def test_list_other_modules_has_module_that_no_camel_module_uses(shop, source):
    replace_text(shop / "pom.xml", "</modules>", "<module>reports</module></modules>")
    write_files(shop / "reports", {"pom.xml": format_pom("com.acme.shop:reports:1"), source: ""})
    assert [module.name for module in list_other_modules(shop, list_camel_modules(shop))] == ["reports"]


def test_merge_module_evidence_keeps_worst_verdict_and_relocates_findings(shop):
    pricing, app = list_camel_modules(shop)
    failure = Evidence(
        (CheckResult("static", "FAIL", "1 error"),), findings=(Finding("static", "critical", "", file="a"),)
    )
    merged = merge_module_evidence([(pricing, failure), (app, Evidence((CheckResult("static", "PASS"),)))])
    assert merged.checks == (CheckResult("static", "FAIL", "pricing: 1 error"),)
    assert merged.findings[0].file == "pricing/a"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (format_bom("org.apache.camel:camel-bom:3.22.4"), "is on Camel 3.22.4"),
        (format_bom("org.apache.camel.springboot:camel-spring-boot-bom:3.12.0"), "is on Camel 3.12.0"),
        (format_bom("io.quarkus.platform:quarkus-camel-bom:2.16.12.Final"), "is on Camel 3, through"),
        (format_bom("org.apache.camel:camel-bom:4.22.3") + "<packaging>war</packaging>", "a servlet container"),
        (format_bom("org.apache.camel:camel-bom:4.22.3") + "<packaging>bundle</packaging>", "an OSGi container"),
        ("<build><sourceDirectory>java</sourceDirectory></build>", "standard layout"),
    ],
)
def test_unsupported_project_is_refused_and_described(tmp_path, content, cause):
    context = create_context(write_files(tmp_path, {"pom.xml": format_pom("a:app:1", content)}))
    with pytest.raises(Refusal, match=cause):
        require_supported_project(tmp_path)
    assert cause in context.plugins.call_all(hookspecs.describe_project, context=context)[0]["Not supported"]


def test_spring_boot_war_is_supported(tmp_path):
    replace_text(copy_project("spring-xml", tmp_path) / "pom.xml", "</project>", "<packaging>war</packaging></project>")
    context = create_context(tmp_path)
    assert "Not supported" not in context.plugins.call_all(hookspecs.describe_project, context=context)[0]


def test_ship_refuses_inherited_camel_3_before_any_task(shop):
    replace_text(shop / "pom.xml", "4.22.3", "3.22.4")
    agent = ScriptedAgent(shop / "app", "claude-native", {})
    outcome = agent.ship("--text", "Add a flow")
    assert outcome.code
    assert "Camel 3.22.4" in outcome.stderr
    assert not agent.tasks
    assert not list(shop.glob("app/.camel-kit/runs/*"))


LATIN_1_PLUGIN = """<build><plugins><plugin><artifactId>maven-compiler-plugin</artifactId>
<configuration><encoding>${charset}</encoding></configuration></plugin></plugins></build>
<properties><charset>Cp1252</charset><project.build.sourceEncoding>UTF-8</project.build.sourceEncoding></properties>"""


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("pom.xml", format_pom("a:b:1"), ""),
        ("pom.xml", format_pom("a:b:1", LATIN_1_PLUGIN), "Cp1252"),
        ("build.gradle", "compileJava.options.encoding = 'Cp1252'", "Cp1252"),
        ("build.gradle", "[compileJava, compileTestJava]*.options*.encoding = 'Cp1252'", "Cp1252"),
        ("build.gradle.kts", 'tasks.withType<JavaCompile> { options.encoding = "Cp1252" }', "Cp1252"),
    ],
)
def test_declarations_have_source_encoding(tmp_path, name, text, expected):
    assert detect_build(write_files(tmp_path, {name: text})).read_declarations().source_encoding == expected
