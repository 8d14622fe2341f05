"""Which route files an application loads, and which routes it starts, according to its `camel.main.*` properties."""

import re
from contextlib import suppress
lazy from collections.abc import Mapping

from camel_kit_routes.placeholders import resolve_runtime_references
from camel_kit_routes.values import normalize_option_name

_RESOURCES = "src/main/resources/"
_DEFAULT_PATTERNS = ("classpath:camel/*", "classpath:camel-template/*", "classpath:camel-rest/*")
_MAIN_KEY = re.compile(r"camel\.(?:main|springboot)\.(\w+)")
_ANT_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class RouteFilter:
    """The route filters in `properties`. An option whose value comes only from the environment excludes nothing."""

    def __init__(self, properties: Mapping[str, str]) -> None:
        self._options = {
            match[1]: (key, resolve_runtime_references(value, properties))
            for key, value in properties.items()
            if (match := _MAIN_KEY.fullmatch(normalize_option_name(key)))
        }

    def is_loaded(self, route_file: str) -> bool:
        """Return whether the patterns, or Camel's default ones, select `route_file`, a path within the project."""
        has_patterns = "routesincludepattern" in self._options
        is_included = has_patterns or _find_location(route_file, list(_DEFAULT_PATTERNS)) is not None
        return is_included and self.find_excluding_key(route_file) is None

    def find_disabling_key(self) -> str | None:
        """Return the key of the property that keeps the application from starting any route, or None."""
        options = (name for name in ("routescollectorenabled", "autostartup") if self._get_values(name) == ["false"])
        return next((self._options[name][0] for name in options), None)

    def find_excluding_key(self, route_file: str) -> str | None:
        """Return the key of the property that keeps the application from loading `route_file`, or None."""
        includes = self._get_values("routesincludepattern")
        location = _find_location(route_file, list(_DEFAULT_PATTERNS) if includes is None else includes)
        if location is None:
            return None if includes is None else self._options["routesincludepattern"][0]
        if any(_matches_ant_pattern(location, pattern) for pattern in self._get_values("routesexcludepattern") or ()):
            return self._options["routesexcludepattern"][0]
        return None

    def find_stopping_key(self, route_id: str, source_uri: str) -> str | None:
        """Return the key of the property that keeps the application from starting this route, or None."""
        if key := self.find_disabling_key():
            return key
        names = (route_id, source_uri, re.sub(r"^([\w-]+):(?!//)", r"\1://", source_uri))
        for option, stops_on_match in (
            ("autostartupexcludepattern", True),
            ("routefilterexcludepattern", True),
            ("routefilterincludepattern", False),
        ):
            patterns = self._get_values(option)
            if (
                patterns
                and any(matches_camel_pattern(name, pattern) for name in names for pattern in patterns)
                == stops_on_match
            ):
                return self._options[option][0]
        return None

    def _get_values(self, option: str) -> list[str] | None:
        _, value = self._options.get(option, ("", None))
        if value is None or "{{" in value or "${" in value:
            return None
        values = (part.strip() for part in value.split(","))
        return [part.lower() if part.lower() == "false" else part for part in values if part]


def _find_location(route_file: str, patterns: list[str]) -> str | None:
    """Return the location, such as `classpath:camel/a.yaml`, under which one of `patterns` loads `route_file`."""
    for pattern in patterns:
        scheme, _, glob = pattern.removesuffix("?optional=true").rpartition(":")
        if scheme == "file":
            path, glob = route_file, glob.removeprefix("./").replace("target/classes/", _RESOURCES)
        elif route_file.startswith(_RESOURCES):
            scheme, path, glob = "classpath", route_file.removeprefix(_RESOURCES), glob.lstrip("/")
        else:
            continue
        if _matches_ant_pattern(path, glob):
            return f"{scheme}:{path}"
    return None


def _matches_ant_pattern(path: str, pattern: str) -> bool:
    tokens = re.split(r"(\*\*/|\*\*|[*?])", pattern)
    return bool(re.fullmatch("".join(_ANT_WILDCARDS.get(token) or re.escape(token) for token in tokens), path))


def matches_camel_pattern(name: str, pattern: str) -> bool:
    """Match as Camel's `PatternHelper` does: the exact name, a prefix before `*`, or a regular expression."""
    if name.lower() == pattern.lower() or (pattern.endswith("*") and name.lower().startswith(pattern[:-1].lower())):
        return True
    with suppress(re.error):
        return bool(re.fullmatch(pattern, name, re.IGNORECASE))
    return False
