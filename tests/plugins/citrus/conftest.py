import pytest

from tests.support.harness import HarnessFixture


@pytest.fixture(scope="session", params=["4.22.3", pytest.param("4.17.0", marks=pytest.mark.extended)])
def harness(request, tmp_path_factory):
    fixture = HarnessFixture(tmp_path_factory.mktemp("harness"), request.param)
    yield fixture
    fixture.close()
