"""The `onWhen` predicate that keeps a catch-all `onException` from taking the exceptions of other handlers.

Camel selects the handler with the smallest inheritance distance to any exception in the cause chain. Without the
predicate, `Exception` at distance 1 from a root cause wins over `DataAccessException` at distance 3 from its wrapper.
"""

import re
lazy from collections.abc import Iterable

CATCH_ALL_CLASSES = frozenset({"java.lang.Exception", "java.lang.Throwable"})

# `Exchange.getException(Class)` returns the first instance of the class in the cause chain, or null.
_EXCLUSION = re.compile(r"\$\{exchange\.getException\('([\w.$]+)'\)\} == null")


def build_exclusion_predicate(class_names: Iterable[str]) -> str:
    """Return a Simple predicate that is true if the cause chain has no instance of any of `class_names`."""
    return " && ".join(f"${{exchange.getException('{name}')}} == null" for name in class_names)


def parse_excluded_classes(predicate: str) -> list[str]:
    """Return the class names from which `build_exclusion_predicate` built `predicate`, or [] for other text."""
    class_names = _EXCLUSION.findall(predicate)
    return class_names if build_exclusion_predicate(class_names) == " ".join(predicate.split()) else []
