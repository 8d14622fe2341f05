"""Gives the nodes of a route file the values that they have once the build has filtered the file."""

import os
import re
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
lazy from collections.abc import Callable

from camel_kit_core.api import Refusal
from camel_kit_routes.discovery import BUILD_FILES
from camel_kit_routes.placeholders import find_placeholders
lazy from camel_kit_build.detection import detect_build
lazy from camel_kit_maven.resource_filtering import AT_DELIMITER, DOLLAR_DELIMITER, ResourceFilter
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import AttributeMap

_TOKEN = r"\$\{(?P<dollar_name>[\w.-]+)\}|@(?P<at_name>[\w.-]+)@"


def replace_build_tokens(route_file: RouteFile) -> None:
    """Replace each token that the build replaces in the values of `route_file`. Its text and spans do not change.

    A token whose value only a run of the build determines becomes a placeholder for a system property.
    """
    if route_file.dsl == "java" or not re.search(_TOKEN, route_file.text):
        return
    resource_filter = _find_filter(route_file.path.absolute())
    if resource_filter is None:
        return

    def get_replacement(match: re.Match[str], line: int) -> str:
        name, delimiter = (
            match["dollar_name"] or match["at_name"],
            AT_DELIMITER if match["at_name"] else DOLLAR_DELIMITER,
        )
        is_defined = delimiter == AT_DELIMITER or resource_filter.defines_name(name)
        if delimiter not in resource_filter.delimiters or not is_defined:
            return match[0]
        value = resource_filter.values.get(name)
        route_file.placeholders += find_placeholders(value or "", line)
        return f"{{{{sys:{name}}}}}" if value is None else value

    def replace_tokens(text: str, line: int) -> str:
        return re.sub(_TOKEN, partial(get_replacement, line=line), text)

    route_file.placeholders = [item for item in route_file.placeholders if not re.search(_TOKEN, item.key)]
    for node in route_file.elements:
        _replace_values(node, replace_tokens)
    route_file.typed_values = [
        value._replace(text=replace_tokens(value.text, value.line)) for value in route_file.typed_values
    ]


def _replace_values(values: AttributeMap, replace_tokens: Callable[[str, int], str]) -> None:
    for key, text in values.attributes.items():
        values.attributes[key] = replace_tokens(text, values.get_line(key))
    for items in values.lists.values():
        items[:] = (item._replace(text=replace_tokens(*item)) for item in items)
    for nested_map in values.maps.values():
        _replace_values(nested_map, replace_tokens)


def _find_filter(path: Path) -> ResourceFilter | None:
    """Return the filter that the build of its module applies to `path`, if any."""
    module, separator, _ = str(path).rpartition(f"{os.sep}src{os.sep}main{os.sep}")
    filters = _read_filters(module, _list_modification_times(module)) if separator else ()
    return next((resource_filter for resource_filter in filters if resource_filter.matches_file(path)), None)


def _list_modification_times(module: str) -> tuple[int, ...]:
    """Return when the build files of `module` and of the directories directly around it were last changed."""
    times: list[int] = []
    while paths := [path for name in BUILD_FILES if os.path.isfile(path := f"{module}{os.sep}{name}")]:  # noqa: PTH113
        times += (os.stat(path).st_mtime_ns for path in paths)  # noqa: PTH116 (this runs for each file)
        module = module.rpartition(os.sep)[0]
        if not module:
            break
    return tuple(times)


@lru_cache(maxsize=64)
def _read_filters(module: str, modification_times: tuple[int, ...]) -> list[ResourceFilter]:
    """Return the filters of the directory `module`. `modification_times` is only part of the cache key."""
    with suppress(Refusal):  # an unreadable build file is reported on its own
        return detect_build(Path(module)).list_resource_filters()
    return []
