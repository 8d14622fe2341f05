import pytest
from attrs import evolve

from camel_kit_core.controller import events
from camel_kit_core.design_summary import Confirmation
from camel_kit_core.document_paths import DESIGN_FILE
from tests.support.simulation import Simulation, build_design_summary, build_flow_summary

REPLAY = Confirmation("replay:a", "Flow a will replay its topic.", alternative="it starts at the latest offset.")
PROPERTY = Confirmation("property:topic.out", "The design changes topic.out.")


def build_summary(*confirmations, version="1"):
    return evolve(build_design_summary(build_flow_summary("a", version=version)), confirmations=confirmations)


def start_run(*confirmations, ask="never"):
    run = Simulation(build_summary(*confirmations), ask=ask)
    run.run_until_stopped()
    return run


@pytest.mark.parametrize("ask", ["always", "smart", "never"])
def test_confirmations_block_as_one_question_before_any_write(ask):
    run = start_run(REPLAY, PROPERTY, ask=ask)
    assert run.question.blocker
    assert REPLAY.message in run.question.text
    assert PROPERTY.message in run.question.text
    assert (run.state.design_summary, run.state.pending_documents, run.state.tasks) == (None, [], [])


@pytest.mark.parametrize("text", ["", "yes"])
def test_confirmation_stays_open_without_an_explicit_option(text):
    run = start_run(REPLAY)
    question = run.question
    run.send_reply(text=text)
    assert run.question == question


def test_confirmation_is_recorded_and_run_completes_on_approve():
    run = start_run(REPLAY)
    run.send_reply("approve")
    run.run_until_stopped()
    assert run.state.status == "COMPLETED"
    assert [(item.question, item.answer) for item in run.state.decisions] == [(REPLAY.message, "approved")]


def test_details_are_in_the_question_and_not_in_the_decision():
    run = start_run(evolve(PROPERTY, details=("-old", "+new")))
    assert run.question.text.endswith(f"- {PROPERTY.message}\n    -old\n    +new")
    run.send_reply("approve")
    assert [item.question for item in run.state.decisions] == [PROPERTY.message]


def test_keep_declines_only_confirmations_with_an_alternative():
    run = start_run(REPLAY, PROPERTY)
    run.send_reply("keep")
    assert run.state.declined == (REPLAY.key,)
    run.design = build_summary(PROPERTY)
    run.run_until_stopped()
    assert [option.id for option in run.question.options] == ["approve", "manual", "revise", "abort"]


def test_manual_reads_the_design_again():
    run = start_run(PROPERTY)
    run.send_reply("manual")
    run.design = build_summary()
    run.run_until_stopped()
    assert run.state.status == "COMPLETED"


@pytest.mark.parametrize(("digest", "expected_status"), [("", "RUNNING"), ("other", "PAUSED")])
def test_approval_applies_only_to_the_same_digest(digest, expected_status):
    run = start_run(PROPERTY)
    run.send_reply("approve")
    run.run_until_stopped(lambda task: task.role == "implementer")
    run.submit_result(run.state.pending_tasks[0])
    run.send_event(
        events.DesignEdited(DESIGN_FILE, "edited", build_summary(evolve(PROPERTY, digest=digest), version="2"))
    )
    assert run.state.status == expected_status
