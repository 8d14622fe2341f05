"""Camel on Spring Boot."""

from camel_kit_core import hookimpl
lazy from camel_kit_project.runtime import Runtime
lazy from camel_kit_runtimes.spring_boot.runtime import SpringBootRuntime


@hookimpl
def register_runtimes() -> list[Runtime]:
    return [SpringBootRuntime()]
