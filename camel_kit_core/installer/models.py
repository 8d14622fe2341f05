"""The types that plugins return to `init` and `doctor`. Paths are relative to the project, with forward slashes."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from attrs import frozen

from camel_kit_core.context import Context


@frozen
class Asset:
    """A whole file that `init` writes and keeps up to date."""

    path: str
    content: str


@frozen
class Entry:
    """A value under the keys `at` in a JSON, JSONC, TOML or YAML file that is the user's."""

    path: str
    at: tuple[str, ...]
    value: Any
    optional: bool = False  # skip it, instead of failing, if the user has a non-mapping at a parent key of `at`


@frozen
class Item:
    """One member of the list under the keys `at` in a file that is the user's. In any other text file, one line."""

    path: str
    at: tuple[str, ...]
    value: Any
    key: str = ""  # for a mapping, the key whose value identifies it among the members
    replaces: Any = None  # a member that an earlier version wrote, whose position this one takes


Part = Asset | Entry | Item


@frozen
class InitRequest:
    """One call of `init`. `ci` is the name of the CI service, or ""."""

    context: Context
    hosts: tuple[str, ...]  # all hosts of the project, including those of earlier calls
    ci: str = ""


@frozen
class Host:
    """An agent host for `init --ai`. `assets` returns its files. `trust_step` tells the user how to approve them."""

    name: str
    title: str
    invocation: str  # what the user types to ship
    assets: Callable[[InitRequest], Iterable[Part]]
    trust_step: str = ""


@frozen
class Diagnosis:
    """One line of `doctor`'s output."""

    subject: str
    status: Literal["ok", "warning", "error"]
    detail: str
