import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camel_kit_core.bootstrap import create_context
from camel_kit_core.errors import Refusal
from camel_kit_core.settings import Settings, build_option_layer
from camel_kit_maven.artifacts import download_artifacts, fetch_artifact
from camel_kit_maven.pom import parse_pom, read_pom
from camel_kit_maven.runner import run_maven
from camel_kit_maven.tools import find_java, find_maven
from tests.support import write_files

pytestmark = pytest.mark.integration

PARENT = """<project><groupId>shop</groupId><artifactId>parent</artifactId><version>2</version>
<parent><groupId>corp</groupId><artifactId>base</artifactId><version>9</version><relativePath/></parent>
<properties><camel>4.17.0</camel><used>${camel}</used></properties>
<dependencyManagement><dependencies><dependency><groupId>org.apache.camel</groupId><artifactId>camel-bom</artifactId>
<version>${used}</version><scope>import</scope></dependency></dependencies></dependencyManagement></project>"""
CHILD = """<project xmlns="http://maven.apache.org/POM/4.0.0"><name>S&oslash;ren é</name>
<parent><groupId>shop</groupId><artifactId>parent</artifactId><version>2</version></parent>
<artifactId>app</artifactId><properties><camel>4.22.3</camel></properties>
<dependencies><!-- <dependency><artifactId>old</artifactId></dependency> -->
<dependency><groupId>${project.groupId}</groupId><artifactId> model </artifactId><version>${project.version}</version>
</dependency></dependencies></project>"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")


@pytest.mark.parametrize(
    "content",
    [
        CHILD.encode(),
        CHILD.replace("\n", "\r\n").encode("utf-8-sig"),
        f'<?xml version="1.0" encoding="ISO-8859-1"?>{CHILD}'.encode("latin-1"),
    ],
)
def test_read_pom_inherits_from_parent_on_disk(tmp_path, content):
    pom = read_pom(write_files(tmp_path, {"pom.xml": PARENT, "app/pom.xml": content}) / "app/pom.xml")
    assert [(dependency.coordinates, dependency.line) for dependency in pom.dependencies] == [("shop:model:2", 5)]
    assert [bom.coordinates for bom in pom.boms] == ["org.apache.camel:camel-bom:4.22.3"]
    assert pom.remote_parent.coordinates == "corp:base:9"


@pytest.mark.parametrize(
    ("content", "line"),
    [(b"", 1), (b"<project>\n<a></b>", 2), (b"<settings/>", 1), (b'<!DOCTYPE p [\n<!ENTITY a "b">]><project/>', 2)],
)
def test_read_pom_reports_line_of_malformed_pom(content, line):
    with pytest.raises(Refusal, match=f"pom.xml:{line}: "):
        parse_pom(content)


@given(st.dictionaries(st.sampled_from("abc"), st.lists(st.sampled_from(["${a}", "${b}", "${c}", "${", "}", "x"]))))
def test_parse_pom_bounds_circular_properties(properties):
    listed = "".join(f"<{name}>{''.join(parts)}</{name}>" for name, parts in properties.items())
    resolved = parse_pom(f"<project><properties>{listed}</properties></project>".encode()).properties
    assert resolved.keys() == properties.keys()
    assert all(len(value) < 1_000_000 for value in resolved.values())


def test_missing_tool_error_gives_install_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    for find in (find_java, lambda: find_maven(tmp_path)):
        with pytest.raises(Refusal, match=r"^missing-tool: .* install"):
            find()


@posix_only
def test_find_java_rejects_old_version(tmp_path, monkeypatch):
    write_files(tmp_path, {"bin/java": "", "release": 'JAVA_VERSION="1.8.0_402"\n'})
    (tmp_path / "bin/java").chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(Refusal, match=r"is Java 1\.8\.0_402; install a JDK 17"):
        find_java()


@posix_only
def test_run_maven_uses_wrapper_without_execute_bit(tmp_path):
    write_files(tmp_path, {"mvnw": 'echo "$@" https://me:hunter2@mirror/'})
    settings = Settings(build_option_layer((), [f"maven.repository={tmp_path}/m2"]))
    context = create_context(tmp_path)._replace(settings=settings, logs=tmp_path / "logs")
    output = run_maven(tmp_path, ["verify"], context, offline=True).stdout
    assert f"--offline -Dmaven.repo.local={tmp_path}/m2 verify" in output
    (log,) = (tmp_path / "logs").iterdir()
    assert "hunter2" not in output + log.read_text()


@pytest.mark.jvm
def test_download_artifacts_omits_missing_artifact(tmp_path):
    existing, missing = "org.apache.camel:camel-bom:4.22.3:pom", "org.apache.camel:camel-bom:4.22.999:pom"
    contents = download_artifacts([missing, existing], create_context(tmp_path))
    assert list(contents) == [existing]
    assert parse_pom(contents[existing]).artifact == "camel-bom"


@pytest.mark.jvm
def test_fetch_artifact_fails_on_unreachable_repository(tmp_path):
    write_files(tmp_path, {".mvn/maven.config": f"--offline{os.linesep}"})
    with pytest.raises(Refusal, match=r"^fetch-failed: .*offline"):
        fetch_artifact("org.apache.camel:camel-bom:4.22.998:pom", create_context(tmp_path))
