"""Reads issues, and checks that a user with write access approved their text by labelling them."""

import re
from functools import cached_property
lazy from collections.abc import Iterator

from markdown_it import MarkdownIt

from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_github.client import GitHubClient, GitHubRequestError, GitHubUnavailableError, Json
from camel_kit_github.text import format_single_line

TRIGGER_LABEL = "camel-kit"
PHASE_PREFIX = "camel-kit:phase:"
LAST_EDIT_QUERY = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt editor { login } } }
}"""
CODE_OR_COMMENT = re.compile(
    r"(?P<code>(?<![`\\])(?P<ticks>`+)(?!`)[^\n]+?(?<!`)(?P=ticks)(?!`))|<!--(?:.*?-->|.*)", re.DOTALL
)
INVISIBLE_TAGS = re.compile("[\U000e0000-\U000e007f\0]")


class GitHubIssue:
    """A snapshot of an issue. Its events are fetched later, so they include every change up to the snapshot."""

    def __init__(self, github: GitHubClient, fields: Json) -> None:
        self.github = github
        self.fields = fields
        self.number: int = fields["number"]
        self.title = format_single_line(fields["title"], 256)
        self.labels: list[str] = [label["name"] for label in fields["labels"]]

    @cached_property
    def events(self) -> list[Json]:
        return sorted(self.github.get_all_pages(f"issues/{self.number}/events"), key=lambda event: event["created_at"])

    def find_label_event_index(self, label: str) -> int | None:
        """Return the index in `events` of the latest event that added `label`, or None."""
        indexes = [
            index
            for index, event in enumerate(self.events)
            if event["event"] == "labeled" and event["label"]["name"].lower() == label.lower()
        ]
        return max(indexes, default=None)

    def get_label_event(self, label: str) -> Json:
        """Return the latest event that added `label`, or the issue's creation if there is none."""
        index = self.find_label_event_index(label)
        opening = {"actor": self.fields["user"], "created_at": self.fields["created_at"]}
        return opening if index is None else self.events[index]

    def has_trusted_label(self, label: str) -> bool:
        """Return whether the issue has `label`, added by a user with write access."""
        return label.lower() in map(str.lower, self.labels) and self.github.can_write(
            self.get_label_event(label)["actor"]
        )

    @property
    def trigger(self) -> str:
        """An id of the latest event that added the trigger label."""
        return f"{self.get_label_event(TRIGGER_LABEL)['created_at']}/{self.find_label_event_index(TRIGGER_LABEL)}"

    @property
    def phase_labels(self) -> list[str]:
        return [label for label in self.labels if label.startswith(PHASE_PREFIX)]

    def has_current_phase_label(self) -> bool:
        """Return whether a run, on any machine, has added a phase label since the latest trigger."""
        indexes = map(self.find_label_event_index, self.phase_labels)
        return any(index is None or index >= (self.find_label_event_index(TRIGGER_LABEL) or 0) for index in indexes)

    def validate_unchanged(self) -> None:
        """Raise Refusal if a user without write access may have changed the title or body since the trigger."""
        later_events = self.events[self.find_label_event_index(TRIGGER_LABEL) or 0 :]
        renamers = [event["actor"] for event in later_events if event["event"] == "renamed"]
        if not all(map(self.github.can_write, renamers)) or self._may_have_untrusted_edit():
            raise Refusal(
                ErrorCode.ISSUE_CHANGED,
                f"issue #{self.number} was changed after it was labelled; "
                f"read it again, then take the label {TRIGGER_LABEL} off and put it back on",
            )

    def _may_have_untrusted_edit(self) -> bool:
        """Return whether a user without write access may have edited the body since the trigger."""
        labelled_at = self.get_label_event(TRIGGER_LABEL)["created_at"]
        # Only the author and those with write access can edit an issue.
        is_author_trusted = self.github.can_write(self.fields["user"])
        is_updated = self.fields["updated_at"] > labelled_at
        if is_author_trusted and not is_updated:
            return False
        try:
            edit = self.github.query_graphql(LAST_EDIT_QUERY, number=self.number)["data"]["repository"]["issue"]
            edited_at, editor = edit["lastEditedAt"], edit.get("editor")
        except GitHubUnavailableError:
            if is_updated and not is_author_trusted:
                raise
            return False
        except GitHubRequestError, KeyError, TypeError:
            # REST cannot distinguish an edit from a comment, so any update of an untrusted issue counts as an edit.
            return is_updated and not is_author_trusted
        # A trusted last edit may include an untrusted author's earlier edit, so the author must be trusted too.
        return (edited_at or "") >= labelled_at and not (is_author_trusted and self.github.can_write(editor))

    @property
    def visible_body(self) -> str:
        """The body without the text that GitHub does not display. Line numbers are preserved."""
        body = INVISIBLE_TAGS.sub("", re.sub(r"\r\n?", "\n", self.fields["body"] or "")).removeprefix("\ufeff")
        return "".join(
            part if is_code else CODE_OR_COMMENT.sub(_strip_hidden_comment, part)
            for is_code, part in _split_code_blocks(body)
        )


