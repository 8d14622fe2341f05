"""Posts a run's questions as comments on its issue, and reads the replies of users with write access."""

import re
import secrets
lazy from collections.abc import Callable
lazy from pathlib import Path

from camel_kit_core.api import (
    QuestionTopic,
    Refusal,
    compute_digest,
    read_review_documents,
    read_text,
    resolve_reply_option,
    show_progress,
    write_atomically,
)
from camel_kit_core.models import Reply
from camel_kit_github import state
from camel_kit_github.client import GitHubClient, Json
from camel_kit_github.text import escape_markdown, format_single_line, format_truncated_code_block
from camel_kit_templates import render_template_file
lazy from camel_kit_core.models import Question, Run

MARKER_PREFIX = "<!-- camel-kit "
COMMAND = re.compile(r"/(?:camel-kit[ \t]+)?(\S+)\s*(.*)", re.DOTALL | re.IGNORECASE)


def post_question(run: Run, question: Question) -> Reply | None:
    """Like `find_reply`, but return None on an error, so that `question` can still be answered another way."""
    try:
        return find_reply(run, question)
    except Refusal as error:
        show_progress(f"warning: cannot read or write the issue's comments: {error}")
        return None


def find_reply(run: Run, question: Question) -> Reply | None:
    """Post `question` once, and return the latest valid reply after it, so that a user can correct a reply."""
    github = GitHubClient(run.notes["github.repository"])
    number = int(run.notes["github.issue"])
    later_comments = post_comment_once(
        github, run.project, number, f"{run.id}/{question.id}", lambda: _render_question(run, question)
    )
    for comment in reversed(later_comments):
        if (reply := parse_reply(comment["body"] or "", question)) and github.can_write(comment["user"]):
            return reply
    return None


def has_pending_answer(github: GitHubClient, number: int) -> bool:
    """Return whether a user with write access wrote a command, or one word, after Camel-Kit's last comment."""
    for comment in reversed(github.get_all_pages(f"issues/{number}/comments")):
        text = (comment["body"] or "").strip()
        if text.startswith(MARKER_PREFIX):
            break
        if re.match(r"`?(/|[\w-]+`?$)", text) and github.can_write(comment["user"]):
            return True
    return False


def post_comment_once(
    github: GitHubClient, project: Path, number: int, key: str, render_text: Callable[[], str]
) -> list[Json]:
    """Post `render_text()` on issue `number` unless the comment for `key` exists; return the comments after it.

    The comment is identified by a random marker, so another user cannot forge it.
    """
    with state.create_lock(project, f"comments-{number}"):
        marker_file = state.create_state_directory(project) / "marks" / compute_digest(f"{number}/{key}")[:32]
        if not marker_file.exists():
            write_atomically(marker_file, f"{MARKER_PREFIX}{secrets.token_hex(16)} -->")
        marker = read_text(marker_file)
        comments = github.get_all_pages(f"issues/{number}/comments")
        for index, comment in enumerate(comments):
            if (comment["body"] or "").startswith(marker):
                return comments[index + 1 :]
        github.send_request(
            "POST", f"issues/{number}/comments", {"body": f"{marker}\n{render_text()}"}, is_idempotent=False
        )
        return []


def parse_reply(comment: str, question: Question) -> Reply | None:
    """Return the reply to `question` in `comment`, or None.

    The forms are `/camel-kit OPTION [text]` and `/camel-kit answer TEXT` at the start, and an option's id alone.
    """
    options = {option.id.lower(): option.id for option in question.options}
    text = comment.replace("\r\n", "\n").strip()
    if bare_option := options.get(text.strip("`").lower()):
        return Reply(bare_option)
    if not (command := COMMAND.match(re.sub(r"^`([^`\n]+)`", r"\1", text))):
        return None
    keyword, free_text = command[1].lower(), command[2]
    if option := options.get(keyword) or options.get(keyword.rstrip(".,:!")):
        return Reply(option, free_text)
    if keyword.rstrip(":") != "answer" or not free_text:
        return None
    if free_text.lower() in options:
        return Reply(options[free_text.lower()])
    return Reply(text=free_text) if _accepts_free_text(question) else None


def _accepts_free_text(question: Question) -> bool:
    return resolve_reply_option(question, Reply(text="words")) is not None


def _render_question(run: Run, question: Question) -> str:
    return render_template_file(
        "github/question.md.j2",
        takes_words=_accepts_free_text(question),
        approval=question.topic == QuestionTopic.PLAN_APPROVAL,
        text=format_truncated_code_block(question.text.replace(str(run.project), "."), 8_000),
        options=[
            (
                format_single_line(option.id, 80).replace("`", ""),
                escape_markdown(option.label),
            )
            for option in question.options[:20]
        ],
        documents={
            title: format_truncated_code_block(text, 22_000) for title, text in read_review_documents(run).items()
        },
    )
