import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from ruamel.yaml import YAML

from camel_kit_catalog.brief_summary import find_alternative_schemes, format_catalog_summary
from camel_kit_catalog.catalog import ENTRY_KINDS, open_catalog
from camel_kit_catalog.index_file import CorruptIndexError, IndexFile, serialize_index
from camel_kit_catalog.samples import build_sample, format_block_style, list_step_names
from camel_kit_catalog.versions import CamelTarget, detect_target, get_default_target
from camel_kit_core.bootstrap import create_context
from tests.support import run_cli, write_files
from tests.support.routes import validate_paths

VERSIONS = ("4.22.3", "4.17.0")


@pytest.fixture
def catalog_of(tmp_path):
    return lambda *target: open_catalog(CamelTarget(*target), create_context(tmp_path))


@pytest.mark.parametrize(("version", "key"), [("4.22.3", "CamelKafkaKey"), ("4.17.0", "kafka.KEY")])
def test_catalog_summary_matches_camel_version(catalog_of, version, key):
    facts = format_catalog_summary(
        catalog_of("main", version), ["kafka:a", "kafka:b", "http://c", "{{d}}"], ["choice", "json"]
    )
    assert key in facts
    assert len(facts.splitlines()) == 4
    assert max(map(len, facts.splitlines())) <= 250


@pytest.mark.parametrize(
    ("target", "scheme", "presence", "artifact"),
    [
        (("main", "4.22.3"), "kafka", "present", "org.apache.camel:camel-kafka"),
        (("main", "4.22.3"), "kafak", "absent", ""),
        (("spring-boot", "4.22.3"), "https", "present", "org.apache.camel.springboot:camel-http-starter"),
        (("quarkus", "4.17.0"), "kafka", "present", "org.apache.camel.quarkus:camel-quarkus-kafka"),
        (("quarkus", "4.17.0"), "jetty", "absent", "org.apache.camel:camel-jetty"),
        (("quarkus", "4.22.3"), "kafka", "unknown", "org.apache.camel.quarkus:camel-quarkus-kafka"),
    ],
)
def test_presence_and_artifact_depend_on_runtime(catalog_of, target, scheme, presence, artifact):
    catalog = catalog_of(*target)
    assert (catalog.get_presence("component", scheme), catalog.get_artifact("component", scheme)) == (
        presence,
        artifact,
    )


def test_open_catalog_reads_camel_version_from_quarkus_bom(catalog_of):
    catalog = catalog_of("quarkus", "", "org.apache.camel.quarkus:camel-quarkus-bom:3.31.0")
    assert catalog.target.camel_version == "4.17.0"


def test_alternative_schemes_are_available_on_runtime(catalog_of):
    catalog = catalog_of("quarkus", "4.17.0")
    assert "platform-http" in find_alternative_schemes(catalog, "jetty")
    assert {catalog.get_presence("component", name) for name in find_alternative_schemes(catalog, "jetty")} == {
        "present"
    }
    assert find_alternative_schemes(catalog, "aws-s3")[0] == "aws2-s3"


def build_pom(body):
    return f"<project><artifactId>a</artifactId><properties><v>4.17.0</v></properties>{body}</project>"


def build_dependency(coordinates, scope="compile"):
    group, artifact, version = coordinates.split(":")
    listed = (
        f"<dependencies><dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
        f"<version>{version}</version><scope>{scope}</scope></dependency></dependencies>"
    )
    return f"<dependencyManagement>{listed}</dependencyManagement>" if scope == "import" else listed


@pytest.mark.parametrize(
    ("body", "target"),
    [
        (build_dependency("org.apache.camel:camel-bom:${v}", "import"), CamelTarget("main", "4.17.0")),
        (build_dependency("org.apache.camel:camel-main:4.8.1"), CamelTarget("main", "4.8.1")),
        (
            build_dependency("org.apache.camel.springboot:camel-spring-boot-bom:${v}", "import"),
            CamelTarget("spring-boot", "4.17.0"),
        ),
        (
            build_dependency("org.apache.camel.quarkus:camel-quarkus-bom:3.31.0", "import"),
            get_default_target("quarkus"),
        ),
        (
            build_dependency("io.quarkus.platform:quarkus-camel-bom:3.20.1", "import"),
            CamelTarget("quarkus", "", "io.quarkus.platform:quarkus-camel-bom:3.20.1"),
        ),
        (build_dependency("org.springframework.boot:spring-boot-starter:3.4.1"), CamelTarget("spring-boot", "4.17.0")),
        (build_dependency("org.springframework.boot:spring-boot-starter:4.0.2"), CamelTarget("spring-boot", "4.22.3")),
        (
            build_dependency("io.quarkus.platform:quarkus-bom:3.20.1", "import"),
            CamelTarget("quarkus", "", "io.quarkus.platform:quarkus-camel-bom:3.20.1"),
        ),
        (build_dependency("org.apache.camel:camel-main:${elsewhere}"), None),
        (build_dependency("junit:junit:4.13"), None),
    ],
)
def test_detect_target_reads_pom(tmp_path, body, target):
    assert detect_target(write_files(tmp_path, {"pom.xml": build_pom(body)})) == target


