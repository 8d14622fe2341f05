"""Commands on a console whose encoding lacks the characters that they print."""

import pytest

from tests.support import run_cli
from tests.support.routes import build_route, write_project


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "cp437"])
def test_validate_escapes_characters_missing_from_console_encoding(encoding, tmp_path):
    write_project(tmp_path, build_route('to: "log:问候?showAl=true"'))
    result = run_cli("validate", cwd=tmp_path, env={"PYTHONIOENCODING": encoding, "PYTHONUTF8": "0"})
    assert (result.returncode, result.stderr) == (1, "")
    assert '7 | - to: "log:\\u95ee\\u5019?showAl=true"' in result.stdout


def test_validate_prints_characters_unchanged_on_utf8_console(tmp_path):
    write_project(tmp_path, build_route('to: "log:问候?showAl=true"'))
    assert "log:问候" in run_cli("validate", cwd=tmp_path, env={"PYTHONIOENCODING": "utf-8"}).stdout
