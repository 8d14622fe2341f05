"""The structure of a flow's `steps`."""

lazy from collections.abc import Iterator

# With these a design's own steps handle a failure, in place of `onError`.
CATCHING_STEPS = frozenset({"doTry", "circuitBreaker", "onException"})


def iterate_keys(value: object) -> Iterator[str]:
    """Yield every mapping key in `value`, at any depth."""
    if isinstance(value, dict):
        yield from value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
        yield from iterate_keys(child)
