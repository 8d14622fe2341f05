"""Builds a card for each run. A run is reloaded only after it changes, so a poll costs one `stat` for each run."""

import threading
from typing import Any, NamedTuple

from attrs import Factory, define

from camel_kit_core import hookspecs
from camel_kit_core.api import (
    Refusal,
    RunLinks,
    get_run_revision,
    is_run_driven,
    list_run_ids,
    list_unproven_requirements,
    load_run,
)
lazy from camel_kit_core.api import Context
lazy from camel_kit_core.models import Run

type RunCard = dict[str, Any]

MAX_PROMPT_CHARACTERS = 240


class CachedCard(NamedTuple):
    revision: int
    card: RunCard
    active_run: Run | None = None  # set while RUNNING, because its process can exit without a new revision


@define
class CardCache:
    context: Context
    _cached_cards: dict[str, CachedCard] = Factory(dict)
    _lock: threading.Lock = Factory(threading.Lock)

    def list_cards(self) -> list[RunCard]:
        """Return the current card of each run of the project, newest first."""
        with self._lock:
            run_ids = reversed(list_run_ids(self.context.project))
            self._cached_cards = {run_id: self._load_card(run_id) for run_id in run_ids}
            return [
                {**cached.card, "badge": get_badge(cached.active_run)} if cached.active_run else cached.card
                for cached in self._cached_cards.values()
            ]

    def _load_card(self, run_id: str) -> CachedCard:
        """Return the cached card of `run_id` if it is current, else a new one. An unreadable run is "Damaged"."""
        try:
            revision = get_run_revision(self.context.project, run_id)
            if (cached := self._cached_cards.get(run_id)) and cached.revision == revision:
                return cached
            run = load_run(self.context.project, run_id)
        except (Refusal, OSError) as error:
            prompt = error.message if isinstance(error, Refusal) else f"cannot read the run: {error.strerror}"
            card = {"id": run_id, "title": run_id, "column": "damaged", "badge": "Damaged", "issue": ""}
            return CachedCard(-1, card | {"prompt": f"{prompt}. To remove it, delete .camel-kit/runs/{run_id}."})
        return CachedCard(revision, build_card(run, self.context), run if run.status == "RUNNING" else None)


def get_badge(run: Run) -> str:
    """Return the status label that the board shows for `run`."""
    if run.status == "PAUSED" and run.question:
        if run.question.blocker:
            return "Blocked"
        return "Approval" if any(option.id == "approve" for option in run.question.options) else "Question"
    if run.status == "COMPLETED" and list_unproven_requirements(run.evidence):
        return "Partly proven"
    if run.status != "RUNNING":
        return {"COMPLETED": "Checks skipped" if run.skipped else "Passed"}.get(run.status, run.status.title())
    if not run.native and not is_run_driven(run):
        return "Interrupted"
    if run.waiting:
        return "Waiting"
    has_pending_task = any(task.status == "pending" for task in run.tasks)
    return "Needs agent" if run.native and not has_pending_task and not is_run_driven(run) else "Running"


def build_card(run: Run, context: Context) -> RunCard:
    """Return the summary of `run` as JSON data, with the links that the plugins of `context` provide."""
    links, usage = context.plugins.call_first(hookspecs.get_run_links, run=run) or RunLinks(), run.usage
    prompt = run.question.text if run.question else run.message if run.status == "FAILED" else ""
    return {
        "id": run.id,
        "title": run.title or run.id,
        "column": "done" if run.status in {"COMPLETED", "ABORTED"} else run.stage,
        "badge": get_badge(run),
        "prompt": prompt[:MAX_PROMPT_CHARACTERS],
        "issue": links.issue,
        "pullRequestUrl": links.pull_request_url,
        "flowsDone": sum(flow.done for flow in run.flows),
        "flowCount": len(run.flows),
        "tokens": usage.input_tokens + usage.output_tokens,
        "cost": usage.cost,
        "updated": run.updated,
    }
