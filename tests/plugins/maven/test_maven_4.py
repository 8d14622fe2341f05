"""Maven 4's model and launcher, and Maven in the C locale."""

import os
import subprocess
import sys
import tarfile

import pytest

from camel_kit_core.bootstrap import create_context
from camel_kit_core.errors import Refusal
from camel_kit_core.util.processes import ProcessResult
from camel_kit_maven.artifacts import DEPENDENCY_PLUGIN, download_artifacts
from camel_kit_maven.pom import read_pom
from camel_kit_maven.runner import summarize_maven_failure
from tests.support import write_files

MAVEN_4 = "org.apache.maven:apache-maven:4.0.0-rc-7"
ROOT_POM = """<project><modelVersion>4.1.0</modelVersion><groupId>shop</groupId><artifactId>root</artifactId>
<version>7</version><packaging>pom</packaging><properties><camel.version>4.22.3</camel.version></properties>{}</project>"""


@pytest.mark.parametrize(
    "parent",
    [
        "<parent/>",
        "<parent><relativePath>..</relativePath></parent>",
        "<parent><groupId>shop</groupId><artifactId>group</artifactId></parent>",
    ],
)
def test_read_pom_infers_omitted_parent_coordinates(tmp_path, parent):
    files = {
        "pom.xml": ROOT_POM.format(""),
        "group/pom.xml": "<project><parent/><artifactId>group</artifactId></project>",
        "group/app/pom.xml": f"<project>{parent}<artifactId>app</artifactId></project>",
    }
    pom = read_pom(write_files(tmp_path, files) / "group/app/pom.xml")
    assert (pom.group, pom.artifact, pom.version, pom.parent.coordinates) == ("shop", "app", "7", "shop:group:7")
    assert (pom.remote_parent, pom.properties) == (None, {"camel.version": "4.22.3"})


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (ROOT_POM.format("<subprojects><subproject>b</subproject></subprojects>"), ("b",)),
        (ROOT_POM.format(""), ("a", "b")),
        (ROOT_POM.format("<subprojects/>"), ()),
        (ROOT_POM.format("").replace("4.1.0", "4.0.0"), ()),
    ],
    ids=["listed", "discovered", "empty list", "model 4.0.0"],
)
def test_read_pom_lists_subprojects(tmp_path, content, expected):
    write_files(tmp_path, {"pom.xml": content, "a/pom.xml": "", "b/pom.xml": ""})
    assert read_pom(tmp_path / "pom.xml").modules == expected


@pytest.mark.jvm
@pytest.mark.extended
def test_download_applies_project_configuration_on_maven_4(tmp_path, monkeypatch):
    copy = [f"{DEPENDENCY_PLUGIN}:copy", f"-Dartifact={MAVEN_4}:tar.gz:bin"]
    subprocess.run(["mvn", "--batch-mode", "--quiet", *copy, f"-DoutputDirectory={tmp_path}"], cwd=tmp_path, check=True)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setenv("PATH", f"{next(tmp_path.glob('*/bin'))}{os.pathsep}{os.environ['PATH']}")
    existing, missing = (f"org.apache.camel:camel-bom:{version}:pom" for version in ("4.22.3", "4.22.997"))
    project = write_files(tmp_path / "project", {"README.md": ""})
    assert list(download_artifacts([missing, existing], create_context(project))) == [existing]
    write_files(project, {".mvn/maven.config": "--offline\n"})
    with pytest.raises(Refusal, match="offline"):
        download_artifacts(["org.apache.camel:camel-bom:4.22.996:pom"], create_context(project))


@pytest.mark.jvm
def test_maven_runs_in_non_ascii_directory_in_c_locale(tmp_path):
    project = write_files(tmp_path / "prój", {"pom.xml": ROOT_POM.format("").replace("4.1.0", "4.0.0")})
    script = (
        "import sys; from pathlib import Path; from camel_kit_core.api import create_context;"
        "from camel_kit_maven.runner import run_maven;"
        "sys.exit(run_maven(Path.cwd(), ['validate'], create_context(Path.cwd()), offline=True).exit_code)"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", script], cwd=project, env=os.environ | {"LC_ALL": "C"}, check=False
        ).returncode
        == 0
    )


def test_maven_failure_summary_omits_stack_frames():
    frames = "\tat java.base/sun.nio.fs.UnixPath.encode(UnixPath.java:129)\n" * 5
    output = f"java.nio.file.InvalidPathException: Malformed input\n{frames}\t... 3 more\n"
    assert (
        summarize_maven_failure(ProcessResult(1, "", output)) == "java.nio.file.InvalidPathException: Malformed input"
    )
