"""A plugin that appends the attribute names of the objects that it receives to the file in `ATTRIBUTES_FILE`."""

import json
import os
from importlib.metadata import entry_points
from inspect import isgeneratorfunction
from pathlib import Path

from camel_kit_checks.problems import Rule
from camel_kit_core import hookimpl


def record_attributes(**objects):
    with Path(os.environ["ATTRIBUTES_FILE"]).open("a", encoding="utf-8") as stream:
        stream.write(json.dumps({name: dir(value) for name, value in objects.items()}) + "\n")


def find_builtin_implementations(hook_name):
    plugins = (entry_point.load() for entry_point in entry_points(group="camel_kit") if entry_point.module != __name__)
    return [getattr(plugin, hook_name) for plugin in plugins if hasattr(plugin, hook_name)]


def record_route_file(usage, project):
    record_attributes(usage=usage, project=project, endpoint=usage.endpoints[0], route=usage.routes[0])
    record_attributes(expression=usage.expressions[0], element=usage.elements[0])
    return []


def record_outline(outlines, project):
    record_attributes(outline=outlines[0])
    return []


class RecordingRuntime:
    def __init__(self, runtime):
        self.runtime = runtime

    def __getattr__(self, name):
        return getattr(self.runtime, name)

    def pom(self, needs):
        record_attributes(runtime=self.runtime, needs=needs)
        return self.runtime.pom(needs)


@hookimpl
def register_rules():
    return [Rule("record-attributes", "error", "Records attributes.", record_route_file, record_outline)]


@hookimpl
def register_runtimes():
    implementations = find_builtin_implementations("register_runtimes")
    return [RecordingRuntime(runtime) for register in implementations for runtime in register()]


@hookimpl
def register_workshop(context):
    (register,) = (item for item in find_builtin_implementations("register_workshop") if not isgeneratorfunction(item))
    record_attributes(workshop=register(context))
