"""Registers plugins and calls their hooks through pluggy. A broken plugin is reported and disabled."""

import sys
from collections.abc import Iterator
from typing import Any
lazy from collections.abc import Callable, Iterable, Mapping, Sequence
lazy from traceback import walk_tb

import pluggy

ENTRY_POINT_GROUP = "camel_kit"

type PluginLoader = tuple[str, Callable[[], object]]
type HookErrorHandler = Callable[[str, Exception], None]


class PluginManager:
    """The registered plugins.

    A hook is identified by its specification, so a type checker verifies the arguments and the result, as in
    `plugins.call_first(hookspecs.isolate, run=run)`. `load_errors` has the cause for each disabled plugin, by name.
    """

    def __init__(self, core_hookspecs: object, loaders: Iterable[PluginLoader]) -> None:
        """Declare the hooks of the module `core_hookspecs`, and register the plugin of each of `loaders`, in order."""
        self._manager = pluggy.PluginManager(ENTRY_POINT_GROUP)
        self._manager.add_hookspecs(core_hookspecs)  # type: ignore[arg-type]
        self.load_errors: dict[str, str] = {}
        for name, load in loaders:
            self.register_plugin(name, load)
        for module in self._execute_hook("register_hookspecs", {}, self._disable_plugin):
            self._add_hookspecs(module)
        self._disable_plugins_with_unknown_hooks()

    def register_plugin(self, name: str, load: Callable[[], object]) -> None:
        """Register the plugin that `load` returns under `name`, or report why it is broken."""
        if self._manager.has_plugin(name):
            self._disable_plugin(f"{name} (second of that name)", "another plugin has this name")
            return
        try:
            self._manager.register(load(), name)
        except (Exception, SystemExit) as error:
            self._disable_plugin(name, error)

    def get_plugins(self) -> dict[str, object]:
        """Return the enabled plugins by name, in the order of registration."""
        return dict(self._manager.list_name_plugin())

    def list_implemented_hooks(self, plugin: object) -> list[str]:
        """Return the sorted names of the hooks that `plugin` implements."""
        return sorted(caller.name for caller in self._manager.get_hookcallers(plugin) or ())

    def call_first[**P, R](self, hook: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Call the `firstresult` hook `hook`, and return the first result that is not None.

        The plugin that was registered last is called first.
        """
        name, arguments = self._bind_arguments(hook, args, kwargs)
        result: R = getattr(self._manager.hook, name)(**arguments)
        return result

    def call_all[**P, R](self, hook: Callable[P, R | None], /, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        """Call every implementation of `hook`, and return the results that are not None, in call order.

        A plugin that fails in a `register_` hook without parameters is disabled. Any other exception propagates.
        """
        name, arguments = self._bind_arguments(hook, args, kwargs)
        is_registration = name.startswith("register_") and not arguments
        return self._execute_hook(name, arguments, self._disable_plugin if is_registration else None)

    def call_all_isolated[**P, R](
        self, on_error: HookErrorHandler, hook: Callable[P, R | None], /, *args: P.args, **kwargs: P.kwargs
    ) -> list[R]:
        """Like `call_all`, but pass a plugin's name and its exception to `on_error`, and call the other plugins."""
        return self._execute_hook(*self._bind_arguments(hook, args, kwargs), on_error)

    def collect_items[**P, T](
        self, hook: Callable[P, Iterable[T] | None], /, *args: P.args, **kwargs: P.kwargs
    ) -> list[T]:
        """Like `call_all`, for a `hook` that returns iterables: return their items in one list."""
        return [item for items in self.call_all(hook, *args, **kwargs) for item in items]

    def _bind_arguments(
        self, hook: Callable[..., object], args: Sequence[object], kwargs: Mapping[str, object]
    ) -> tuple[str, dict[str, object]]:
        """Return the name of `hook`, and `args` and `kwargs` by parameter name, which is how pluggy passes them."""
        return hook.__name__, {**dict(zip(hook.__code__.co_varnames, args, strict=False)), **kwargs}

    def _execute_hook(self, name: str, arguments: Mapping[str, object], on_error: HookErrorHandler | None) -> list[Any]:
        """Have pluggy call every implementation of the hook `name`. With `on_error`, no exception propagates."""
        registered: list[pluggy.HookImpl] = getattr(self._manager.hook, name).get_hookimpls()
        wrappers = [hookimpl for hookimpl in registered if hookimpl.wrapper or hookimpl.hookwrapper]
        # pluggy calls its list from the end. Plugins of equal priority are called in the order of registration.
        implementations = sorted(
            (hookimpl for hookimpl in reversed(registered) if hookimpl not in wrappers),
            key=lambda hookimpl: 0 if hookimpl.trylast else 2 if hookimpl.tryfirst else 1,
        )
        if on_error:
            implementations = [_catch_errors(hookimpl, on_error) for hookimpl in implementations]
        while True:
            try:
                # A HookCaller has no public method that takes the list of implementations.
                results: Any = self._manager._hookexec(name, [*implementations, *wrappers], arguments, False)
                return list(results)
            except Exception as error:
                if not on_error or not wrappers:
                    raise
                wrapper = _find_failed_wrapper(wrappers, error)
                wrappers.remove(wrapper)
                on_error(wrapper.plugin_name, error)

    def _add_hookspecs(self, module: Any) -> None:
        """Declare the hooks of `module`, and disable each plugin whose implementation does not match one."""
        try:
            self._manager.add_hookspecs(module)
        except pluggy.PluginValidationError as error:
            self._disable_plugin(self._manager.get_name(error.plugin) or "", error)
            self._add_hookspecs(module)

    def _disable_plugins_with_unknown_hooks(self) -> None:
        try:
            self._manager.check_pending()
        except pluggy.PluginValidationError as error:
            self._disable_plugin(self._manager.get_name(error.plugin) or "", error)
            self._disable_plugins_with_unknown_hooks()

    def _disable_plugin(self, name: str, cause: BaseException | str) -> None:
        """Unregister the plugin `name`, record `cause` in `load_errors`, and print a warning."""
        self.load_errors[name] = " ".join(str(cause).split()) or type(cause).__name__
        if self._manager.has_plugin(name):
            self._manager.unregister(name=name)
        sys.stderr.write(f"warning: plugin {name} is broken and was left out: {self.load_errors[name]}\n")


def _catch_errors(hookimpl: pluggy.HookImpl, on_error: HookErrorHandler) -> pluggy.HookImpl:
    """Return a copy of `hookimpl` that passes an exception to `on_error` and then returns None."""

    def call_implementation(*args: object, **kwargs: object) -> object:
        try:
            result = hookimpl.function(*args, **kwargs)
            return list(result) if isinstance(result, Iterator) else result  # a generator fails only when it is read
        except Exception as error:
            on_error(hookimpl.plugin_name, error)
            return None

    guarded = pluggy.HookImpl(hookimpl.plugin, hookimpl.plugin_name, hookimpl.function, hookimpl.opts)
    guarded.function = call_implementation  # type: ignore[misc]
    return guarded


def _find_failed_wrapper(wrappers: Sequence[pluggy.HookImpl], error: Exception) -> pluggy.HookImpl:
    """Return the one of `wrappers` in which `error` was raised, or the innermost if the traceback has none."""
    wrappers_by_code = {wrapper.function.__code__: wrapper for wrapper in reversed(wrappers)}
    frames = reversed([frame for frame, _ in walk_tb(error.__traceback__)])
    return next((wrappers_by_code[frame.f_code] for frame in frames if frame.f_code in wrappers_by_code), wrappers[0])
