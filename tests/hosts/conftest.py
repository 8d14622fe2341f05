import shutil

import pytest

from tests.hosts.sandbox import HostSandbox, get_unavailable_reason


@pytest.fixture
def sandbox(host, tmp_path):
    if reason := get_unavailable_reason(host):
        pytest.skip(reason)
    host_sandbox = HostSandbox(host, tmp_path)
    yield host_sandbox
    shutil.rmtree(host_sandbox.home)  # Copilot unpacks 235 MB into each
