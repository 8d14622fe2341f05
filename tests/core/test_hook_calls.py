"""The order of hook implementations, wrappers, and the isolation of a plugin that fails."""

from types import SimpleNamespace

import pytest

from camel_kit_core import hookimpl, hookspecs
from camel_kit_core.api import create_plugin_manager


def create_manager(hook, **implementations):
    """Return a manager with one plugin for each of `implementations` of `hook`, registered in that order."""
    plugins = {name: SimpleNamespace(**{hook.__name__: function}) for name, function in implementations.items()}
    return create_plugin_manager((name, lambda plugin=plugin: plugin) for name, plugin in plugins.items())


def make_implementation(result, calls=None, **options):
    def return_result():
        if calls is not None:
            calls.append(result)
        return result

    return hookimpl(return_result, **options)


def make_failing_implementation():
    return hookimpl(lambda: 1 / 0)


def test_call_all_uses_registration_order_within_each_priority():
    calls = []
    options = {"a": {"trylast": True}, "b": {}, "c": {}, "d": {"tryfirst": True}, "e": {}}
    implementations = {name: make_implementation(name, calls, **options[name]) for name in options}
    manager = create_manager(hookspecs.deliver, silent=make_implementation(None), **implementations)

    assert manager.call_all(hookspecs.deliver, run=None) == calls == ["d", "b", "c", "e", "a"]


@pytest.mark.parametrize(
    ("first_options", "last_options", "expected"),
    [({}, {}, "last"), ({"tryfirst": True}, {}, "first"), ({}, {"trylast": True}, "first")],
)
def test_call_first_prefers_last_registered_plugin_of_equal_priority(first_options, last_options, expected):
    first, last = make_implementation("first", **first_options), make_implementation("last", **last_options)
    manager = create_manager(hookspecs.isolate, first=first, last=last)

    assert manager.call_first(hookspecs.isolate, run=None) == expected


def test_call_all_runs_wrapper_around_implementations():
    calls = []

    @hookimpl(wrapper=True)
    def add_line(run):
        calls.append(f"before {run}")
        return [*(yield), "added"]

    manager = create_manager(
        hookspecs.deliver, a=make_implementation("a", calls), wrapper=add_line, b=make_implementation("b", calls)
    )

    assert manager.call_all(hookspecs.deliver, "run-1") == ["a", "b", "added"]
    assert calls == ["before run-1", "a", "b"]


def test_call_all_propagates_exception_unless_wrapper_handles_it():
    @hookimpl(wrapper=True)
    def handle_error():
        try:
            return (yield)
        except ZeroDivisionError:
            return ["handled"]

    with pytest.raises(ZeroDivisionError):
        create_manager(hookspecs.deliver, failing=make_failing_implementation()).call_all(hookspecs.deliver, run=None)
    manager = create_manager(hookspecs.deliver, failing=make_failing_implementation(), wrapper=handle_error)
    assert manager.call_all(hookspecs.deliver, run=None) == ["handled"]


def test_call_all_isolated_reports_failure_and_calls_other_plugins():
    failures = []
    manager = create_manager(hookspecs.persist, failing=make_failing_implementation(), other=make_implementation("a"))

    results = manager.call_all_isolated(lambda name, _: failures.append(name), hookspecs.persist, run=None)

    assert (results, failures, manager.load_errors) == (["a"], ["failing"], {})


def fail_after_yield():
    yield
    raise OSError("broken")


def fail_before_yield():
    raise OSError("broken")
    yield


@pytest.mark.parametrize(
    ("function", "is_wrapper"), [(fail_after_yield, True), (fail_before_yield, True), (fail_after_yield, False)]
)
def test_collect_items_disables_only_plugin_that_fails_to_register(function, is_wrapper, capsys):
    def make_wrapper(item):
        def add_item():
            return [*(yield), [item]]

        return hookimpl(add_item, wrapper=True)

    manager = create_manager(
        hookspecs.register_hosts,
        inner=make_wrapper("inner"),
        failing=hookimpl(function, wrapper=is_wrapper),
        outer=make_wrapper("outer"),
        plain=make_implementation(["plain"]),
    )

    assert manager.collect_items(hookspecs.register_hosts) == ["plain", "inner", "outer"]
    assert manager.load_errors == {"failing": "broken"}
    assert "plugin failing is broken" in capsys.readouterr().err
