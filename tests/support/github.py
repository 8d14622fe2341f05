"""A stub of GitHub's documented API on loopback, with a real bare remote and a clone of it.

The real `gh` speaks plain HTTP to the host github.localhost, and is given this server as its proxy.
"""

import contextlib
import json
import re
import shutil
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import pytest

from camel_kit_core.engine.slots import ExecutionSlot
from camel_kit_core.storage.run_store import RUNS_DIRECTORY
from tests.support import write_files

REPOSITORY = "acme/integrations"
TOKEN = "made-up-token"
PERMISSIONS = {"maintainer": "admin", "developer": "write", "triager": "read"}
NOT_FOUND = (404, {"message": "Not Found"})


class InjectedFailure(NamedTuple):
    """The error response to the next request that matches `request`; with `is_applied`, after it takes effect."""

    request: str
    status: int = 502
    headers: tuple = ()
    is_applied: bool = False


def format_relay_design(name):
    """A design with one flow that has `steps`, so that it ships with no model, and with no server."""
    return f"""# Relay {name}

```yaml project
name: relays
```

```yaml flow
id: {name}-relay
description: Pass each message on
from: direct:{name}-in
to:
  {name}: file:{name}-out
steps:
  - to: {{uri: "file:{name}-out"}}
examples:
  - name: a message is passed on
    given: {{body: hello}}
    expect:
      {name}:
        - body: hello
```
"""


@contextlib.contextmanager
def occupy_slot(project):
    """With `execution.slots=1`, this keeps the project's runs waiting."""
    (project / RUNS_DIRECTORY).mkdir(parents=True, exist_ok=True)
    slot = ExecutionSlot(project)
    assert slot.try_acquire(1)
    try:
        yield
    finally:
        slot.release()