def _split_code_blocks(markdown: str) -> Iterator[tuple[bool, str]]:
    """Yield (is_code, text) for the consecutive parts of `markdown`."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", markdown)
    next_line = 0
    for token in MarkdownIt().disable("inline").parse(markdown):
        if token.type in {"fence", "code_block"} and token.map:
            yield False, "".join(lines[next_line : token.map[0]])
            next_line = token.map[1]
            yield True, "".join(lines[token.map[0] : next_line])
    yield False, "".join(lines[next_line:])


def _strip_hidden_comment(match: re.Match[str]) -> str:
    """Return the replacement for `match`: inline code unchanged, and only the line breaks of an HTML comment."""
    if match["code"]:
        return match[0]
    # A comment that is never closed hides the rest only where it starts a line.
    if not match[0].endswith("-->") and match.string[: match.start()].rpartition("\n")[2].strip(" >-*+"):
        return match[0]
    return "\n" * match[0].count("\n")


def read_issue(github: GitHubClient, number: int) -> GitHubIssue:
    """Return the open issue `number`. Raises Refusal if it is missing, closed, transferred or a pull request."""
    try:
        fields = github.get_resource(f"issues/{number}")
    except GitHubRequestError as error:
        if error.status not in {404, 410}:
            raise
        raise Refusal(ErrorCode.INVALID_INPUT, f"{github.name} has no issue #{number}") from None
    _validate_issue_location(github, number, fields)
    if fields.get("pull_request"):
        raise Refusal(ErrorCode.INVALID_INPUT, f"#{number} is a pull request; --issue takes an issue")
    if fields["state"] != "open":
        raise Refusal(ErrorCode.INVALID_INPUT, f"issue #{number} is closed; reopen it to ship it")
    return GitHubIssue(github, fields)


def _validate_issue_location(github: GitHubClient, number: int, fields: Json) -> None:
    """Raise Refusal if issue `number` was transferred. `gh` follows the redirect, so `fields` show its new location."""
    repository = "/".join(fields.get("repository_url", github.name).split("/")[-2:])
    is_same_repository = repository.lower() == github.name.lower() or repository == github.resolve_rename()[0].name
    if not is_same_repository or fields["number"] != number:
        raise Refusal(
            ErrorCode.INVALID_INPUT,
            f"issue #{number} was transferred to {repository}#{fields['number']}; ship it from that repository",
        )


def list_labelled_issues(github: GitHubClient) -> list[GitHubIssue]:
    """Return the open issues that have the trigger label, oldest first."""
    fields_by_number = {
        item["number"]: item for item in github.get_all_pages("issues", labels=TRIGGER_LABEL, state="open")
    }
    return [
        GitHubIssue(github, fields_by_number[number])
        for number in sorted(fields_by_number)
        if not fields_by_number[number].get("pull_request")
    ]
