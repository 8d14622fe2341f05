from types import SimpleNamespace

import pytest

import camel_kit_qwen
from camel_kit_core import hookimpl
from camel_kit_core.models import Call, Schedule
from camel_kit_core.testing import TraitConformance
from tests.support.hosts import HOSTS


class TestBuiltInTraits(TraitConformance):
    @pytest.fixture(autouse=True, params=HOSTS)
    def _set_host(self, request):
        self.host = request.param


def _write_to_source_directory(run):
    (run.tree / "NOTES.md").touch()


@pytest.mark.parametrize(
    ("hook", "implementation", "check", "message"),
    [
        ("dispatch", lambda task: Call("agent", {}), "test_dispatch_handles_every_role", "name the brief"),
        ("schedule", lambda: Schedule(parallel=0), "test_schedule_returns_positive_limits", "at least 1"),
        ("schedule", lambda: Schedule(parallel=1), "test_hooks_ignore_run_of_other_backend", "schedule"),
        (
            "ask",
            lambda question: Call("ask", {"q": question.text}),
            "test_ask_includes_every_option",
            "option-0",
        ),
        ("persist", _write_to_source_directory, "test_persist_does_not_modify_user_files", "outside"),
    ],
)
def test_conformance_suite_fails_for_defective_trait(tmp_path, hook, implementation, check, message):
    registrations = {name: getattr(camel_kit_qwen, name) for name in ("register_hosts", "register_backends")}
    suite = TraitConformance()
    suite.host = "qwen"
    suite.get_plugin = lambda: SimpleNamespace(**registrations, **{hook: hookimpl(implementation)})

    with pytest.raises(AssertionError, match=message):
        getattr(suite, check)(tmp_path)
