"""The design stage's rounds of recording."""

import pytest
from attrs import evolve

from camel_kit_core.controller import events, job_results
from camel_kit_core.controller.effects import JobKind
from camel_kit_core.controller.recording import MAX_WORKER_ROUNDS, can_ask_worker
from camel_kit_core.evidence import Finding
from camel_kit_core.run_records import Adoption
from tests.support.simulation import Simulation, build_design_summary, build_flow_summary

UNREACHED = (Finding("design", "suggestion", "to mock:bulk", flow="a"),)


def start_recording(*, is_adoption=False, **options):
    simulation = Simulation(evolve(build_design_summary(build_flow_summary("a")), needs_recording=True), **options)
    if is_adoption:
        simulation.state.kind, simulation.state.adoption = "adopt", Adoption((), {})
        simulation.state.revision.draft_digest = ""
    while simulation.effects.job.kind != JobKind.RECORD:
        simulation.send_event(simulation.create_success_event(simulation.effects.job))
    return simulation


def complete_round(simulation, **fields):
    assert simulation.effects.job.kind == JobKind.RECORD
    simulation.send_event(
        events.JobCompleted(simulation.effects.job, job_results.ExamplesRecorded("recorded", **fields))
    )


def test_recording_asks_for_approval_with_its_notes():
    simulation = start_recording(ask="smart")

    complete_round(simulation, notes=("Recorded 2 examples.",))
    simulation.run_until_stopped()

    assert simulation.question.topic == "design"
    assert simulation.question.text.endswith("\nRecorded 2 examples.")


def test_recording_shows_its_notes_at_completion_when_nobody_is_asked():
    simulation = start_recording(is_adoption=True, ask="never")

    complete_round(simulation, notes=("Recorded 2 examples.",))
    simulation.run_until_stopped()

    assert simulation.state.status == "COMPLETED"
    assert simulation.state.message.startswith("Recorded 2 examples.\n")


def test_recording_gets_worker_inputs_for_bounded_number_of_rounds():
    simulation = start_recording(is_adoption=True)

    while can_ask_worker(simulation.state):
        complete_round(simulation, needed_inputs=UNREACHED)
        simulation.submit_result(simulation.issue_tasks()[0])
        assert simulation.state.revision.recording.inputs_digest
        assert not simulation.state.revision.draft_digest

    assert simulation.list_roles() == ["designer"] * MAX_WORKER_ROUNDS


def test_recording_asks_no_worker_without_model():
    assert not can_ask_worker(start_recording(kind="none").state)


def test_recording_starts_again_after_designer_corrects_its_errors():
    simulation = start_recording()

    complete_round(simulation, errors=UNREACHED)
    assert simulation.state.revision.errors == UNREACHED
    simulation.submit_result(simulation.issue_tasks()[0])
    simulation.send_event(simulation.create_success_event(simulation.effects.job))

    assert simulation.effects.job.kind == JobKind.RECORD
    assert simulation.state.revision.recording.round_count == 0


@pytest.mark.parametrize("is_adoption", [False, True])
def test_recording_restarts_after_damage_to_its_design(is_adoption):
    simulation = start_recording(is_adoption=is_adoption)
    complete_round(simulation, needed_inputs=UNREACHED)

    simulation.send_event(events.RunResumed(0.0, frozenset({"recorded"})))
    simulation.send_event(events.RunResumed(0.0))
    simulation.send_event(simulation.create_success_event(simulation.effects.job))

    assert simulation.effects.job.kind == JobKind.RECORD
    assert not simulation.state.revision.recording.needed_inputs


def test_stop_reason_ends_run_before_design_is_written():
    simulation = start_recording()

    complete_round(simulation, stop_reason="Not reproduced.")

    assert (simulation.state.status, simulation.state.message) == ("ABORTED", "Not reproduced.")
    assert simulation.state.design_summary is None


def test_recording_with_a_task_per_flow_issues_the_tasks_in_parallel():
    simulation = Simulation(build_design_summary(build_flow_summary("a"), build_flow_summary("b")))
    simulation.state.kind, simulation.state.migration_source = "migrate", "legacy"
    simulation.send_event(simulation.create_success_event(simulation.effects.job))
    complete_round(
        simulation, needed_inputs=(*UNREACHED, *UNREACHED, evolve(UNREACHED[0], flow="b")), has_task_per_flow=True
    )

    first, second = simulation.issue_tasks()
    assert [(task.role, task.flow) for task in (first, second)] == [("designer", "a"), ("designer", "b")]
    simulation.send_event(events.WorkerFailed(first.id, "timeout", first.usage))
    assert simulation.effects.job is None
    assert simulation.effects.tasks == ()
    simulation.send_event(events.WorkerFailed(second.id, "timeout", second.usage))

    assert simulation.effects.job.kind == JobKind.RECORD
    assert simulation.state.revision.recording.flow_input_digests == {"a": "", "b": ""}
