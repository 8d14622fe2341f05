import os
import time

import pytest

from camel_kit_core.controller.state import RunState
from camel_kit_core.design_summary import DesignSummary
from camel_kit_core.engine.slots import create_driver_lock
from camel_kit_core.run_queries import get_changed_files, load_run
from camel_kit_core.storage.run_store import RunStore, list_run_ids, open_store
from camel_kit_core.util.files import compute_digest
from camel_kit_jvm import cache
from tests.support import write_files
from tests.support.hosts import invoke_cli, run_git, snapshot_files
from tests.support.second_ship import (
    DESIGN_FILE,
    FIRST_DESIGN,
    ROUTE_FILE,
    SECOND_DESIGN,
    answer_question,
    run_ship,
    start_run,
)


@pytest.fixture
def isolated_cache(tmp_path_factory, monkeypatch):
    """Keep `clean` away from the JVM caches that other tests share."""
    root = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr(cache, "_get_root", lambda: root)


pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("isolated_cache")]


def store_run(project, number, status, **fields):
    store = RunStore(project, f"20270101-000000-{number:06}")
    store.save_state(RunState(store.id, "builtin", "none", "never", updated=number, status=status, **fields))
    return store


def test_abort_removes_the_copies_and_keeps_the_status(tmp_path):
    write_files(tmp_path, {"data/large.bin": "x" * 1000})
    start_run(tmp_path, FIRST_DESIGN)
    store = open_store(tmp_path, None)
    cache_directory = cache.get_project_directory(store.workspace_directory)
    assert len(list(store.directory.rglob("large.bin"))) == 2
    run_ship(tmp_path, "--abort")
    assert (list(store.directory.rglob("large.bin")), cache_directory.exists()) == ([], False)
    assert run_ship(tmp_path, "--status")["run"]["status"] == "ABORTED"
    assert list(get_changed_files(load_run(tmp_path, store.id))) == [ROUTE_FILE]


def test_abort_saves_an_edit_in_the_workspace(tmp_path):
    start_run(tmp_path, FIRST_DESIGN)
    store = open_store(tmp_path, None)
    write_files(store.workspace_directory, {ROUTE_FILE: "# mine\n"})
    assert "Saved your text as" in invoke_cli(tmp_path, "ship", "--abort").stderr
    invoke_cli(tmp_path, "clean")
    assert snapshot_files(tmp_path / ".camel-kit/backups") == {f"{store.id}/{ROUTE_FILE}": b"# mine\n"}


def test_run_end_keeps_the_latest_ended_runs_and_each_unfinished_one(tmp_path):
    statuses = ["FAILED", "PAUSED", "RUNNING", "ABORTED", "ABORTED", "ABORTED"]
    stores = [store_run(tmp_path, number, status) for number, status in enumerate(statuses)]
    write_files(stores[-1].base, {"large.bin": "x"})
    start_run(tmp_path, FIRST_DESIGN, "-p", "runs.keep=2")
    current_id = run_ship(tmp_path, "--abort")["run"]["id"]
    assert set(list_run_ids(tmp_path)) == {*(store.id for store in stores[:3]), stores[-1].id, current_id}
    assert not stores[-1].base.exists()


def test_clean_removes_ended_runs_and_leaves_the_others(tmp_path):
    ended, in_use, damaged = (store_run(tmp_path, number, "ABORTED") for number in range(3))
    write_files(damaged.directory, {"state.json": "{", "state.copy.json": "{"})
    live_id = start_run(tmp_path, FIRST_DESIGN)["run"]["id"]
    before = snapshot_files(RunStore(tmp_path, live_id).directory)
    with create_driver_lock(in_use):
        output = invoke_cli(tmp_path, "clean", "--verbose").stdout
    assert f"Removed run {ended.id}" in output
    assert not ended.directory.exists()
    assert set(list_run_ids(tmp_path)) == {in_use.id, damaged.id, live_id}
    assert snapshot_files(RunStore(tmp_path, live_id).directory) == before


def test_clean_writes_nothing_in_a_project_without_runs(tmp_path):
    result = invoke_cli(tmp_path, "clean")
    assert (result.exit_code, list(tmp_path.iterdir())) == (0, [])


def test_clean_removes_only_stale_caches(tmp_path):
    stale, recent = cache.get_directory("compiled", "stale"), cache.get_directory("compiled", "recent")
    os.utime(stale, (0, time.time() - 2 * cache.STALE_SECONDS))
    assert "Stale cache entries removed: 1." in invoke_cli(tmp_path, "clean").stdout
    assert (stale.exists(), recent.exists()) == (False, True)


def test_clean_removes_the_git_worktree_of_an_ended_run(tmp_path):
    run_git(write_files(tmp_path, {"input.md": FIRST_DESIGN}), "init")
    run_git(tmp_path, "commit", "--allow-empty", "-m", "first")
    run_ship(tmp_path, tmp_path / "input.md", "--backend", "claude-native", "--stop-after", "plan")
    store = open_store(tmp_path, None)
    state = store.load_state()
    state.status = "ABORTED"  # as after a kill between the commit and the removal
    store.save_state(state)
    assert len(run_git(tmp_path, "worktree", "list").splitlines()) == 2
    invoke_cli(tmp_path, "clean")
    assert len(run_git(tmp_path, "worktree", "list").splitlines()) == 1
    assert not (tmp_path / ".camel-kit/ship-state.json").exists()


def test_clean_saves_a_replaced_draft_and_typed_requirements(tmp_path):
    write_files(tmp_path, {DESIGN_FILE: FIRST_DESIGN})
    run_id = start_run(tmp_path, SECOND_DESIGN, "--text", "Keep the order.")["run"]["id"]
    answer_question(tmp_path, "approve")
    write_files(tmp_path, {DESIGN_FILE: SECOND_DESIGN + "\nMore.\n"})
    run_ship(tmp_path, "--abort")
    invoke_cli(tmp_path, "clean")
    expected = {DESIGN_FILE: FIRST_DESIGN.encode(), "requirements.md": b"Keep the order."}
    assert snapshot_files(tmp_path / ".camel-kit/backups" / run_id) == expected


def test_clean_saves_what_a_run_without_confirmations_deleted(tmp_path):
    summary = DesignSummary("design", "shop", {})
    store_run(
        tmp_path, 1, "COMPLETED", design_summary=summary, release_digests={"Generated.java": compute_digest("old")}
    )
    release_digests = {
        "MyOwnTest.java": "",
        "Generated.java": compute_digest("new"),
        "pom.xml": compute_digest("mine\nadded\n"),
    }
    store = store_run(tmp_path, 2, "COMPLETED", design_summary=summary, release_digests=release_digests)
    write_files(store.base, {"MyOwnTest.java": "mine", "Generated.java": "old", "pom.xml": "mine\n"})
    write_files(tmp_path, {"Generated.java": "new", "pom.xml": "mine\nadded\n"})
    assert "Saved your text as" in invoke_cli(tmp_path, "clean").stdout
    assert snapshot_files(tmp_path / ".camel-kit/backups") == {f"{store.id}/MyOwnTest.java": b"mine"}
