import pytest

from tests.benchmarks.agreement import collect_verdicts


@pytest.mark.jvm
@pytest.mark.extended
@pytest.mark.parametrize("version", ["4.22.3", "4.17.0"])
def test_validate_agrees_with_real_camel_on_mutated_routes(version, tmp_path):
    verdicts = list(collect_verdicts(version, tmp_path))
    failing = [verdict for verdict in verdicts if verdict.camel == "fails"]
    assert [(verdict.camel, verdict.errors) for verdict in verdicts if verdict.change.endswith("unchanged")] == [
        ("same", [])
    ] * 3
    assert sum(bool(verdict.errors) for verdict in failing) >= 0.95 * len(failing)
    assert sum(bool(verdict.errors) for verdict in verdicts if verdict.camel == "same") <= 0.03 * len(verdicts)
