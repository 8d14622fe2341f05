from camel_kit_core.api import ScenarioResult
from camel_kit_stages.scenario_table import build_scenario_table


def create_result(flow, kind, sink="", status="PASS", **fields):
    return ScenarioResult(f"{flow}/{kind}:{sink}", flow, kind, sink, status, **fields)


def test_table_sums_the_sinks_of_one_kind_and_shows_the_worst_verdict():
    table = build_scenario_table(
        [
            create_result("a", "kill", "x", delivered=2, duplicated=1),
            create_result("a", "kill", "y", "FAIL", reason="1 was lost", delivered=1, lost=1),
            create_result("a", "poison", delivered=1, dead_lettered=1),
            create_result("b", "kill", "x", "SKIPPED", reason="skipped by the user"),
        ]
    )
    assert table.kinds == ["kill", "poison"]
    assert table.cells_by_flow == {"a": ["FAIL 3/1/0/1", "1/0/1/0"], "b": ["SKIPPED", "-"]}
    assert table.notes == ["FAIL a/kill:y: 1 was lost", "SKIPPED b/kill:x: skipped by the user"]


def test_table_has_one_note_for_a_reason_that_100_flows_share():
    table = build_scenario_table([create_result(f"f{index}", "poison", reason="it blocks") for index in range(100)])
    assert len(table.cells_by_flow) == 100
    assert table.notes == ["PASS f0/poison:, f1/poison:, f2/poison: and 97 more: it blocks"]
