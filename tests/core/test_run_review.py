from camel_kit_core import api
from camel_kit_core.evidence import CheckResult, CriterionResult, Evidence, Finding
from camel_kit_core.storage.run_store import RunStore
from tests.support.simulation import Simulation, build_design_summary, build_flow_summary

FAILURE = Evidence(
    (CheckResult("tests", "FAIL"),),
    (CriterionResult("a/one", "FAIL", "3.50", "3.00"), CriterionResult("a/two", "PASS")),
    (Finding("tests", "important", "the text differs", flow="a", criterion="a/one"),),
)


def load_evidence(project, simulation):
    store = RunStore(project, "20270101-000000-000001")
    simulation.state.id = store.id
    store.save_state(simulation.state)
    return api.load_latest_evidence(api.load_run(project, store.id))


def test_latest_evidence_follows_each_test_before_verification(tmp_path):
    simulation = Simulation(build_design_summary(build_flow_summary("a")), ask="smart")
    simulation.run_until_stopped(test=lambda: FAILURE)
    assert load_evidence(tmp_path, simulation).criteria == FAILURE.criteria

    simulation.send_reply("fix")
    simulation.run_until_stopped(until=lambda task: task.role == "reviewer")
    assert load_evidence(tmp_path, simulation).status == "PASS"

    simulation.run_until_stopped(verify=lambda: FAILURE)
    assert load_evidence(tmp_path, simulation).criteria == FAILURE.criteria


def test_failure_question_offers_no_fix_without_a_model():
    flow = build_flow_summary("a", derived={"a.yaml": "route"})
    simulation = Simulation(build_design_summary(flow), ask="smart", kind="none", plan_review_rounds=0)
    simulation.run_until_stopped(test=lambda: FAILURE)
    assert [option.id for option in simulation.question.options] == ["manual", "skip", "abort"]
