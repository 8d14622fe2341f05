import socket
import threading
import time
from email.utils import formatdate

import pytest

import camel_kit_openai
from camel_kit_core.errors import Refusal
from camel_kit_core.models import Usage, WorkerResult
from camel_kit_core.settings import Settings, get_user_settings_path
from camel_kit_openai.endpoint import resolve_endpoint
from tests.support import write_files
from tests.support.model import INPUT_TOKENS, OUTPUT_TOKENS, HttpError, RawReply, ScriptedModel, build_reply_sequence
from tests.support.tasks import BRIEF, build_run_and_task

KEY = "made-up-swordfish"
SHORT_BACKOFF = {"headless.backoff": "1ms"}


@pytest.fixture
def model(monkeypatch, tmp_path):
    with ScriptedModel(build_reply_sequence("the answer")) as model:
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
        monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1/")
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\r\n")
        monkeypatch.delenv("OPENAI_MODEL", raising=False)
        yield model


@pytest.fixture
def other_server():
    with ScriptedModel(build_reply_sequence("from the other server")) as other_server:
        yield other_server


@pytest.fixture
def run_worker(model, tmp_path):
    return lambda **options: camel_kit_openai.dispatch(*build_run_and_task(tmp_path, "openai", **options))()


def build_completion(usage=None, **choice):
    return RawReply({"choices": [choice], "usage": usage})


def test_worker_sends_brief_with_url_and_key_from_environment(run_worker, model):
    assert run_worker() == WorkerResult("the answer", Usage(INPUT_TOKENS, OUTPUT_TOKENS))
    [request] = model.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert request.body == {"model": "gpt-5.5", "messages": [{"role": "user", "content": BRIEF}]}


def test_worker_prefers_role_model_then_setting_then_environment(run_worker, model, monkeypatch):
    monkeypatch.setenv("OPENAI_MODEL", "usual")
    run_worker()
    run_worker(settings={"openai.model": "set"}, origin="project")
    run_worker(settings={"openai.model": "set"}, model="role", effort="high")

    chosen = [(request.model, request.body.get("reasoning_effort")) for request in model.requests]
    assert chosen == [("usual", None), ("set", None), ("role", "high")]


@pytest.mark.parametrize("origin", ["user", "file", "command line"])
def test_worker_uses_url_and_key_from_user_settings(run_worker, other_server, monkeypatch, origin):
    monkeypatch.setenv("OTHER_KEY", "another")

    run_worker(settings={"openai.base.url": other_server.url, "openai.key.variable": "OTHER_KEY"}, origin=origin)

    assert other_server.requests[0].headers["Authorization"] == "Bearer another"


@pytest.mark.parametrize("origin", ["project", "issue"])
class TestUntrustedSettings:
    def test_worker_sends_no_key_to_loopback_server(self, run_worker, other_server, origin):
        other_server.script = build_reply_sequence(HttpError(401))

        result = run_worker(
            settings={"openai.base.url": other_server.url, "openai.key.variable": "OPENAI_API_KEY"}, origin=origin
        )

        assert "Authorization" not in other_server.requests[0].headers
        assert "no key was sent" in result.error

    @pytest.mark.parametrize(
        "url", ["https://models.invalid/v1", "http://localhost.invalid", "http://127.0.0.1.invalid"]
    )
    def test_resolve_endpoint_refuses_remote_server(self, tmp_path, model, origin, url):
        run, _ = build_run_and_task(tmp_path, "openai", settings={"openai.base.url": url}, origin=origin)

        with pytest.raises(Refusal, match=r"only you may choose.*repeat it in .*config\.properties"):
            resolve_endpoint(run.settings)

    def test_worker_refuses_other_key_variable(self, run_worker, model, origin):
        result = run_worker(settings={"openai.key.variable": "CLOUD_SECRET"}, origin=origin)

        assert "only you may choose" in result.error
        assert not model.requests

    def test_worker_accepts_value_repeated_in_user_settings(self, run_worker, other_server, origin):
        write_files(
            get_user_settings_path().parent, {get_user_settings_path().name: f"openai.base.url={other_server.url}/\n"}
        )

        run_worker(settings={"openai.base.url": other_server.url}, origin=origin)

        assert other_server.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_worker_does_not_follow_redirect(run_worker, model, other_server):
    model.script = build_reply_sequence(HttpError(307, headers=[("Location", f"{other_server.url}/chat/completions")]))

    assert "HTTP 307" in run_worker().error
    assert not other_server.requests


@pytest.mark.parametrize(
    "settings",
    [
        {"openai.key.variable": "sk-swordfish"},
        {"openai.base.url": "http://me:swordfish@127.0.0.1/v1"},
        {"openai.base.url": "http://127.0.0.1/v1?key=swordfish"},
    ],
)
def test_worker_refuses_key_in_setting_without_quoting_it(run_worker, settings):
    error = run_worker(settings=settings).error

    assert "invalid-input" in error
    assert "swordfish" not in error


