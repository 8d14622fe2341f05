"""The wheel contains every source file, and an installed copy ships an example."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import EXAMPLES, REPOSITORY

UV = [sys.executable, "-m", "uv", "--quiet"]


def run_command(*command, cwd=REPOSITORY):
    env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("dist")
    run_command(*UV, "build", "--out-dir", output_directory)
    return next(output_directory.glob("*.whl"))


def test_wheel_contains_every_tracked_source_file_under_package_prefix(wheel):
    tracked = run_command("git", "ls-files", "camel_kit_core", "plugins", "traits", "templates").splitlines()
    expected = {path if path.startswith("camel_kit_core/") else path.partition("/")[2] for path in tracked}
    actual = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    build_prefixes = tuple(f"camel_kit_citrus/harness/{name}" for name in ("pom.xml", "src/test/", "target/"))
    assert actual >= {name for name in expected if not name.startswith(build_prefixes)}
    assert not [name for name in actual if name.startswith(build_prefixes)]
    assert all(name.startswith("camel_kit_") for name in actual)


@pytest.mark.jvm
@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.extended)])
def test_installed_copy_ships_example_that_plain_maven_verifies(wheel, tmp_path, source):
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run_command(*UV, "venv", "--python", sys.executable, scripts.parent)
    run_command(
        *UV, "pip", "install", "--python", scripts.parent, wheel if source == "wheel" else f"git+{REPOSITORY.as_uri()}"
    )
    project = tmp_path / "alerts"
    project.mkdir()
    output = run_command(
        scripts / "camel-kit", "ship", EXAMPLES / "alerts/design-spec.md", "--ask", "never", cwd=project
    )
    assert output.endswith("Pipeline complete. All checks passed.\n")

    shutil.rmtree(project / ".camel-kit")
    maven = [shutil.which("mvn"), "--batch-mode", "--offline", "verify"]
    assert "BUILD SUCCESS" in run_command(*maven, cwd=project)
    route = project / "src/main/resources/camel/reading-check.camel.yaml"
    route.write_text(route.read_text().replace("} > {{", "} >= {{"))
    with pytest.raises(AssertionError, match="BUILD FAILURE"):
        run_command(*maven, cwd=project)
