"""The core of Camel-Kit: the pipeline and the plugin contract. Hosts, Camel and GitHub are supported by plugins."""

import pluggy

hookimpl = pluggy.HookimplMarker("camel_kit")
hookspec = pluggy.HookspecMarker("camel_kit")

__all__ = ["hookimpl", "hookspec"]
