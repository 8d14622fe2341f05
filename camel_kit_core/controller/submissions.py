"""The validation and the effects of a worker's result."""

from camel_kit_core.controller import design_stage, execute_stage, mutation, recording, tracing, verify_stage
from camel_kit_core.controller.pauses import open_question, truncate_text
from camel_kit_core.controller.state import Step, TaskStatus
from camel_kit_core.document_paths import DESIGN_FILE
from camel_kit_core.errors import ErrorCode, Refusal, find_closest_match
from camel_kit_core.models import Option
from camel_kit_core.questions import QuestionTopic
from camel_kit_core.run_records import Decision
lazy from camel_kit_core.controller.events import ResultSubmitted
lazy from camel_kit_core.controller.state import RunState, TaskRecord
lazy from camel_kit_core.controller.task_result import TaskResult, WorkerQuestion

MAX_CONSECUTIVE_BLOCKED_RESULTS = 3


def validate_submission(state: RunState, result: TaskResult, now: float) -> TaskRecord | None:
    """Return the task that `result` completes at the time `now`, or None if that result is already accepted.

    Raises `Refusal` if the task is not pending, or if `result` has the wrong files.
    """
    task = state.find_task(result.task_id)
    if (
        task is None
        or task.status == TaskStatus.FAILED
        or (task.status == TaskStatus.EXPIRED and _is_replaced(state, task))
    ):
        pending_ids = ", ".join(task.id for task in state.pending_tasks) or "none"
        raise Refusal(
            ErrorCode.UNKNOWN_TASK,
            f"{truncate_text(result.task_id, 80)} is not pending in run {state.id}; pending: {pending_ids}",
        )
    if task.status == TaskStatus.ACCEPTED:
        if task.result_digest == result.digest:
            return None
        raise Refusal(
            ErrorCode.CONFLICTING_RESULT, f"task {task.id} already has another answer; continue with --resume"
        )
    if task.status == TaskStatus.STALE:
        raise Refusal(ErrorCode.STALE_STAGE_INPUT, f"the inputs of task {task.id} have changed; continue with --resume")
    if task.status == TaskStatus.EXPIRED or now > task.deadline:
        raise Refusal(ErrorCode.TASK_EXPIRED, f"task {task.id} is past its deadline; --resume twice gives a new task")
    if result.status == "replan" and task.role != "fixer":
        raise Refusal(ErrorCode.MALFORMED_RESULT, f"only a fixer may answer `status: replan`, not a {task.role}")
    _validate_files(state, task, result)
    return task


def _is_replaced(state: RunState, task: TaskRecord) -> bool:
    """Return whether a later task was issued for the flow of `task`."""
    return any(other.flow == task.flow for other in state.tasks[state.tasks.index(task) + 1 :])


def _validate_files(state: RunState, task: TaskRecord, result: TaskResult) -> None:
    """Raise `Refusal` if `result` has a file that `task` may not write, or has none although one is required."""
    for path in result.files:
        if path not in task.files:
            suggestion = find_closest_match(path, task.files, cutoff=0.9)
            advice = f"write {suggestion}" if suggestion else f"it may write: {', '.join(task.files) or 'no file'}"
            raise Refusal(
                ErrorCode.FILE_NOT_ALLOWED, f"task {task.id} may not write {truncate_text(path, 200)}; {advice}"
            )
    is_optional = (
        mutation.is_example_request(task)
        or recording.is_flow_input_request(task)
        or tracing.is_tracing_request(state, task)
    )
    needs_file = task.role in {"designer", "planner", "implementer"} and not is_optional
    if result.status == "done" and needs_file and not result.files:
        raise Refusal(
            ErrorCode.MALFORMED_RESULT, f"the answer has no file; add `=== file {task.files[0]}` and its text"
        )


