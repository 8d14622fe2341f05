"""Executes a task as one Chat Completions request. The model gets the brief's text, and no tools."""

import asyncio
import json
import re
import time
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any

import httpx2

from camel_kit_core.api import MAX_TEXT_BYTES, ErrorCode, Refusal
from camel_kit_core.models import Usage, WorkerResult
from camel_kit_headless.attempts import (
    QUOTA_EXHAUSTED_PATTERN,
    TIMEOUT_ERROR,
    Attempt,
    is_retryable_error,
    patient_worker,
)
from camel_kit_headless.output import get_value_at, text_at, total
from camel_kit_openai.endpoint import ChatEndpoint, resolve_endpoint
from camel_kit_openai.settings import BASE_URL, INPUT_PRICE, LOOPBACK_URL, MODEL, OUTPUT_PRICE, TRUNCATION_CHECK
from camel_kit_openai.truncation import estimate_minimum_token_count, is_prompt_truncated
lazy from camel_kit_core.api import Settings
lazy from camel_kit_core.models import Run, Task, Worker

RETRYABLE_STATUSES = {408, 429, 500, 502, 503, 504, 529}
REASONING_START = re.compile(r"\s*<(think|thinking|reasoning)>")
ANSWER_START = "=== camel-kit result"
ERROR_BY_FINISH_REASON = {
    "length": "the answer was cut off at the model's limit of tokens",
    "content_filter": "the provider's content filter stopped the answer",
}


def create_worker(run: Run, task: Task) -> Worker:
    """Return the worker for `task`. If `run`'s endpoint settings are invalid, the worker returns that error."""
    try:
        endpoint = resolve_endpoint(run.settings)
    except Refusal as refusal:
        return partial(WorkerResult, error=f"{task.backend}: {refusal}")
    return patient_worker(run, task, partial(_run_attempt, endpoint, run.settings, task), secrets=[endpoint.key])


def _run_attempt(endpoint: ChatEndpoint, settings: Settings, task: Task, brief: str) -> Attempt:
    """Send `brief` to `endpoint` once, and classify the response."""
    request = {"model": task.model or endpoint.model, "messages": [{"role": "user", "content": brief}]}
    request |= {"reasoning_effort": task.effort} if task.effort else {}
    try:
        response, body = asyncio.run(_post_request(endpoint, request, task.deadline))
    except TimeoutError:
        return Attempt(WorkerResult(error=TIMEOUT_ERROR))
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        is_disconnected = isinstance(error, httpx2.RemoteProtocolError | httpx2.ReadError | httpx2.WriteError)
        cause = f"no answer from {endpoint.url} ({error or type(error).__name__}); check {BASE_URL.key}"
        return Attempt(WorkerResult(error=cause), busy=is_disconnected)
    reply = _parse_json(body)
    if not response.is_success:
        return _build_failed_attempt(endpoint, response, reply, body)
    if cause := _get_error_message(reply):  # a gateway's status is 200 once it has begun to answer
        return Attempt(
            WorkerResult(error=cause), busy=is_retryable_error(f"{get_value_at(reply, 'error.code')} {cause}")
        )
    choices = get_value_at(reply, "choices")
    if not isinstance(choices, list) or not choices:
        return Attempt(WorkerResult(error=f"{endpoint.url} did not answer with a completion; check {BASE_URL.key}"))
    usage = _compute_usage(reply, settings)
    token_count = max(usage.input_tokens, int(total([reply], "usage.prompt_tokens_details.cached_tokens")))
    if settings[TRUNCATION_CHECK] and is_prompt_truncated(brief, token_count):
        cause = (
            f"{endpoint.url} truncated the brief: it read {token_count} tokens of at least "
            f"{estimate_minimum_token_count(brief)}. Raise the server's context length (for Ollama, "
            f"OLLAMA_CONTEXT_LENGTH), or set {TRUNCATION_CHECK.key}=false if the server miscounts"
        )
        return Attempt(WorkerResult(usage=usage, error=cause))
    return Attempt(_parse_choice(choices[0], usage))


async def _post_request(endpoint: ChatEndpoint, request: object, deadline: float) -> tuple[httpx2.Response, bytes]:
    """Post `request` as JSON, and return the response and its body. A redirect is not followed.

    It is asynchronous because only then can one `deadline` cover the whole exchange.
    """
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    async with (
        asyncio.timeout(deadline - time.time()),
        httpx2.AsyncClient(timeout=None, trust_env=not LOOPBACK_URL.fullmatch(endpoint.url)) as client,
        client.stream("POST", f"{endpoint.url}/chat/completions", json=request, headers=headers) as response,
    ):
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_TEXT_BYTES:
                raise Refusal(ErrorCode.MALFORMED_RESULT, f"the reply is over the limit of {MAX_TEXT_BYTES >> 20} MiB")
        return response, bytes(body)


def _parse_json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except ValueError, RecursionError:
        return None


def _get_error_message(reply: Any) -> str:
    return text_at(reply, "error.message") or text_at(reply, "error")


def _build_failed_attempt(endpoint: ChatEndpoint, response: httpx2.Response, reply: Any, body: bytes) -> Attempt:
    """Return the attempt for an HTTP error. `reply` is the parsed `body`, or None."""
    status, text = response.status_code, body.decode(errors="replace")
    advice = {401: endpoint.key_advice, 403: endpoint.key_advice, 404: f"check {BASE_URL.key} and {MODEL.key}"}
    summary = f"HTTP {status} from {endpoint.url}" + (f" ({advice[status]})" if status in advice else "")
    is_retryable = status in RETRYABLE_STATUSES and not QUOTA_EXHAUSTED_PATTERN.search(text)
    result = WorkerResult(error=f"{summary}: {_get_error_message(reply) or text}")
    return Attempt(result, busy=is_retryable, wait=_parse_retry_after(response))


def _parse_retry_after(response: httpx2.Response) -> float:
    """Return the delay in seconds that the `Retry-After` header requests, as a number or as a date, or 0."""
    header = response.headers.get("Retry-After", "")
    try:
        return float(header) if header[:1].isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return 0.0


def _parse_choice(choice: Any, usage: Usage) -> WorkerResult:
    """Return the text of the completion `choice`, with an error if it is incomplete or a refusal."""
    content = get_value_at(choice, "message.content")
    text = (
        "".join(text_at(part, "text") for part in content)
        if isinstance(content, list)
        else text_at(choice, "message.content")
    )
    error = ERROR_BY_FINISH_REASON.get(text_at(choice, "finish_reason")) or text_at(choice, "message.refusal")
    return WorkerResult(_remove_reasoning(text), usage, error)


def _remove_reasoning(text: str) -> str:
    """Remove the reasoning that a server with no reasoning parser leaves before the answer. It can hold drafts."""
    if opening := REASONING_START.match(text):
        return text.partition(f"</{opening[1]}>")[2].lstrip()
    # A chat template may supply the opening tag. A closing tag with no answer after it is part of the answer's files.
    answer = text.partition("</think>")[2]
    return answer.lstrip() if ANSWER_START in answer else text


def _compute_usage(reply: Any, settings: Settings) -> Usage:
    """Return the usage of `reply`. If the server reports no cost, it is computed from the prices in `settings`."""
    input_tokens, output_tokens = total([reply], "usage.prompt_tokens"), total([reply], "usage.completion_tokens")
    estimated_cost = (input_tokens * settings[INPUT_PRICE] + output_tokens * settings[OUTPUT_PRICE]) / 1_000_000
    return Usage(input_tokens, output_tokens, total([reply], "usage.cost") or estimated_cost)
