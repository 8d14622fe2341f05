"""The core's hook implementations. This module is registered like any other plugin."""

lazy from collections.abc import Iterable

from camel_kit_core import hookimpl
lazy from camel_kit_core.core_settings import CORE_SETTINGS
lazy from camel_kit_core.models import Backend, Run
lazy from camel_kit_core.protocol.ship_state import write_ship_state
lazy from camel_kit_core.settings import Setting


@hookimpl
def register_backends() -> Iterable[Backend]:
    return [Backend("builtin", "none")]


@hookimpl
def register_settings() -> Iterable[Setting[object]]:
    return CORE_SETTINGS


@hookimpl
def persist(run: Run) -> None:
    write_ship_state(run)