def handle_submission(state: RunState, event: ResultSubmitted) -> None:
    """Accept the result in `event`, and apply its questions, files and findings."""
    result = event.result
    task = validate_submission(state, result, event.now)
    if task is None:
        return
    task.status, task.result_digest, task.summary = (
        TaskStatus.ACCEPTED,
        result.digest,
        truncate_text(result.summary, 300),
    )
    task.usage = event.usage or task.usage
    if mutation.is_example_request(task) or recording.is_flow_input_request(task):
        _handle_optional_examples(state, task, result)
        return
    if tracing.is_tracing_request(state, task) and _leaves_design_unchanged(state, result):
        tracing.discard_revision(state)
        return
    if result.status == "failed":
        state.set_failure(f"The {task.role} of task {task.id} gave up: {task.summary or 'it gave no reason'}")
        return
    if design_fault := _find_design_fault(state, task, result):
        execute_stage.handle_design_fault(state, task.flow, design_fault)
        return
    for question in result.questions:
        _handle_worker_question(state, task, question, is_assumed=result.status == "done")
    if result.status == "done":
        state.consecutive_blocked_count = 0
        _apply_task_result(state, task, result)
    elif state.ask == "never":
        state.consecutive_blocked_count += 1
        if state.consecutive_blocked_count > MAX_CONSECUTIVE_BLOCKED_RESULTS + len(state.flows):
            state.consecutive_blocked_count = 0
            state.set_failure(f"The {task.role} keeps asking questions, and nobody is there to answer them.")


def _handle_optional_examples(state: RunState, task: TaskRecord, result: TaskResult) -> None:
    """Store the examples or inputs in `result`. Neither a failure nor a question of `task` stops the run."""
    digest = result.file_digests.get(DESIGN_FILE, "") if result.status == "done" else ""
    if recording.is_flow_input_request(task):
        recording.handle_flow_inputs(state, task.flow, digest)
    else:
        state.mutation.answer_digest = digest


def _leaves_design_unchanged(state: RunState, result: TaskResult) -> bool:
    """Return whether `result` has failed, has no file, or is blocked again although `--ask never` gave the defaults."""
    if result.status == "blocked":
        return state.ask == "never" and state.consecutive_blocked_count > 0
    return result.status == "failed" or not result.files


def _find_design_fault(state: RunState, task: TaskRecord, result: TaskResult) -> str:
    """Return the fixer's reason if `result` needs another design, or "".

    A fixer that is blocked only by questions that are already decided cannot act on those decisions either.
    """
    if result.status == "replan":
        return result.summary
    answers = {decision.question: decision.answer for decision in state.decisions}
    questions = [question.text for question in result.questions]
    if task.role == "fixer" and result.status == "blocked" and answers.keys() >= set(questions):
        return " ".join([result.summary, *(f"{question} {answers[question]}" for question in questions)]).strip()
    return ""


def _handle_worker_question(state: RunState, task: TaskRecord, question: WorkerQuestion, *, is_assumed: bool) -> None:
    """Ask the user `question`, or take its default under `--ask never`.

    `is_assumed` means that the worker completed `task` on the assumption of the default.
    """
    default = question.default or next(iter(question.options), "")
    if any(decision.question == question.text for decision in state.decisions) and is_assumed:
        return
    if state.ask == "never":
        answer, is_in_design = default or f"left to the {task.role}", is_assumed and task.role == "designer"
        state.decisions.append(Decision(question.text, answer, by_default=True, is_in_design=is_in_design))
        return
    choices = dict.fromkeys(filter(None, (*question.options, question.default)))
    options = [Option(choice, f"{choice} (default)" if choice == question.default else choice) for choice in choices]
    flows = [task.flow] if task.flow else []
    depends_on_default = is_assumed and task.role not in {"reviewer", "verifier"}
    open_question(
        state,
        QuestionTopic.WORKER_QUESTION,
        question.text,
        options,
        flows=flows,
        assumed=default if depends_on_default else None,
    )


def _apply_task_result(state: RunState, task: TaskRecord, result: TaskResult) -> None:
    """Pass the completed `result` to the stage that handles the role of `task`."""
    match task.role:
        case "designer" | "planner" if recording.is_waiting_for_inputs(state):
            recording.handle_inputs(state, result.file_digests[DESIGN_FILE])
        case "designer" | "planner":
            assert state.revision is not None
            state.revision.draft_digest, state.revision.is_complete = result.file_digests[DESIGN_FILE], False
            state.revision.recording = None
            state.set_step(Step.PARSE_DRAFT)
        case "implementer" | "fixer":
            execute_stage.handle_implementation(state, task.flow, result)
        case "reviewer" if task.flow:
            execute_stage.handle_review(state, task.flow, result.findings)
        case "reviewer":
            design_stage.handle_critique(state, result.findings)
        case "verifier":
            verify_stage.handle_verifier_result(state, result.findings)
