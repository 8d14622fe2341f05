"""The data that an issue tracker's plugin and the board exchange about issues and runs."""

from typing import NamedTuple
lazy from collections.abc import Sequence

lazy from camel_kit_core.document_paths import DOCUMENTS
lazy from camel_kit_core.models import Run
lazy from camel_kit_core.util.files import read_text


class BacklogItem(NamedTuple):
    """An issue that no run has started on."""

    issue: str
    title: str
    url: str = ""


class Backlog(NamedTuple):
    """The result of the `fetch_backlog` hook."""

    items: Sequence[BacklogItem] | None  # None if they could not be fetched; the previous items then stay visible
    note: str = ""  # shown above the items, such as the reason for a failure
    refresh_seconds: float = 30  # the time until the hook is called again


class RunLinks(NamedTuple):
    """The result of the `get_run_links` hook."""

    issue: str = ""
    pull_request_url: str = ""


def read_review_documents(run: Run) -> dict[str, str]:
    """Map a title to the text of the design and of the plan of `run`, which a user reads before answering."""
    paths = {name: run.tree / DOCUMENTS[name] for name in ("design", "plan")}
    return {f"The {name}": read_text(path) for name, path in paths.items() if path.is_file()}
