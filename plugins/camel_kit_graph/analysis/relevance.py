"""Ranking the routes of a project by how much a request in plain text concerns them."""

import math
import re
from collections import Counter
lazy from collections.abc import Iterator

from camel_kit_graph.reading.endpoints import split_query
lazy from camel_kit_graph.model import GraphRoute

_NAME_WEIGHT = 60.0  # of a route's own name, in a request that quotes it
_IDENTIFIER_WEIGHT = 30.0  # of a file, an endpoint, a bean or a property; the routes that have it share this
_ENDPOINT_WORD_WEIGHT = 0.5  # a word in the route's name, description or file has 1
_MIN_SCORE_RATIO = 0.4  # of the best score
_MAX_NEIGHBOR_COUNT = 4  # the senders of a channel that has more are not of interest just for that
_STOP_WORDS = frozenset(
    {"the", "and", "for", "from", "that", "this", "with", "each", "when", "then", "also", "route", "direct", "seda"}
    | {"camel", "log", "not", "all", "are", "its", "into", "must", "should", "http", "message", "com", "org"}
)


def score_routes(routes: list[GraphRoute], request: str) -> dict[GraphRoute, float]:
    """Score each of `routes` by the identifiers and the rare words that it shares with `request`."""
    request_words, request_tokens = _list_words(request), _list_tokens(request)
    words = {route: _weigh_words(route, request_words) for route in routes}
    identifiers = {route: set(_iter_identifiers(route)) & request_tokens for route in routes}
    word_counts = Counter(word for route in routes for word in words[route])
    identifier_counts = Counter(identifier for route in routes for identifier in identifiers[route])
    return {
        route: _NAME_WEIGHT * bool({route.name, route.declared_id} & request_tokens)
        + sum(
            _IDENTIFIER_WEIGHT / math.sqrt(identifier_counts[identifier]) for identifier in sorted(identifiers[route])
        )
        + sum(weight * math.log(1 + len(routes) / word_counts[word]) for word, weight in sorted(words[route].items()))
        for route in routes
    }


def select_relevant_routes(scores: dict[GraphRoute, float]) -> list[GraphRoute]:
    """Return the routes with the best `scores`, best first, followed by the routes that are linked to them."""
    min_score = max(scores.values(), default=0) * _MIN_SCORE_RATIO
    best = sorted(
        (route for route, score in scores.items() if score and score >= min_score), key=lambda route: -scores[route]
    )
    return list(dict.fromkeys([*best, *(neighbor for route in best for neighbor in _iter_neighbors(route))]))


def _iter_neighbors(route: GraphRoute) -> Iterator[GraphRoute]:
    receivers = (channel.consumers for channel in route.outputs if channel.is_linking)
    senders = (channel.producers for channel in route.inputs if channel.is_linking)
    return (other for routes in (*receivers, *senders) if len(routes) <= _MAX_NEIGHBOR_COUNT for other in routes)


def _iter_identifiers(route: GraphRoute) -> Iterator[str]:
    yield from (route.file.name, route.file.path.name, route.file.path.stem, *route.property_keys)
    yield from (name for bean in route.beans for name in (bean.name, bean.type.rpartition(".")[2]))
    yield from (origin.label.partition(" ")[2] for channel in route.inputs for origin in channel.origins)
    for use in (route.source, *route.uses):
        address = split_query(use.uri)[0]
        yield from (address, address.rpartition(":")[2].removeprefix("//"))


def _weigh_words(route: GraphRoute, request_words: set[str]) -> dict[str, float]:
    """Map each of `request_words` that `route` has to its weight."""
    addresses = " ".join(split_query(use.uri)[0] for use in (route.source, *route.uses))
    own_words = _list_words(f"{route.name} {route.description} {route.file.path.stem}")
    return {
        word: 1 if word in own_words else _ENDPOINT_WORD_WEIGHT
        for word in (own_words | _list_words(addresses)) & request_words
    }


def _list_tokens(text: str) -> set[str]:
    """Return what may be an identifier in `text`: quoted text, and words with punctuation or an inner capital."""
    quoted = re.findall(r"""[`"']([^`"'\n]{1,200})[`"']""", text)
    words = (word.rstrip(".:") for word in re.findall(r"[\w./:{}-]+", text))
    named = re.findall(r"(?i)\broute ([\w.-]*\w)|\b(\w++) route\b", text)
    return {
        *quoted,
        *(word for word in words if re.search(r"[\W_]|.[A-Z]", word)),
        *(first or second for first, second in named),
    }


def _list_words(text: str) -> set[str]:
    """Return the stems of the words in `text`, which are also split at changes of case."""
    words = {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text) if len(word) > 2}
    return {re.sub(r"(?<=...)(?:ing|ed|es|s|e)$", "", word) for word in words if not {word, word[:-1]} & _STOP_WORDS}
