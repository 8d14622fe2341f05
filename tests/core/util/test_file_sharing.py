"""Windows' sharing violations, simulated."""

from pathlib import Path

import pytest

from camel_kit_core.util import file_sharing
from camel_kit_core.util.files import write_atomically


@pytest.fixture
def replace_errors(monkeypatch):
    """Each item is raised by one call of `Path.replace`."""
    pending, replace = [], Path.replace

    def replace_unless_in_use(source, target):
        if pending:
            raise pending.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_in_use)
    monkeypatch.setattr(file_sharing, "RETRY_DELAYS_SECONDS", (0, 0))
    return pending


def test_write_atomically_retries_while_file_is_open(tmp_path, replace_errors):
    replace_errors += [PermissionError()] * 2
    write_atomically(tmp_path / "state.json", "new")
    assert (tmp_path / "state.json").read_text() == "new"


def test_write_atomically_raises_when_file_stays_open(tmp_path, replace_errors):
    replace_errors += [PermissionError()] * 3
    with pytest.raises(PermissionError):
        write_atomically(tmp_path / "state.json", "new")
    assert list(tmp_path.iterdir()) == []
