"""A script reaches no file, socket or environment variable, and cannot exceed its limits."""

import socket
import sys
from contextlib import closing

import psutil
import pytest

from camel_kit_mule.dataweave.engine import open_engine
from camel_kit_mule.dataweave.engine_errors import EngineError
from camel_kit_mule.dataweave.engine_source import format_literal
from camel_kit_mule.dataweave.sandbox import Limits, SandboxProcess, find_package_directory
from camel_kit_mule.events import Event, Value

READ = "('URL', 'text/plain')"
ENTITY = '<!DOCTYPE a [<!ENTITY e SYSTEM "URL">]><a>&e;</a>'


@pytest.fixture
def secret_file(tmp_path):
    path = tmp_path / "secret.txt"
    path.write_text("top secret")
    return path


@pytest.fixture
def server_url():
    """The URL of a loopback server. The test fails if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "script",
    [
        f"readUrl{READ}",
        f"dw::Core::readUrl{READ}",
        f"import readUrl as load from dw::Core --- load{READ}",
        f"var load = readUrl --- load{READ}",
        f"dw::Runtime::try(() -> readUrl{READ}).success",
        f"dw::Runtime::eval('a.dwl', {{'a.dwl': \"readUrl{READ}\"}})",
        f"dw::Runtime::run('a.dwl', {{'a.dwl': \"readUrl{READ}\"}}, {{}}, {{}}, {{securityManager: (a, b) -> true}})",
        "dw::Runtime::evalUrl('URL')",
        f"read(\"readUrl{READ}\", 'application/dw')",
        "dw::Native::load('URL', 'text/plain', {})",
        f"read('{ENTITY}', 'application/xml', {{externalEntities: true, supportDtd: true}})",
    ],
)
def test_script_cannot_read_a_file_or_a_url(engine, secret_file, server_url, script):
    for url in (secret_file.as_uri(), server_url):
        with pytest.raises(EngineError, match="not allowed"):
            engine.evaluate(script.replace("URL", url), Event(), {})


def test_input_cannot_enable_external_entities(engine, secret_file):
    content = ENTITY.replace("URL", secret_file.as_uri()).encode()
    payload = Value(content, "application/xml; externalEntities=true; supportDtd=true")
    with pytest.raises(EngineError, match="not allowed"):
        engine.evaluate("output json --- payload", Event(payload), {})


@pytest.mark.parametrize("script", ["dw::System::envVars()", "dw::System::envVar('HOME')", "dw::Runtime::props()"])
def test_script_cannot_read_the_environment(engine, script):
    with pytest.raises(EngineError, match="not allowed"):
        engine.evaluate(script, Event(), {})


def test_class_path_ends_at_the_application(engine, application, secret_file):
    (application.root / "src/main/resources/link.txt").symlink_to(secret_file)
    for name in ("link.txt", "../../../mule-artifact.json", secret_file.as_posix()):
        with pytest.raises(EngineError, match="no resource"):
            engine.evaluate(f"readUrl('classpath://{name}', 'text/plain')", Event(), {})


def test_process_is_isolated_without_the_security_manager(secret_file, server_url, monkeypatch):
    monkeypatch.setenv("CAMEL_KIT_TEST_SECRET", "top secret")
    with closing(SandboxProcess(find_package_directory(), Limits())) as process:
        assert "top secret" not in process.run_script("dw::System::envVars()", None).output
        assert process.get_isolation() == {"linux": "seccomp", "darwin": "Seatbelt"}.get(sys.platform, "")
        for url in (secret_file.as_uri(), server_url) if process.get_isolation() else ():
            with pytest.raises(EngineError):
                process.run_script(f"readUrl({format_literal(url)}, 'text/plain')", None)


@pytest.mark.parametrize(
    ("limits", "script", "reason"),
    [
        (Limits(timeout_seconds=0.5), "dw::Runtime::wait(1, 60000)", "timeout of 0.5 s"),
        pytest.param(
            Limits(memory_bytes=400 << 20),
            "sizeOf((1 to 30) reduce (item, text = 'ab') -> text ++ text)",
            "memory limit",
            marks=pytest.mark.extended,
        ),
        (Limits(memory_bytes=1 << 20), "dw::Runtime::wait(1, 60000)", "memory limit"),
        (Limits(output_bytes=10_000), "1 to 5000", "output limit"),
    ],
)
def test_exceeding_a_limit_ends_the_process(application, limits, script, reason):
    children = set(psutil.Process().children())
    with open_engine(application, limits) as engine:
        with pytest.raises(EngineError, match=reason):
            engine.evaluate(script, Event(), {})
        assert set(psutil.Process().children()) <= children


def test_result_that_needs_a_temporary_file_is_not_a_script_failure(engine):
    with pytest.raises(EngineError):
        engine.evaluate("output text/plain --- (1 to 21) reduce (item, text = 'ab') -> text ++ text", Event(), {})
    assert engine.evaluate("1 + 1", Event(), {}) == Value.from_data(2)
