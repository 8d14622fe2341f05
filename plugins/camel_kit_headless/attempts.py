"""The retry loop of every headless worker. It sums the usage of all attempts, and masks secrets in errors."""

import random
import re
import time
from typing import NamedTuple
lazy from collections.abc import Callable, Collection

from camel_kit_core.api import ErrorCode, Refusal, mask_environment_secrets, mask_secrets, read_text
from camel_kit_core.models import Usage, WorkerResult
from camel_kit_headless.settings import BACKOFF, RETRIES
lazy from camel_kit_core.models import Run, Task, Worker

MAX_BACKOFF_SECONDS = 60.0
MAX_ERROR_LENGTH = 500
NO_ANSWER_ERROR = "it ended with no answer"
TIMEOUT_ERROR = "it did not answer by the task's deadline; allow more with --stage-timeout"

RETRYABLE_ERROR_PATTERN = re.compile(
    r"(?i)(?<![\w./-])(429|50[234]|529)(?![\w/-])|rate.?limit|too many req|overloaded|resource.?exhaust"
)
# Providers also answer 429 when the account's quota is exhausted, and then no retry can succeed.
QUOTA_EXHAUSTED_PATTERN = re.compile(r"(?i)insufficient.quota|credit balance|usage.limit|daily quota")
MIN_KEY_LENGTH = 16  # a local server takes any word as its key, and an answer may use that word
# A key from a host's own configuration file is in no environment variable, and `mask_secrets` ignores the bare word
# "key", which in requirements usually means a message key.
QUOTED_KEY_PATTERN = re.compile(rf"""(?i)\bkey[ :='"`\\]{{1,4}}(?=[\w-]*\d)([\w-]{{{MIN_KEY_LENGTH},}})""")


class Attempt(NamedTuple):
    """The result of one call of a model."""

    result: WorkerResult
    busy: bool = False  # a retry may succeed
    wait: float = 0.0  # the delay that the server requested, in seconds


def is_retryable_error(error: str) -> bool:
    """Return whether the message `error` reports a rate limit or an overload, and not an exhausted quota."""
    return bool(RETRYABLE_ERROR_PATTERN.search(error)) and not QUOTA_EXHAUSTED_PATTERN.search(error)


def patient_worker(run: Run, task: Task, attempt: Callable[[str], Attempt], secrets: Collection[str] = ()) -> Worker:
    """Return a worker that calls `attempt` with the text of `task`'s brief, and retries while the model is busy.

    The retries are limited by `run`'s settings and the task's deadline. `secrets` are masked in an error, and a result
    that contains one is discarded.
    """

    def run_task() -> WorkerResult:
        try:
            result = _run_with_retries(run, task, attempt)
        except Refusal as refusal:
            result = WorkerResult(error=str(refusal))
        if any(len(secret) >= MIN_KEY_LENGTH and secret in result.text for secret in secrets):
            result = WorkerResult(usage=result.usage, error="the answer holds your key, so it was not kept")
        if result.error or not result.text.strip():
            # Servers and hosts quote a rejected key, and the error is stored in the run's state.
            keys = [*secrets, *QUOTED_KEY_PATTERN.findall(result.error)]
            cause = mask_secrets(mask_environment_secrets(result.error, keys)) or NO_ANSWER_ERROR
            return WorkerResult(usage=result.usage, error=f"{task.backend}: {_truncate_error(cause)}")
        return result

    return run_task


def _run_with_retries(run: Run, task: Task, attempt: Callable[[str], Attempt]) -> WorkerResult:
    """Call `attempt` until its result is not retryable, with exponential backoff between the calls."""
    brief = read_text(task.brief, ErrorCode.HANDOFF_READ_FAILED)
    retries, backoff = run.settings[RETRIES], run.settings[BACKOFF]
    usage, attempt_count = Usage(), 0
    while time.time() < task.deadline:
        result, is_retryable, requested_delay = attempt(brief)
        usage += result.usage
        if not is_retryable:
            return WorkerResult(result.text, usage, result.error)
        # The workers of a wave reach a limit at the same time; the jitter spreads their retries.
        delay_seconds = max(requested_delay, min(backoff * 2**attempt_count, MAX_BACKOFF_SECONDS)) * random.uniform(
            1, 1.25
        )
        attempt_count += 1
        if attempt_count > retries or time.time() + delay_seconds >= task.deadline:
            return WorkerResult(usage=usage, error=f"it was still busy at try {attempt_count}: {result.error}")
        time.sleep(delay_seconds)
    return WorkerResult(usage=usage, error=TIMEOUT_ERROR)


def _truncate_error(error: str) -> str:
    line = " ".join(error.split())
    return line if len(line) <= MAX_ERROR_LENGTH else f"{line[: MAX_ERROR_LENGTH - 3]}..."
