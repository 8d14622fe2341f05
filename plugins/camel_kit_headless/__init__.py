"""Shared code of the headless backends. A trait describes its host as a `programs.Program`, which is run here."""

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import Setting
lazy from camel_kit_headless.settings import BACKOFF, RETRIES


@hookimpl
def register_settings() -> list[Setting[object]]:
    return [RETRIES, BACKOFF]
