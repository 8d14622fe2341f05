"""The selection of the backend that executes a run's tasks."""

import shutil

from camel_kit_core import hookspecs
from camel_kit_core.core_settings import AGENT_BACKEND, HOSTS
from camel_kit_core.errors import ErrorCode, Refusal
lazy from camel_kit_core.context import Context
lazy from camel_kit_core.controller.state import RunState
lazy from camel_kit_core.models import Backend


def select_backend(context: Context, name: str | None) -> Backend:
    """Return the backend `name`. With None, return the first host's headless backend if installed, else `builtin`."""
    backends: dict[str, Backend] = {
        backend.name: backend for backend in context.plugins.collect_items(hookspecs.register_backends)
    }
    if name is None:
        first_host = backends.get(next(iter(context.settings[HOSTS]), ""))
        is_usable = first_host and first_host.kind == "headless" and shutil.which(first_host.program)
        return first_host if first_host and is_usable else backends["builtin"]
    if name.lower() not in backends:
        raise Refusal(ErrorCode.INVALID_INPUT, f"there is no backend {name}; use one of: {', '.join(sorted(backends))}")
    return backends[name.lower()]


def validate_role_backends(context: Context, state: RunState) -> None:
    """Raise `Refusal` if `state` is a headless run that assigns a role to a backend that is not headless."""
    if state.backend_kind != "headless":
        return
    for role, name in state.settings.get_family(AGENT_BACKEND).items():
        if name and (backend := select_backend(context, name)) and (backend.kind != "headless" or backend.name != name):
            raise Refusal(
                ErrorCode.INVALID_INPUT,
                f"{AGENT_BACKEND.get_member(role).key} must name a headless backend, not {name}",
            )