def build_sample_files(catalog):
    """Every sample as a route file, by its kind and name."""
    top_level = set(catalog.get_yaml_schema()["items"]["properties"]) - set(list_step_names(catalog))
    reader = YAML(typ="safe")
    for kind in ENTRY_KINDS:
        for name in catalog.list_names(kind):
            if line := build_sample(catalog, kind, catalog.get_entry(kind, name)):
                item = reader.load(line)
                whole = item if set(item) <= top_level else {"from": {"uri": f"direct:{kind}-{name}", "steps": [item]}}
                yield f"{kind}-{name}/sample.camel.yaml", json.dumps([whole], indent=1)


@pytest.mark.parametrize("version", VERSIONS)
def test_samples_pass_validation(tmp_path, catalog_of, version):
    files = dict(build_sample_files(catalog_of("main", version)))
    write_files(tmp_path, files)
    paths = [tmp_path / name for name in files]
    violations = validate_paths(
        paths, create_context(tmp_path), target=CamelTarget("main", version), constitution=False
    )
    assert len(files) > 500
    assert [
        f"{violation.file.parent.name}: {violation.message}"
        for violation in violations
        if violation.severity == "error"
    ] == []


def test_block_style_sample_equals_flow_style_sample(catalog_of):
    catalog, reader = catalog_of("main", "4.22.3"), YAML(typ="safe")
    for kind, name in (("eip", "choice"), ("eip", "aggregate"), ("language", "tokenize"), ("component", "sql")):
        line = build_sample(catalog, kind, catalog.get_entry(kind, name))
        assert reader.load(format_block_style(line)) == [reader.load(line)]


@pytest.mark.parametrize("words", ["kafka", "show kafka", "component kafka", "show components Kafka", "kafka:orders"])
def test_catalog_command_accepts_common_spellings(tmp_path, words):
    entry = json.loads(run_cli("catalog", *words.split(), "--json", cwd=tmp_path).stdout)
    assert entry["maven"] == {"groupId": "org.apache.camel", "artifactId": "camel-kafka", "version": "4.22.3"}
    assert "brokers" in [option["name"] for option in entry["options"]]
    assert "kafka:" in entry["sample"]


def test_catalog_command_prints_search_results_and_entry(tmp_path):
    assert run_cli("catalog", "search", "kafka", cwd=tmp_path).stdout.split()[:2] == ["component", "kafka"]
    shown = run_cli("catalog", "dataformat", "json", "--camel-version", "4.17.0", cwd=tmp_path).stdout
    assert "org.apache.camel:camel-jackson:4.17.0" in shown
    missing = run_cli("catalog", "show", "kafak", cwd=tmp_path)
    assert (missing.returncode, missing.stderr.split()[-1]) == (1, "kafka")


def test_index_file_detects_any_corruption(tmp_path):
    path, whole = tmp_path / "index", serialize_index({"section": {"name": ["value"]}})
    flipped = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole)))
    for damaged in (*flipped, *(whole[:size] for size in range(len(whole)))):
        path.write_bytes(damaged)
        with pytest.raises(CorruptIndexError):
            IndexFile(path).load_record("section", "name")


@pytest.mark.jvm
def test_catalog_is_downloaded_once_by_concurrent_processes(tmp_path):
    cache = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: run_cli("catalog", "timer", cwd=tmp_path, env=cache), range(3)))
    assert [run.returncode for run in runs] == [0, 0, 0]
    assert sum("Fetching" in run.stderr for run in runs) == 1
    without_tools = cache | {"PATH": "", "JAVA_HOME": ""}
    assert run_cli("catalog", "timer", cwd=tmp_path, env=without_tools).stdout == runs[0].stdout

    (index,) = (tmp_path / "cache").rglob("camel.index")
    index.write_bytes(index.read_bytes()[:-100])
    refused = run_cli("catalog", "timer", cwd=tmp_path, env=without_tools)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.splitlines()[-1].startswith("catalog-unavailable: ")
