"""The tests of what the controller and `init` require of every trait."""

import json
from itertools import product
from typing import get_args
lazy from pathlib import Path

from camel_kit_core import hookspecs
from camel_kit_core.bootstrap import create_plugin_manager, load_installed_plugins
from camel_kit_core.context import Context
from camel_kit_core.installer.models import Asset, InitRequest
from camel_kit_core.installer.parts import SKILLS
from camel_kit_core.installer.planner import get_available_hosts, plan_changes
from camel_kit_core.installer.writer import apply_changes
from camel_kit_core.models import STAGES, Backend, Call, ReadyTask, Run, Schedule, Status
from camel_kit_core.plugin_manager import PluginManager
from camel_kit_core.settings import Settings
from camel_kit_core.testing.samples import STAGE_BY_ROLE, sample_question, sample_run, sample_task

MAX_SKILL_CHARACTERS = 3000


class TraitConformance:
    """Subclass it under a name that pytest collects, and set `host`. It starts no host and no model."""

    host: str

    def get_plugin(self) -> object:
        """Return the installed plugin that registers `host`. Override it to test a module that is not installed."""
        for name, plugin in load_installed_plugins().get_plugins().items():
            if self.host in _list_host_names(name, plugin):
                return plugin
        raise AssertionError(f"no installed plugin registers the host {self.host}")

    def test_register_backends_includes_host(self) -> None:
        assert self._list_backends(), f"register a backend whose host is {self.host}"
        for backend in self._list_backends():
            assert backend.kind != "headless" or backend.program, f"{backend.name} must name its program"

    def test_init_writes_every_skill(self, tmp_path: Path) -> None:
        paths = " ".join(asset.path for asset in self._list_assets(tmp_path))
        missing = [name for name in SKILLS if name not in paths]
        assert not missing, f"no file for {missing}"

    def test_ship_skill_is_short_and_names_backend(self, tmp_path: Path) -> None:
        skills = [asset for asset in self._list_assets(tmp_path) if "camel-kit ship ARGS --backend" in asset.content]
        assert skills, "no file holds the shared Ship skill"
        for skill in skills:
            assert len(skill.content) < MAX_SKILL_CHARACTERS, f"{skill.path} has {len(skill.content)} characters"
            is_backend_named = (f"ARGS --backend {backend.name} " in skill.content for backend in self._list_backends())
            assert any(is_backend_named), f"{skill.path} names no backend of {self.host}"

    def test_init_is_idempotent(self, tmp_path: Path) -> None:
        context = self._create_context(tmp_path)
        apply_changes(tmp_path, plan_changes(context, [self.host]))
        changed = [change.path for change in plan_changes(context, [self.host]) if change.action != "none"]
        assert not changed, f"a second init changes {changed}"

    def test_dispatch_handles_every_role(self, tmp_path: Path) -> None:
        for backend, role in product(self._list_backends(), STAGE_BY_ROLE):
            run = sample_run(tmp_path, backend.name)
            task = sample_task(run, role)
            dispatched = self._create_plugin_manager().call_first(hookspecs.dispatch, run=run, task=task)
            if backend.kind == "native":
                assert _escape_json(str(task.brief)) in _serialize_call(dispatched), (
                    f"the call for a {role} must name the brief"
                )
            else:
                assert callable(dispatched), f"{backend.name} must give a function for a {role}"

    def test_schedule_returns_positive_limits(self, tmp_path: Path) -> None:
        for run, count in product(self._create_runs(tmp_path), (0, 1, 20)):
            ready = [ReadyTask("execute", "implementer", f"flow-{number}") for number in range(count)]
            schedule = self._create_plugin_manager().call_first(hookspecs.schedule, run=run, ready=ready) or Schedule()
            assert schedule.parallel is None or schedule.parallel > 0, "`parallel` must be at least 1"
            assert schedule.timeout is None or schedule.timeout > 0, "`timeout` must leave some time"

    def test_ask_includes_every_option(self, tmp_path: Path) -> None:
        for run, question in product(self._create_runs(tmp_path), map(sample_question, range(7))):
            for call in self._create_plugin_manager().call_all(hookspecs.ask, run=run, question=question):
                expected_texts = (question.text, *(option.id for option in question.options))
                missing = [text for text in expected_texts if text not in _serialize_call(call)]
                assert not missing, f"the question call leaves out {missing}"

    def test_persist_does_not_modify_user_files(self, tmp_path: Path) -> None:
        for backend, status, stage in product(self._list_backends(), get_args(Status), STAGES):
            run = sample_run(tmp_path, backend.name, status=status, stage=stage)
            for call in self._create_plugin_manager().call_all(hookspecs.persist, run=run):
                assert backend.kind == "native", f"{backend.name} has no parent agent to make a call"
                _serialize_call(call)
        assert [path.name for path in tmp_path.iterdir()] == [".camel-kit"], "persist wrote outside .camel-kit/"

    def test_isolation_close_removes_workspace(self, tmp_path: Path) -> None:
        for run in self._create_runs(tmp_path):
            if isolation := self._create_plugin_manager().call_first(hookspecs.isolate, run=run):
                isolation.open(run.candidate)
                (run.candidate / "pom.xml").touch()
                isolation.close(run.candidate)
                assert not run.candidate.exists(), "`close` must remove the candidate"

    def test_hooks_ignore_run_of_other_backend(self, tmp_path: Path) -> None:
        plugins, run = self._create_plugin_manager(), sample_run(tmp_path, "someone-else")
        task, before = sample_task(run), set(tmp_path.rglob("*"))
        results = {
            "dispatch": plugins.call_first(hookspecs.dispatch, run=run, task=task),
            "schedule": plugins.call_first(
                hookspecs.schedule, run=run, ready=[ReadyTask(task.stage, task.role, task.flow)]
            ),
            "ask": plugins.call_all(hookspecs.ask, run=run, question=sample_question(2)),
            "persist": plugins.call_all(hookspecs.persist, run=run) or set(tmp_path.rglob("*")) - before,
            "isolate": plugins.call_first(hookspecs.isolate, run=run),
        }
        active_hooks = [hook for hook, result in results.items() if result]
        assert not active_hooks, f"{active_hooks} must do nothing for another backend's run"

    def _create_plugin_manager(self) -> PluginManager:
        plugins = create_plugin_manager([(self.host, self.get_plugin)])
        assert not plugins.load_errors, plugins.load_errors
        return plugins

    def _create_context(self, project: Path) -> Context:
        return Context(project, Settings(), self._create_plugin_manager())

    def _list_backends(self) -> list[Backend]:
        return [
            backend
            for backend in self._create_plugin_manager().collect_items(hookspecs.register_backends)
            if backend.host == self.host
        ]

    def _create_runs(self, project: Path) -> list[Run]:
        return [sample_run(project, backend.name) for backend in self._list_backends()]

    def _list_assets(self, project: Path) -> list[Asset]:
        context = self._create_context(project)
        parts = get_available_hosts(context)[self.host].assets(InitRequest(context, (self.host,)))
        return [part for part in parts if isinstance(part, Asset)]


def _list_host_names(name: str, plugin: object) -> list[str]:
    """Return the names of the hosts that `plugin`, whose entry point is `name`, registers."""
    if "register_hosts" not in load_installed_plugins().list_implemented_hooks(plugin):
        return []
    plugins = create_plugin_manager([(name, lambda: plugin)])
    return [host.name for host in plugins.collect_items(hookspecs.register_hosts)]


def _serialize_call(call: object) -> str:
    """Assert that `call` is a valid `Call`, and return its arguments as JSON, as in the handoff."""
    assert isinstance(call, Call), f"expected a Call, not {call!r}"
    assert call.tool, "a Call must name its tool"
    return json.dumps(dict(call.arguments))


def _escape_json(text: str) -> str:
    return json.dumps(text)[1:-1]
