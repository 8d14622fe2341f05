"""Compiles a design's examples into Citrus tests, supplies the Java harness that runs them, and reads its results."""

from camel_kit_core import hookimpl
lazy from camel_kit_citrus import hookspecs


@hookimpl
def register_hookspecs() -> object:
    return hookspecs
