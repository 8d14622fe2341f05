"""Decides which added options of a file, FTP or SFTP endpoint are covered by the flow's examples."""

import re
from collections import Counter
from contextlib import suppress
from fnmatch import fnmatchcase

from camel_kit_catalog.schemes import TESTED_FILE_SCHEMES
from camel_kit_design.model import ExampleMessage
from camel_kit_review.uri_matcher import mask_expressions, normalize_value
from camel_kit_routes.values import normalize_option_name
lazy from camel_kit_review.context import ReviewContext
lazy from camel_kit_review.uri_matcher import EndpointUse
lazy from camel_kit_routes.uris import EndpointUri

_FILTER_OPTIONS = frozenset({"include", "exclude", "includeext", "excludeext", "antinclude", "antexclude"})
_COARSE_DATE = re.compile(r"\$\{date[^{}S]*\}")


def is_file_option_covered(review: ReviewContext, use: EndpointUse, name: str) -> bool:
    """Return whether the examples show the effect of the option `name`."""
    key, value = normalize_option_name(name), normalize_value(use.actual.options[name])
    if use.is_source:
        return use.actual.scheme in TESTED_FILE_SCHEMES and _is_source_option_covered(review, key, value)
    if use.role == "consumer":  # a look-up with poll or pollEnrich, which may read a file and leave it where it is
        is_name = key == "filename" and not escapes_directory(value)
        return is_name or (key, value) in {("noop", "true"), ("idempotent", "false")}
    has_expected_name = has_expected_file_name(review, use.designed)
    if key == "filename":
        is_appended = (review.scope.get_option(use.designed, "fileExist") or "").lower() == "append"
        is_unique = "${" in _COARSE_DATE.sub("", value)  # with one name, each message would replace the previous one
        return is_file_name_allowed(review, use.designed, value) and (has_expected_name or is_appended or is_unique)
    if key == "fileexist":
        return value.lower() == "append" and _expects_appending(review, use.designed)
    return key == "flatten" and has_expected_name


def has_expected_file_name(review: ReviewContext, designed: EndpointUri) -> bool:
    """Return whether an example compares the name of the file that is written to the sink `designed`."""
    return any(message.file for message in review.list_expected(designed))


def is_file_name_allowed(review: ReviewContext, designed: EndpointUri, file_name: str) -> bool:
    """Return whether `file_name` stays in the directory of `designed`, or in a subdirectory that the design has."""
    has_subdirectory = bool(re.search(r"[/\\]", mask_expressions(file_name)))
    is_designed = "*" in designed.path or has_expected_file_name(review, designed)
    return not escapes_directory(file_name) and (is_designed or not has_subdirectory)


def escapes_directory(file_name: str) -> bool:
    """Return whether the literal parts of `file_name` lead out of the endpoint's directory."""
    return bool(re.search(r"(^|[/\\])\.\.([/\\]|$)|^[/\\]|^[A-Za-z]:", mask_expressions(file_name)))


def _expects_appending(review: ReviewContext, designed: EndpointUri) -> bool:
    """Return whether an example expects several messages in one file, and they are not versions of one given file."""
    sink_names = review.list_sink_names(designed)
    for example in review.flow.examples:
        given = {message.file for message in example.given if isinstance(message, ExampleMessage)}
        counts: Counter[str] = Counter()
        for message in (message for name in sink_names for message in example.expect.get(name, ())):
            counts[message.file or ""] += message.times
        if any(count > 1 and file and file not in given for file, count in counts.items()):
            return True
    return False


def _is_source_option_covered(review: ReviewContext, key: str, value: str) -> bool:
    """Return whether the examples' input files or `filesAfter` show the effect of the option `key` with `value`."""
    examples = review.flow.examples
    given = [message.file for example in examples for message in example.given if isinstance(message, ExampleMessage)]
    given_files = [name for name in given if name]
    listings = [example.files_after for example in examples if example.files_after is not None and not example.error]
    if key in {"delete", "noop"}:
        return bool(listings)
    if key in {"move", "movefailed"}:
        directory = mask_expressions(value).lstrip("\0/").partition("/")[0]
        remaining = (name for example in examples for name in example.files_after or ())
        return bool(directory) and any(name.startswith(f"{directory}/") for name in remaining)
    if key in _FILTER_OPTIONS:
        return any(_matches_filter(key, value, name) != ("include" in key) for name in given_files)
    if key == "donefilename":
        suffix = mask_expressions(value).rpartition("\0")[2]
        return bool(suffix) and any(name.endswith(suffix) for name in given_files)
    return key == "recursive" and any("/" in name for name in given_files)


def _matches_filter(key: str, value: str, file_name: str) -> bool:
    """Return whether `file_name` matches the pattern `value` of the filter option `key`."""
    if key.endswith("ext"):
        return file_name.lower().endswith(tuple(f".{extension.strip()}" for extension in value.lower().split(",")))
    if key.startswith("ant"):
        return any(fnmatchcase(file_name, pattern.strip().replace("**/", "*")) for pattern in value.split(","))
    with suppress(re.error):
        return bool(re.fullmatch(value, file_name.rpartition("/")[2], re.IGNORECASE))
    return key == "include"  # a pattern that only Java can parse counts as not covered
