import os
import shutil

import pytest
from hypothesis import settings

from tests.support import write_files

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# These depend on the machine or the checkout, not on a program that `.ci/run` installs.
EXPECTED_SKIP_REASONS = (
    "the corpus of public routes is not beside the repository",
    "the Camel CLI is installed",
)


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="Fail each test that skips for an unexpected reason.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--fail-on-skip") and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in EXPECTED_SKIP_REASONS:
            report.outcome, report.longrepr = "failed", f"unexpected skip: {reason}"
    return report


@pytest.fixture(autouse=True, scope="session")
def _isolate_user_settings(tmp_path_factory):
    """The developer's own settings stay out of the tests. The catalog and Maven caches are shared on purpose."""
    values = "jvm.idle=3s\nbaseline.early=false\ndownload.early=false\n"  # so that no JVM outlives its test
    values += "mutation.enabled=false\n"  # the tests of the mutation check turn it on
    config = write_files(tmp_path_factory.mktemp("config"), {"camel-kit/config.properties": values})
    os.environ["XDG_CONFIG_HOME"] = str(config)
    # No test pulls an image or publishes a port on the developer's Docker.
    os.environ.update(DOCKER_HOST=f"unix://{config}/no-docker", DOCKER_CONTEXT="")


@pytest.fixture(scope="session")
def published_template(tmp_path_factory):
    from tests.support.second_ship import publish_unverified

    return publish_unverified(tmp_path_factory.mktemp("published"))


@pytest.fixture
def published(published_template, tmp_path):
    """A project with the files that shipping `second_ship.FIRST_DESIGN` publishes."""
    return shutil.copytree(published_template, tmp_path / "project")
