"""Camel Main, the default runtime."""

from camel_kit_core import hookimpl
lazy from camel_kit_project.runtime import Runtime
lazy from camel_kit_runtimes.main.runtime import CamelMainRuntime


@hookimpl
def register_runtimes() -> list[Runtime]:
    return [CamelMainRuntime()]
