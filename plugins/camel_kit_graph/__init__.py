"""A project's routes, endpoints, beans and properties as a graph: `camel-kit graph`."""

from camel_kit_core import hookimpl
lazy from camel_kit_core.api import Command


@hookimpl
def register_commands() -> list[Command]:
    return [Command("graph", "Show how a project's routes connect, with no JVM.", "camel_kit_graph.command:graph")]
