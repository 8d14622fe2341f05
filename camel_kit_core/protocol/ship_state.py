"""`.camel-kit/ship-state.json`: a view of the latest run, for people and scripts."""

import json

from camel_kit_core.document_paths import DOCUMENTS
from camel_kit_core.models import STAGES
from camel_kit_core.protocol.handoff import format_timestamp
from camel_kit_core.protocol.views import get_stage_status
from camel_kit_core.storage.run_store import RunStore, ignore_in_git, list_run_ids
from camel_kit_core.util.files import write_atomically
lazy from camel_kit_core.models import Run

SHIP_STATE_FILE = ".camel-kit/ship-state.json"
ARTIFACTS = {"brainstorm": DOCUMENTS["design"], "plan": DOCUMENTS["plan"], "verify": DOCUMENTS["report"]}


def write_ship_state(run: Run) -> None:
    """Write the status of each stage of `run` to `SHIP_STATE_FILE`, if it is the project's latest run."""
    if run.id != list_run_ids(run.project)[-1]:
        return
    state = RunStore(run.project, run.id).load_state()
    results: dict[str, dict[str, object]] = {}
    for number, stage in enumerate(STAGES):
        result = results[str(number)] = {"status": get_stage_status(state, stage)}
        if stage == "execute":
            result |= {"tasksCompleted": sum(flow.done for flow in run.flows), "totalTasks": len(run.flows)}
        elif stage in ARTIFACTS and result["status"] == "completed":
            result["artifact"] = ARTIFACTS[stage]
    view = {
        "runId": run.id,
        "status": run.status,
        "started": format_timestamp(run.started),
        "ask": run.ask,
        "currentStage": STAGES.index(run.stage),
        "stageResults": results,
    }
    ignore_in_git(run.project, "/ship-state.json")
    write_atomically(run.project / SHIP_STATE_FILE, json.dumps(view, indent=2) + "\n", run.directory)
