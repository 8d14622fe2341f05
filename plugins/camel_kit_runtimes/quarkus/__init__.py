"""Camel on Quarkus."""

from camel_kit_core import hookimpl
lazy from camel_kit_project.runtime import Runtime
lazy from camel_kit_runtimes.quarkus.runtime import QuarkusRuntime


@hookimpl
def register_runtimes() -> list[Runtime]:
    return [QuarkusRuntime()]
