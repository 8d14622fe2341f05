import pytest
from hypothesis import given
from hypothesis import strategies as st

from camel_kit_core import core_settings
from camel_kit_core.bootstrap import load_settings
from camel_kit_core.errors import Refusal
from camel_kit_core.settings import SettingValue, build_option_layer, parse_duration
from tests.support import write_files

PROJECT_FILE = ".camel-kit/config.properties"


def test_merge_layer_prefers_later_origin(tmp_path, monkeypatch):
    monkeypatch.setattr("camel_kit_core.bootstrap.get_user_settings_path", lambda: tmp_path / "user")
    write_files(tmp_path, {"user": "a=u\nb=u\nc=u\nd=u\ne=u", PROJECT_FILE: "b=p\nc=p\nd=p\ne=p", "file": "d=f\ne=f"})
    settings = load_settings(tmp_path).merge_layer(build_option_layer([tmp_path / "file"], ["e=c"]))
    settings = settings.merge_layer({key: SettingValue("i", "issue") for key in "cde"})
    origins = {key: value.origin for key, value in settings.values.items()}
    assert origins == {"a": "user", "b": "project", "c": "issue", "d": "file", "e": "command line"}


def test_load_settings_accepts_bom_and_crlf(tmp_path):
    write_files(tmp_path, {PROJECT_FILE: "\ufeffreview.model = FALSE \r\n\r\n# note\r\nworkers.parallel: 2\r\n"})
    settings = load_settings(tmp_path)
    assert (settings[core_settings.MODEL_REVIEW], settings[core_settings.PARALLEL_WORKERS]) == (False, 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("workers.parallel=many", "workers.parallel must be a whole number from 1 to 64"),
        ("plan.review.rounds=6", "from 0 to 5"),
        ("review.model=no", "must be true or false"),
        ("Review.Model=false", "write review.model"),
        ("agent.desiner.model=x", "write agent.designer.model"),
        ("maven.repository=C:\\users\\me", "write a backslash as"),
    ],
)
def test_validate_values_reports_line_of_invalid_setting(tmp_path, line, message):
    write_files(tmp_path, {PROJECT_FILE: f"# first\nhosts=a,\\\n  b\n{line}\n"})
    with pytest.raises(Refusal, match=r"invalid-input: .*config\.properties:4: ") as refusal:
        load_settings(tmp_path).validate_values(core_settings.CORE_SETTINGS)
    assert message in str(refusal.value)


@given(st.integers(0, 99), st.integers(0, 99), st.integers(0, 999))
def test_parse_duration_sums_units(hours, minutes, millis):
    assert parse_duration(f"{hours}h{minutes}m{millis}ms") == pytest.approx(hours * 3600 + minutes * 60 + millis / 1000)


@pytest.mark.parametrize("text", ["", "m", "-1s", "1,5m", "ten minutes", "5 10"])
def test_parse_duration_rejects_invalid_text(text):
    with pytest.raises(ValueError, match="must be a duration"):
        parse_duration(text)
