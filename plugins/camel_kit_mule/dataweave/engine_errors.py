"""The failure of the engine, as opposed to a failure that the script also has in Mule."""


class EngineError(Exception):
    """The result in Mule is unknown: the engine lacks a feature, denied an access, or reached a limit."""
