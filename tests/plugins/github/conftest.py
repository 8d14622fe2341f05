import pytest

from tests.support.github import serve_github_stub


@pytest.fixture
def github(tmp_path, monkeypatch):
    with serve_github_stub(tmp_path, monkeypatch) as stub:
        yield stub