def run_git(directory, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    result = subprocess.run(
        ["git", *identity, *arguments], cwd=directory, capture_output=True, encoding="utf-8", check=True
    )
    return result.stdout.strip()


class GitHubStub:
    def __init__(self, directory):
        self.remote, self.project = directory / "remote.git", directory / "integrations"
        self.issues, self.pulls, self.injected_failures, self.requests = {}, [], [], []
        self.artifacts, self.page_size, self.has_graphql = [], 100, True
        self.name, self.transfers = REPOSITORY, {}  # the current name; old issue number to (repository, number)
        self._clock, self._lock = 1_800_000_000, threading.RLock()

    def clone_repository(self, directory):
        """A checkout whose remote is named as on GitHub, and leads to the bare repository."""
        run_git(directory.parent, "clone", "--quiet", self.remote, directory)
        run_git(directory, "remote", "set-url", "origin", f"http://github.localhost/{REPOSITORY}.git")
        run_git(directory, "config", f"url.{self.remote}.insteadOf", f"http://github.localhost/{REPOSITORY}.git")
        return directory

    def push_files(self, files):
        write_files(self.project, files)
        run_git(self.project, "add", *files)
        run_git(self.project, "commit", "--quiet", "-m", "Add files")
        run_git(self.project, "push", "--quiet", "origin", "HEAD:main")

    def open_issue(self, title, body, labels=("camel-kit",), author="maintainer", labeller="maintainer"):
        with self._lock:
            number, now = len(self.issues) + len(self.pulls) + 1, self._advance_clock()
            self.issues[number] = {
                "number": number,
                "title": title,
                "body": body,
                "state": "open",
                "user": {"login": author},
                "created_at": now,
                "updated_at": now,
                "html_url": f"http://github.localhost/issues/{number}",
                "labels": [],
                "_events": [],
                "_comments": [],
                "_edit": {"lastEditedAt": None, "editor": None},
            }
            for label in labels:
                self.add_label(number, label, labeller)
        return number

    def add_label(self, number, name, login="maintainer"):
        if name not in self.list_labels(number):
            self.issues[number]["labels"].append({"name": name})
            self._record_event(number, "labeled", login, label={"name": name})

    def remove_label(self, number, name, login="maintainer"):
        self.issues[number]["labels"].remove({"name": name})
        self._record_event(number, "unlabeled", login, label={"name": name})

    def reapply_label(self, number):
        with self._lock:
            self.remove_label(number, "camel-kit")
            self.add_label(number, "camel-kit")

    def edit_body(self, number, login, body):
        now = self._advance_clock()
        self.issues[number] |= {
            "body": body,
            "updated_at": now,
            "_edit": {"lastEditedAt": now, "editor": {"login": login}},
        }

    def rename_issue(self, number, login, title):
        self.issues[number]["title"] = title
        self._record_event(number, "renamed", login)

    def add_comment(self, number, login, body):
        issue = self.issues[number]
        issue["updated_at"] = self._advance_clock()
        issue["_comments"].append({"id": self._clock, "user": {"login": login}, "body": body})
        return issue["_comments"][-1]

    def list_labels(self, number):
        return [label["name"] for label in self.issues[number]["labels"]]

    def list_comments(self, number):
        return [comment["body"] for comment in self.issues[number]["_comments"]]

    def list_phases(self, number):
        added = [event["label"]["name"] for event in self.issues[number]["_events"] if event["event"] == "labeled"]
        return [name.removeprefix("camel-kit:phase:") for name in added if name.startswith("camel-kit:phase:")]

    def list_branches(self):
        return run_git(self.remote, "for-each-ref", "--format=%(refname:short)", "refs/heads/camel-kit").split()

    def _advance_clock(self):
        self._clock += 1
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self._clock))

    def _record_event(self, number, event, login, **extra_fields):
        issue = self.issues[number]
        issue["updated_at"] = self._advance_clock()
        issue["_events"].append(
            {"event": event, "actor": {"login": login}, "created_at": issue["updated_at"], **extra_fields}
        )

    def handle_request(self, method, url_text, token, body):
        url = urlsplit(url_text)
        path = re.sub(rf"^/(repos/{self.name}|repositories/1)(?=/|$)", "", url.path)
        request, query = f"{method} {path}", dict(parse_qsl(url.query))
        with self._lock:
            self.requests.append(request)
            if token != TOKEN:
                return 401, {"message": "Bad credentials"}, {}
            if location := self._find_redirect(path, url.query):
                return 301 if method == "GET" else 307, {"message": "Moved Permanently"}, {"Location": location}
            if failure := next(
                (failure for failure in self.injected_failures if re.fullmatch(failure.request, request)), None
            ):
                self.injected_failures.remove(failure)
                if failure.is_applied:
                    self._route_request(request, query, body)
                return failure.status, {"message": "Injected failure"}, dict(failure.headers)
            status, content = self._route_request(request, query, body)
            if method != "GET" or not isinstance(content, list):
                return status, json.loads(json.dumps(content)), {}
            page, size = int(query.get("page", 1)), min(int(query.get("per_page", 30)), self.page_size)
            next_url = f"http://api.github.localhost{url.path}?{urlencode(query | {'page': page + 1})}"
            link = {"Link": f'<{next_url}>; rel="next"'} if len(content) > page * size else {}
            return status, json.loads(json.dumps(content[(page - 1) * size : page * size])), link

    def _find_redirect(self, path, query):
        if old_name := re.fullmatch(rf"/repos/{REPOSITORY}(/.*)?", path):
            return f"http://api.github.localhost/repositories/1{old_name[1] or ''}?{query}"
        if (issue := re.fullmatch(r"/issues/(\d+)(/.*)?", path)) and int(issue[1]) in self.transfers:
            return f"http://api.github.localhost/repositories/2/transferred/{issue[1]}{issue[2] or ''}"
        return None

    def _route_request(self, request, query, body):
        method, _, path = request.partition(" ")
        match method, *map(unquote, path.split("/")[1:]):
            case ("GET",):
                return 200, {"full_name": self.name, "default_branch": "main"}
            case "GET", "repositories", "2", "transferred", number:
                repository, new_number = self.transfers[int(number)]
                location = {"number": new_number, "repository_url": f"http://api.github.localhost/repos/{repository}"}
                return 200, _get_public_fields(self.issues[int(number)]) | location
            case "GET", "collaborators", login, "permission":
                return (200, {"permission": PERMISSIONS[login]}) if login in PERMISSIONS else NOT_FOUND
            case "GET", "issues":
                matching = [
                    issue for number, issue in self.issues.items() if query["labels"] in self.list_labels(number)
                ]
                return 200, [
                    _get_public_fields(issue) for issue in reversed(matching) if issue["state"] == query["state"]
                ]
            case _, "issues", number, *rest if int(number) in self.issues:
                return self._handle_issue_request(int(number), (method, *rest), body)
            case _, "pulls", *rest:
                return self._handle_pulls_request((method, *rest), query, body)
            case "GET", "actions", "artifacts":
                return 200, {"artifacts": self.artifacts}
            case "POST", "graphql" if self.has_graphql:
                return 200, {"data": {"repository": {"issue": self.issues[body["variables"]["number"]]["_edit"]}}}
        return NOT_FOUND

    def _handle_issue_request(self, number, request, body):
        issue = self.issues[number]
        match request:
            case ("GET",):
                return 200, _get_public_fields(issue) | {
                    "repository_url": f"http://api.github.localhost/repos/{self.name}"
                }
            case "GET", "events" | "comments" as kind:
                return 200, issue[f"_{kind}"]
            case "POST", "comments":
                return _validate_body_length(body) or (201, self.add_comment(number, "maintainer", body["body"]))
            case "POST", "labels":
                for name in body["labels"]:
                    self.add_label(number, name)
                return 200, issue["labels"]
            case "DELETE", "labels", name if name in self.list_labels(number):
                self.remove_label(number, name)
                return 200, issue["labels"]
        return NOT_FOUND

    def _handle_pulls_request(self, request, query, body):
        match request:
            case ("GET",):
                pulls = [pull for pull in self.pulls if query["state"] in {"all", pull["state"]}]
                owner = self.name.partition("/")[0]
                return 200, [pull for pull in pulls if f"{owner}:{pull['head']['ref']}" == query["head"]]
            case "PATCH", number:
                pull = next(pull for pull in self.pulls if pull["number"] == int(number))
                pull |= body
                return 200, pull
        is_open = any(pull["head"]["ref"] == body["head"] and pull["state"] == "open" for pull in self.pulls)
        if is_open or body["head"] not in self.list_branches() or _validate_body_length(body):
            return 422, {"message": "Validation Failed"}
        number = len(self.issues) + len(self.pulls) + 1
        url_text = f"http://github.localhost/{REPOSITORY}/pull/{number}"
        self.pulls.append(
            body | {"number": number, "state": "open", "head": {"ref": body["head"]}, "html_url": url_text}
        )
        return 201, self.pulls[-1]


