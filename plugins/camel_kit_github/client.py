"""A client for GitHub's API that calls `gh api`, which provides the authentication."""

import json
import os
import re
import shutil
import time
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from attrs import evolve, field, frozen

from camel_kit_core.api import ErrorCode, ProcessResult, Refusal, log_debug, run_process, show_progress

type Json = dict[str, Any]

MAX_ATTEMPTS = 4
INITIAL_RETRY_DELAY_SECONDS = 0.5
NO_LOGIN_EXIT_CODE = 4
REDIRECT_STATUSES = {307, 308}
OUTPUT_FORMAT_VARIABLES = {"GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG"}


class GitHubRequestError(Refusal):
    """GitHub rejected the request with the HTTP `status`. Repeating it will not help."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__("github-refused", message)
        self.status = status


class GitHubUnavailableError(Refusal):
    """An outage or a rate limit. The same request may succeed after `retry_after_seconds`."""

    def __init__(self, message: str, retry_after_seconds: float = 0) -> None:
        super().__init__("github-unavailable", message)
        self.retry_after_seconds = retry_after_seconds


class GitHubResponse(NamedTuple):
    status: int  # 0 if there was no response
    headers: dict[str, str]
    body: Any
    error_message: str

    def get_rate_limit_delay(self) -> float | None:
        """Return the seconds to wait if this response reports a rate limit, else None."""
        if self.status not in {403, 429}:
            return None
        if (retry_after := self.headers.get("retry-after", "")).isdigit():
            return float(retry_after)
        reset = self.headers.get("x-ratelimit-reset", "")
        if self.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
            return max(int(reset) - time.time(), 0) + 1
        return 60 if self.status == 429 or "rate limit" in self.error_message.lower() else None


def find_gh() -> str:
    """Return the path of `gh`, or raise Refusal if it is not installed."""
    if program := shutil.which("gh"):
        return program
    raise Refusal(
        ErrorCode.MISSING_TOOL, "gh is not installed; get it from https://cli.github.com and run `gh auth login`"
    )


@frozen
class GitHubClient:
    """A client for one `repository`, to which all paths are relative.

    It waits for a rate limit of at most `max_retry_wait_seconds`, and raises GitHubUnavailableError for a longer one.
    """

    repository: str  # [HOST/]OWNER/NAME
    max_retry_wait_seconds: float = 90
    _write_access_by_login: dict[str, bool] = field(factory=dict, init=False)

    @property
    def name(self) -> str:
        return "/".join(self.repository.split("/")[-2:])

    def get_resource(self, path: str = "") -> Any:
        return self.send_request("GET", path)

    def resolve_rename(self) -> tuple[GitHubClient, Json]:
        """Return a client for the repository's current name, and GitHub's description of the repository.

        A renamed repository still answers to its old name, but its branches are found only under the new owner.
        """
        metadata = self.get_resource()
        name = metadata.get("full_name", self.name)
        return evolve(self, repository=self.repository.removesuffix(self.name) + name), metadata

    def send_request(self, method: str, path: str, body: Json | None = None, *, is_idempotent: bool = True) -> Any:
        """Send a request with the JSON `body` to `path`, and return the response's JSON.

        Pass `is_idempotent=False` if it creates something: it is then not retried, as it may have taken effect.
        """
        return self._send_with_retries(method, f"repos/{self.name}/{path}".rstrip("/"), body, is_idempotent).body

    def get_all_pages(self, path: str, **query: str) -> list[Json]:
        """Return the items of every page of the list at `path` with the `query` parameters."""
        items: list[Json] = []
        page = urlencode({**query, "per_page": 100})
        while page:
            response = self._send_with_retries("GET", f"repos/{self.name}/{path}?{page}", None, is_idempotent=True)
            items += response.body
            next_link = re.search(r'<([^>]+)>;\s*rel="next"', response.headers.get("link", ""))
            page = urlsplit(next_link[1]).query if next_link else ""
        return items

    def query_graphql(self, query: str, **variables: object) -> Any:
        """Run the GraphQL `query` with `variables` and the repository's `owner` and `name`."""
        owner, name = self.name.split("/")
        body = {"query": query, "variables": {"owner": owner, "name": name, **variables}}
        return self._send_with_retries("POST", "graphql", body, is_idempotent=True).body

    def can_write(self, user: Json | None) -> bool:
        """Return whether `user` has write access. The result is cached for the lifetime of this client."""
        if not user:
            return False
        login = user["login"]
        if login not in self._write_access_by_login:
            try:
                permission = self.get_resource(f"collaborators/{quote(login, safe='')}/permission")["permission"]
            except GitHubRequestError as error:
                if error.status != 404:
                    raise
                permission = "none"
            self._write_access_by_login[login] = permission in {"admin", "maintain", "write"}
        return self._write_access_by_login[login]

    def _send_with_retries(self, method: str, path: str, body: Json | None, is_idempotent: bool) -> GitHubResponse:
        """Return the successful response, retrying outages with exponential backoff and waiting for rate limits."""
        for attempt in range(MAX_ATTEMPTS):
            response = self._run_gh(method, path, body)
            log_debug(__name__, "%s %s: HTTP status %d", method, path, response.status)
            if 200 <= response.status < 300:
                return response
            description = f"{method} {path.partition('?')[0]}: {response.error_message}"
            if response.status in REDIRECT_STATUSES:
                return self._repeat_under_current_name(method, path, body, is_idempotent)
            rate_limit_delay = response.get_rate_limit_delay()
            if rate_limit_delay is None and 400 <= response.status < 500:
                advice = "; run `gh auth login`" if response.status == 401 else ""
                raise GitHubRequestError(response.status, f"{description} (HTTP {response.status}){advice}")
            delay = INITIAL_RETRY_DELAY_SECONDS * 2**attempt if rate_limit_delay is None else rate_limit_delay
            if (
                attempt == MAX_ATTEMPTS - 1
                or delay > self.max_retry_wait_seconds
                or (rate_limit_delay is None and not is_idempotent)
            ):
                break
            if rate_limit_delay:
                show_progress(f"Waiting {rate_limit_delay:.0f} s for GitHub's rate limit")
            log_debug(__name__, "retrying %s %s in %.1f s", method, path, delay)
            time.sleep(delay)
        raise GitHubUnavailableError(
            f"{description}; try again {f'in {rate_limit_delay:.0f} s' if rate_limit_delay else 'later'}",
            rate_limit_delay or 0,
        )

    def _repeat_under_current_name(
        self, method: str, path: str, body: Json | None, is_idempotent: bool
    ) -> GitHubResponse:
        """Handle a redirect that `gh` did not follow, as it cannot send a body twice."""
        current = self.resolve_rename()[0] if body is not None else self
        if current.name == self.name:
            raise GitHubRequestError(410, f"{method} {path}: it has moved to another repository")
        return current._send_with_retries(
            method, path.replace(f"repos/{self.name}", f"repos/{current.name}", 1), body, is_idempotent
        )

    def _run_gh(self, method: str, path: str, body: Json | None) -> GitHubResponse:
        """Send one request through `gh api`, and return its response whatever the status."""
        command = [find_gh(), "api", path, "--include", "--method", method]
        if self.repository.count("/") == 2:
            command += ["--hostname", self.repository.partition("/")[0]]
        if body is not None:
            command += ["--input", "-"]
        environment = {name: value for name, value in os.environ.items() if name not in OUTPUT_FORMAT_VARIABLES}
        environment |= {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
        result = run_process(command, cwd=Path.cwd(), timeout=60, env=environment, stdin=json.dumps(body))
        if result.exit_code == NO_LOGIN_EXIT_CODE:
            raise GitHubRequestError(401, "gh is not logged in; run `gh auth login`, or set GH_TOKEN")
        return _parse_response(result)


def _parse_response(result: ProcessResult) -> GitHubResponse:
    """Parse the status line, the headers and the JSON body in the output of `gh api --include`."""
    head, _, content = result.stdout.replace("\r\n", "\n").partition("\n\n")
    error_message = result.stop_reason or " ".join(result.stderr.split())[:300]
    if not (status := re.match(r"HTTP/\S+ (\d{3})", head)):
        return GitHubResponse(0, {}, None, error_message)
    headers = {name.lower(): value.strip() for name, value in re.findall(r"(?m)^([\w-]+):(.*)$", head)}
    try:
        body = json.loads(content) if status[1] != "204" else None
    except ValueError:
        # A truncated response or a proxy's error page is never a success.
        return GitHubResponse(
            int(status[1]) if status[1] >= "300" else 0,
            headers,
            None,
            error_message or "the response is not valid JSON",
        )
    return GitHubResponse(int(status[1]), headers, body, re.sub(r"^gh: | \(HTTP \d+\)", "", error_message))
