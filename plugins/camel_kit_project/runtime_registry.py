"""Looks up the runtimes that plugins register."""

from camel_kit_core.api import ErrorCode, Refusal
from camel_kit_project.hookspecs import register_runtimes
lazy from camel_kit_core.api import Context
lazy from camel_kit_project.runtime import Runtime


def get_runtime(name: str, context: Context) -> Runtime:
    """Return the runtime `name` from the plugins of `context`. Refuse if none registers it."""
    runtimes = {runtime.name: runtime for runtime in context.plugins.collect_items(register_runtimes)}
    if name not in runtimes:
        cause = f"no plugin adds the runtime {name}; there are: {', '.join(runtimes)}"
        raise Refusal(ErrorCode.MISSING_PREREQUISITE, cause)
    return runtimes[name]
