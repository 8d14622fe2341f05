"""An answer applies only to the text that its question was about."""

import pytest

from camel_kit_core.controller import events, job_results
from camel_kit_core.controller.state import INPUT_FILE_PREFIX
from camel_kit_core.document_paths import DESIGN_FILE
from camel_kit_core.errors import Refusal
from camel_kit_core.models import Reply
from tests.support.simulation import Simulation, build_design_summary, build_flow_summary

TOPICS = ["design", "approval", "task", "report"]


def run_until_topic(topic):
    run = Simulation(
        build_design_summary(build_flow_summary("a"), build_flow_summary("b")), ask="always", approval_required=True
    )
    run.run_until_stopped()
    while run.question.topic != topic:
        run.send_reply("approve")
        run.run_until_stopped()
    return run


def assert_asked_again(run, earlier_question):
    run.run_until_stopped()
    assert run.question.id != earlier_question.id
    with pytest.raises(Refusal, match="no longer open"):
        run.send_event(events.QuestionAnswered(earlier_question.id, Reply("approve")))


@pytest.mark.parametrize("topic", TOPICS)
def test_design_edit_causes_a_new_question(topic):
    run = run_until_topic(topic)
    question = run.question
    run.send_event(
        events.DesignEdited(
            DESIGN_FILE, "edited", build_design_summary(build_flow_summary("a"), build_flow_summary("b", version="2"))
        )
    )
    assert_asked_again(run, question)


@pytest.mark.parametrize("topic", TOPICS)
def test_requirements_edit_causes_a_new_question(topic):
    run = run_until_topic(topic)
    question = run.question
    run.send_event(events.RequirementsEdited(f"{INPUT_FILE_PREFIX}requirements.md", "edited", "edited"))
    assert_asked_again(run, question)
    is_designed_again = topic in {"design", "approval"}
    assert ("designer" in run.list_roles()) == is_designed_again
    assert ("requirements.md has changed" in run.question.text) != is_designed_again


@pytest.mark.parametrize("topic", ["task", "report"])
def test_flow_file_edit_causes_a_new_question(topic):
    run = run_until_topic(topic)
    question = run.question
    run.send_event(events.FlowFilesEdited())
    run.send_event(events.JobCompleted(run.effects.job, job_results.EditsImported({"a.yaml": "mine"})))
    assert_asked_again(run, question)
    assert run.state.manual_edits == {"a.yaml": "mine"}
