import logging

import pytest

from camel_kit_core.bootstrap import create_plugin_manager
from camel_kit_core.controller import events
from camel_kit_core.engine.session import RunSession
from camel_kit_core.engine.tasks import run_worker, submit_result
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.models import Usage, WorkerResult
from camel_kit_core.storage.run_store import RunStore
from camel_kit_core.util.processes import RUN_ID_VARIABLE
from tests.support.simulation import Simulation, build_design_summary, build_flow_summary


@pytest.fixture
def session(tmp_path, monkeypatch):
    """A session on a stored run whose implementer task `t0` is pending."""
    monkeypatch.setenv(RUN_ID_VARIABLE, "")  # the session sets it for the whole process
    simulation = Simulation(build_design_summary(build_flow_summary("a")))
    simulation.run_until_stopped(lambda task: True)
    store = RunStore(tmp_path, "run")
    store.save_state(simulation.state)
    return RunSession(store, create_plugin_manager([]))


def test_commit_logs_the_event_and_its_transitions_without_the_workers_text(session, caplog):
    with caplog.at_level(logging.DEBUG, "camel_kit_core.engine.event_log"):
        session.commit_events(events.WorkerFailed("t0", "private text", Usage()))
    assert caplog.messages == [
        "run run: event WorkerFailed(t0)",
        "run run: status: RUNNING -> FAILED",
        "run run: implementer task t0: pending -> failed",
    ]


def test_run_has_the_error_code_until_it_is_resumed(session):
    session.commit_events(events.RunFailed.from_refusal(Refusal(ErrorCode.GIT_FAILED, "no remote")))
    assert (session.run.error_code, session.run.message) == ("git-failed", "git-failed: no remote")
    session.commit_events(events.RunResumed(0))
    assert (session.run.status, session.run.error_code) == ("RUNNING", "")


def test_malformed_result_advises_resubmission_only_to_the_parent_agent(session):
    with pytest.raises(Refusal, match=r"; then submit it again$"):
        submit_result(session, "no markers")
    run_worker(session, session.run.tasks[0], lambda: WorkerResult("no markers"))
    assert session.run.message.endswith("save the worker's whole reply")
    assert session.run.error_code == ""