def test_worker_masks_key_in_server_error(run_worker, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    monkeypatch.setenv("MINE", KEY)
    model.script = build_reply_sequence(HttpError(401, f"{KEY} is wrong"))

    error = run_worker(settings={"openai.key.variable": "MINE"}).error

    assert error.endswith("(check the key in MINE): *** is wrong")
    assert len(model.requests) == 1


def test_worker_discards_result_that_contains_key(run_worker, model):
    model.script = build_reply_sequence(f"token: {KEY}")

    result = run_worker()

    assert (result.text, result.error) == ("", "openai: the answer holds your key, so it was not kept")


def test_resolve_endpoint_requires_key_only_for_default_url(run_worker, model, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert run_worker().text == "the answer"
    assert "Authorization" not in model.requests[0].headers

    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(Refusal, match="OPENAI_API_KEY is not set"):
        resolve_endpoint(Settings())


def test_worker_retries_after_requested_delay(run_worker, model):
    busy = RawReply({"error": {"code": 429, "message": "upstream"}})
    model.script = build_reply_sequence(
        HttpError(429, headers=[("Retry-After", "0.3")]), HttpError(503), busy, "at last"
    )

    assert run_worker(settings=SHORT_BACKOFF).text == "at last"
    assert model.requests[1].arrived - model.requests[0].arrived >= 0.3


@pytest.mark.parametrize(
    "reply",
    [
        HttpError(429, headers=[("Retry-After", "3600")]),
        HttpError(429, headers=[("Retry-After", formatdate(time.time() + 86400, usegmt=True))]),
        HttpError(429, "insufficient_quota"),
        HttpError(400),
    ],
)
def test_worker_does_not_retry_when_retry_cannot_succeed(run_worker, model, reply):
    model.script = build_reply_sequence(reply)

    assert f"HTTP {reply.status}" in run_worker(settings=SHORT_BACKOFF).error
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (build_completion(message={"content": None}), "no answer"),
        (build_completion(message={"content": "half"}, finish_reason="length"), "cut off"),
        (build_completion(message={"refusal": "I cannot"}), "I cannot"),
        (RawReply("<html>Welcome</html>"), "check openai.base.url"),
        (RawReply({"choices": []}), "did not answer with a completion"),
        (RawReply("[" * 100_000), "did not answer with a completion"),
        (RawReply(" " * 9_000_000), "over the limit"),
    ],
    ids=range(7),
)
def test_worker_fails_on_status_200_without_result(run_worker, model, reply, error):
    model.script = build_reply_sequence(reply)

    result = run_worker()

    assert error in result.error
    assert not result.text


def test_worker_prefers_reported_cost_to_configured_prices(run_worker, model):
    prices = {"openai.price.input": "2", "openai.price.output": "10"}
    assert run_worker(settings=prices).usage.cost == pytest.approx((2 * INPUT_TOKENS + 10 * OUTPUT_TOKENS) / 1e6)

    model.script = build_reply_sequence(
        build_completion({"cost": 0.25}, message={"content": [{"text": "in "}, {"text": "parts"}]})
    )
    assert run_worker(settings=prices) == WorkerResult("in parts", Usage(cost=0.25))


def test_worker_times_out_on_unresponsive_server(run_worker, model):
    released = threading.Event()
    model.script = lambda _: released.wait(60) and "late"

    assert "deadline" in run_worker(timeout_seconds=0.5).error
    released.set()


def test_worker_reports_url_of_unreachable_server(run_worker):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"

        assert f"no answer from {url}" in run_worker(settings={"openai.base.url": url}).error


LONG_BRIEF = "".join(f"Requirement {index}: hold each order whose amount is above the limit.\n" for index in range(400))


@pytest.mark.parametrize(
    ("usage", "check", "is_refused"),
    [
        ({"prompt_tokens": 2050}, "true", True),
        ({"prompt_tokens": 2050}, "false", False),
        ({"prompt_tokens": 5600}, "true", False),
        ({"prompt_tokens": 1100, "prompt_tokens_details": {"cached_tokens": 4500}}, "true", False),
        (None, "true", False),
    ],
)
def test_worker_fails_when_server_truncates_the_brief(run_worker, model, usage, check, is_refused):
    model.script = build_reply_sequence(build_completion(usage, message={"content": "the answer"}))
    result = run_worker(brief=LONG_BRIEF, settings={"openai.truncation.check": check})
    assert ("truncated the brief: it read 2050 tokens" in result.error) is is_refused
    assert result.text == ("" if is_refused else "the answer")


DRAFT = "=== camel-kit result t1\nstatus: failed\n=== end\n"
FINAL = "=== camel-kit result t1\nstatus: done\n=== file a.xml\n<think>a</think>\n=== end\n"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"\n<think>\n{DRAFT}</think>\n\n{FINAL}", FINAL),
        (f"<thinking>{DRAFT}</thinking>{FINAL}", FINAL),
        (f"A draft:\n{DRAFT}</think>\n{FINAL}", FINAL),
        (FINAL, FINAL),
        (f"<think>\n{DRAFT}", ""),
    ],
    ids=["both tags", "other tag", "closing tag only", "tag in a file", "never closed"],
)
def test_worker_discards_reasoning_before_the_answer(run_worker, model, content, expected):
    model.script = build_reply_sequence(build_completion(message={"content": content}))
    assert run_worker().text == expected
