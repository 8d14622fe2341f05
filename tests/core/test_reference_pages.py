"""The generated pages docs/hooks.md and docs/api.md."""

from camel_kit_core import api
from tests.support import api_reference, hook_reference


def test_hook_reference_is_up_to_date():
    page = hook_reference.PAGE.read_text(encoding="utf-8")
    assert page == hook_reference.render_hook_reference(), "run `python -m tests.support.hook_reference`"


def test_hook_reference_includes_hooks_of_plugins():
    assert "### `register_runtimes`" in hook_reference.render_hook_reference()


def test_api_reference_is_up_to_date():
    page = api_reference.PAGE.read_text(encoding="utf-8")
    assert page == api_reference.render_api_reference(), "run `python -m tests.support.api_reference`"


def test_api_exports_exactly_what_it_imports():
    imported = {name: getattr(api, name) for name in dir(api) if not name.startswith("_")}  # resolves each lazy import
    assert sorted(imported) == sorted(api.__all__)
