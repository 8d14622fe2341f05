import pytest

from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.storage.run_store import RunStore
from tests.support.randomized_simulation import RandomizedSimulation


@pytest.mark.parametrize("seed", range(8))
def test_load_state_returns_the_saved_state(tmp_path, seed):
    run = RandomizedSimulation(seed)
    for _ in range(60):
        if not run.state.has_ended:
            run.run_step()
            RunStore(tmp_path, "run").save_state(run.state)
            assert RunStore(tmp_path, "run").load_state() == run.state


def test_load_state_refuses_an_edited_state(tmp_path):
    store = RunStore(tmp_path, "run")
    store.save_state(RandomizedSimulation(0).state)
    for path in store.directory.glob("state*.json"):
        path.write_text(path.read_text().replace("RUNNING", "COMPLETED"))
    with pytest.raises(Refusal, match=ErrorCode.HANDOFF_READ_FAILED):
        store.load_state()