def _get_public_fields(issue):
    fields = {key: value for key, value in issue.items() if not key.startswith("_")}
    return fields | {"comments": len(issue["_comments"])}


def _validate_body_length(fields):
    return (422, {"message": "Validation Failed"}) if len(fields["body"]) > 65_536 else None


class GitHubRequestHandler(BaseHTTPRequestHandler):
    def send_stub_response(self):
        request_body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Transfer-Encoding") == "chunked":
            while size := int(self.rfile.readline(), 16):
                request_body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        token = self.headers.get("Authorization", "").rpartition(" ")[2]
        status, content, headers = self.server.stub.handle_request(
            self.command, self.path, token, json.loads(request_body or "{}")
        )
        body = json.dumps(content).encode()
        with contextlib.suppress(ConnectionError):  # a test may have killed the client
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_DELETE = send_stub_response  # noqa: N815

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve_github_stub(directory, monkeypatch):
    """Yield a GitHubStub in `directory`, and direct every `gh` and `git` of the test to it."""
    if not shutil.which("gh"):
        pytest.skip("gh is not installed")
    stub = GitHubStub(directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), GitHubRequestHandler) as server:
        server.stub = stub
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        proxy = f"http://127.0.0.1:{server.server_port}"
        variables = {
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), proxy),
            **dict.fromkeys(("GH_TOKEN", "GH_ENTERPRISE_TOKEN"), TOKEN),
            "GH_HOST": "github.localhost",
            "GH_CONFIG_DIR": str(directory / "gh"),
            "GH_TELEMETRY": "false",
            "GIT_CONFIG_GLOBAL": str(directory / "gitconfig"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        for name in ("GH_REPO", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        run_git(directory, "init", "--quiet", "--bare", "--initial-branch=main", stub.remote)
        stub.clone_repository(stub.project)
        stub.push_files({"README.md": "Integrations\n"})
        try:
            yield stub
        finally:
            server.shutdown()
