"""File, FTP and SFTP endpoints whose defaults consume a file too early, too often or all at once."""

import re
lazy from collections.abc import Iterator

from camel_kit_catalog.schemes import FILE_SCHEMES, REMOTE_FILE_SCHEMES
from camel_kit_checks import snippets
from camel_kit_checks.analysis.endpoint_options import may_be_true, select_endpoints
from camel_kit_routes.nodes import NodeKind
from camel_kit_routes.problems import Problem
lazy from camel_kit_checks.analysis.endpoint_options import EndpointOptions
lazy from camel_kit_checks.project import Project
lazy from camel_kit_routes.model import RouteFile
lazy from camel_kit_routes.nodes import RouteNode

# The other read locks only exclude other Camel consumers.
_WRITER_AWARE_LOCKS = ("changed", "rename", "fileLock", "idempotent-changed", "idempotent-rename")
_IDEMPOTENT_LOCKS = ("idempotent", "idempotent-changed", "idempotent-rename")
_TEMPORARY_NAME = r"(?i)tmp|temp\b|part|inprogress|uploading"
_LOADING_STEPS = frozenset({"setBody", "transform", "bean", "process", "aggregate", "to", "toD", "enrich"})


def check_files(route_file: RouteFile, project: Project) -> Iterator[Problem]:
    """Report file sources that take incomplete or repeated files, unverified hosts and splits without streaming."""
    for options in select_endpoints(route_file, project, FILE_SCHEMES):
        if options.endpoint.step == "from":
            yield from _check_read_lock(options)
            yield from _check_repetition(options)
            yield from _check_streaming(options.endpoint.element, project, route_file.dsl)
        is_verified = options.may_equal("strictHostKeyChecking", "yes") or options.is_set("serverKeyVerifier")
        if options.uri.scheme.endswith("sftp") and not is_verified:
            message = "any host key is accepted, so an impostor can receive the password and the files"
            fix = "set strictHostKeyChecking=yes, and knownHostsFile to a file that lists the server's key"
            yield Problem("sftp-host-key", options.get_line("strictHostKeyChecking"), message, fix)


def _check_read_lock(options: EndpointOptions) -> Iterator[Problem]:
    """Report the file consumer with `options` unless it waits for a file to be complete."""
    if options.may_equal("readLock", *_WRITER_AWARE_LOCKS):
        return
    if options.is_set("doneFileName", "exclusiveReadLockStrategy", "processStrategy"):
        return
    exclusions = map(options.get_value, ("exclude", "antExclude", "excludeExt"))
    if any(re.search(_TEMPORARY_NAME, pattern) for pattern in exclusions) or "modified" in options.get_value(
        "filterFile"
    ):
        return  # the sender renames a complete file, or the route waits for the file to age
    message = "a file is consumed while its sender is still writing it, and the rest is lost"
    fix = "set readLock=changed, or doneFileName if the sender writes a marker file"
    yield Problem("file-incomplete", options.get_line("readLock"), message, fix, not options.is_set("readLock"))


def _check_repetition(options: EndpointOptions) -> Iterator[Problem]:
    """Report the file consumer with `options` if it consumes a file again at each poll or restart."""
    is_noop = options.may_equal("noop", "true")
    is_moved = options.is_set("move", "preMove", "processStrategy") or options.may_equal("delete", "true")
    if not is_noop and (is_moved or options.uri.scheme not in REMOTE_FILE_SCHEMES):
        return  # a local file moves to `.camel` by default
    if "{" in options.get_value("noop"):
        return
    is_idempotent = options.may_equal("idempotent", "true") or options.may_equal("readLock", *_IDEMPOTENT_LOCKS)
    is_implied = not options.is_set("idempotent") and (
        is_noop or options.is_set("idempotentRepository", "idempotentKey")
    )
    if not is_idempotent and not is_implied:
        message = "the file stays in its directory, and is consumed again at every poll"
        fix = "set move=.done or delete=true; or noop=true with a persistent idempotentRepository"
        # With noop=true and idempotent=false, reading the file at each poll is requested. A filter may track files.
        yield Problem(
            "file-repeated", options.endpoint.line, message, fix, not is_noop and not options.is_set("filter")
        )
    elif not options.is_set("idempotentRepository") or "MemoryIdempotent" in options.get_value("idempotentRepository"):
        message = "only memory records which files were consumed, so a restart consumes them all again"
        fix = "set idempotentRepository to a FileIdempotentRepository or JdbcMessageIdRepository bean"
        yield Problem("file-repeated", options.get_line("noop"), message, fix, certain=False)


def _check_streaming(block: RouteNode, project: Project, dsl: str) -> Iterator[Problem]:
    """Report each outermost split in `block` that gets the file's content and does not stream."""
    for step in block.children:
        if step.name in _LOADING_STEPS and not step.get_text("uri").startswith("log:"):
            return
        if step.name == "unmarshal" and not (
            step.find_child("csv") or step.find_child("zipFile") or step.find_child("gzipDeflater")
        ):
            return  # the whole document is in memory already
        if step.name != "split":
            yield from _check_streaming(step, project, dsl)
        elif _splits_body(step) and not may_be_true(step, "streaming", project):
            message = "without streaming, all parts of the file are in memory at once, and a large file fails"
            fix = (
                f"write {snippets.format_option(dsl, 'streaming', 'true')}; a csv data format before it needs lazyLoad"
            )
            yield Problem("split-streaming", step.line, message, fix)


def _splits_body(split: RouteNode) -> bool:
    """Return whether the step `split` tokenizes or iterates over the body."""
    languages = (
        child for child in (split.find_child("expression") or split).children if child.kind is NodeKind.LANGUAGE
    )
    return any(
        language.name in {"tokenize", "xtokenize"} or "${body" in language.get_text("expression")
        for language in languages
        if not language.get_text("source")
    )
