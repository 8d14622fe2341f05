"""Selects the catalog facts and the advice for a flow's brief from its design section and its findings' rules."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple
lazy from collections.abc import Set as AbstractSet


class BriefTopics(NamedTuple):
    names: list[str]  # EIPs, languages and data formats
    schemes: list[str]  # components that the design's URIs do not name
    advice: list[str]


def select_topics(text: str, release: tuple[int, ...], rule_ids: AbstractSet[str] = frozenset()) -> BriefTopics:
    """Return the topics that match `text` or one of `rule_ids`.

    One with `before` applies only to an earlier Camel `release`.
    """
    applicable = (topic for topic in _load_topics() if "before" not in topic or release < tuple(topic["before"]))
    matching = [
        topic for topic in applicable if not rule_ids.isdisjoint(topic.get("rules", ())) or _matches_text(topic, text)
    ]
    return BriefTopics(
        *([*dict.fromkeys(item for topic in matching for item in topic.get(key, ()))] for key in BriefTopics._fields)
    )


def _matches_text(topic: dict[str, Any], text: str) -> bool:
    flags = re.IGNORECASE | re.MULTILINE
    is_excluded = "unless" in topic and re.search(topic["unless"], text, flags)
    return not is_excluded and re.search(topic["when"], text, flags) is not None


@cache
def _load_topics() -> list[dict[str, Any]]:
    topics: list[dict[str, Any]] = tomllib.loads((files(__package__) / "topics.toml").read_text("utf-8"))["topic"]
    return topics
