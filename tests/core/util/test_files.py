"""Reading text and properties files."""

import pickle

import pytest

from camel_kit_core.api import MAX_TEXT_BYTES, Refusal, UnreadableFileError, read_properties, read_text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xff", "this file is binary or not UTF-8; save it as UTF-8 text"),
        (b"a" * (MAX_TEXT_BYTES + 1), "this file is over the limit of 8 MiB"),
    ],
    ids=["binary", "too large"],
)
def test_read_text_raises_error_that_can_cross_processes(tmp_path, content, cause):
    path = tmp_path / "{name}.txt"
    path.write_bytes(content)

    with pytest.raises(UnreadableFileError) as raised:
        read_text(path)

    error = pickle.loads(pickle.dumps(raised.value))
    assert error.format_cause("this file") == cause
    assert str(error) == f"invalid-input: {cause.replace('this file', str(path))}"
    assert error.is_too_large == (len(content) > MAX_TEXT_BYTES)


def test_read_properties_returns_first_line_of_each_entry(tmp_path):
    path = tmp_path / "a.properties"
    path.write_text("# comment\na=1,\\\n  2\na: 3 \n")
    assert read_properties(path) == [("a", "1,2", 2), ("a", "3", 4)]


def test_read_properties_locates_invalid_escape(tmp_path):
    path = tmp_path / "a.properties"
    path.write_text("a=1\nb=C:\\users\n")
    with pytest.raises(Refusal, match="write a backslash as") as raised:
        read_properties(path)
    assert raised.value.location == (path, 2)
