"""Debug messages for events and state transitions. They hold ids and enum values, never a worker's or a user's text."""

from camel_kit_core.controller import events
from camel_kit_core.util.log import log_debug
lazy from camel_kit_core.controller.state import RunState


def log_transition(event: events.Event, before: RunState, after: RunState) -> None:
    """Log `event`, and each status, step, flow phase, task status and question that differs in `after`."""
    log_debug(__name__, "run %s: event %s", after.id, _describe_event(event))
    old_values, new_values = _collect_logged_values(before), _collect_logged_values(after)
    for name in old_values | new_values:
        if (old_value := old_values.get(name, "none")) != (new_value := new_values.get(name, "none")):
            log_debug(__name__, "run %s: %s: %s -> %s", after.id, name, old_value, new_value)


def _describe_event(event: events.Event) -> str:
    """Return the class name of `event` with the ids that it refers to."""
    match event:
        case events.JobCompleted(job, result):
            details = [job.kind, job.document, *job.flows, type(result).__name__]
        case events.ResultSubmitted(task_result):
            details = [task_result.task_id, task_result.status]
        case events.WorkerFailed(subject) | events.QuestionAnswered(subject) | events.QuestionShown(subject):
            details = [subject]
        case events.RunFailed(error_code=error_code):
            details = [error_code]
        case _:
            details = []
    return f"{type(event).__name__}({', '.join(filter(None, details))})"


def _collect_logged_values(state: RunState) -> dict[str, str]:
    values: dict[str, str] = {"status": state.status, "step": state.step}
    values |= {f"flow {flow_id}": flow.phase for flow_id, flow in state.flows.items()}
    values |= {f"{task.role} task {task.id}": task.status for task in state.tasks}
    return values | {f"question {pause.question.id}": pause.question.topic for pause in state.pauses}
