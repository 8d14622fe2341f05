"""Caches each harness request that passed, with the digests of its inputs. A failure removes the cached pass."""

import functools
lazy from collections.abc import Iterable, Mapping
lazy from pathlib import Path

from camel_kit_citrus.resilience.plan import get_plan_path
from camel_kit_core.api import log_debug
from camel_kit_jvm import cache, settings
from camel_kit_jvm.snapshot import get_digests
from camel_kit_jvm.toolchains import compute_toolchain_key
from camel_kit_project.in_place import list_in_place_files
from camel_kit_verify.caches.installation import compute_installation_fingerprint
lazy from camel_kit_citrus.harness_result import HarnessResult, parse_harness_result
lazy from camel_kit_verify.execution.build_context import BuildContext, get_build_directory
lazy from camel_kit_verify.execution.requests import HarnessOutcome, HarnessRequest


class PassCache:
    """The cached passes of the project of `build`. With `fresh`, they are updated but not reused.

    Scenarios are slow, so their passes are shared by all directories with the same files, such as successive runs.
    """

    def __init__(self, build: BuildContext, *, fresh: bool) -> None:
        self._project_path = cache.get_project_directory(build.owner) / "passes.json"
        self._bypass_reason = "--fresh was given" if fresh else _find_bypass_reason(build)
        self._read_entries = functools.cache(cache.read_entry)
        self._digests = get_digests(build.sources.files)
        selective_paths = build.sources.example_tests.union(
            *((flow.route_file, get_plan_path(flow.id)) for flow in build.sources.design.flows.values())
        ).difference(list_in_place_files(build.sources.design.flows.values()))  # every test loads those
        shared_digests = {path: digest for path, digest in self._digests.items() if path not in selective_paths}
        build_directory = get_build_directory(build.root, build.sources)
        self._shared_key = {
            "a file other than a route or a test": cache.compute_key(shared_digests),
            "toolchain": cache.compute_key(compute_toolchain_key(build_directory, build.context)),
            "libraries": build.classpath.fingerprint,
            "sandbox": cache.compute_key(build.sandbox),
            settings.TEST_TIMEOUT.key: str(build.context.settings[settings.TEST_TIMEOUT]),
            "Camel-Kit or a plugin": compute_installation_fingerprint(build.context),
        }

    def compute_key(self, paths: Iterable[str]) -> cache.KeyParts:
        """Return the key of a request that reads only `paths` among the routes, tests and scenario plans."""
        return self._shared_key | {path: self._digests.get(path, "") for path in paths}

    def get_result(self, request: HarnessRequest, key: cache.KeyParts) -> HarnessResult | None:
        """Return the cached pass of `request` if it was stored with `key`."""
        entry = self._read_entries(self._get_path(request, key)).get(str(request), {})
        if reason := self._bypass_reason or cache.describe_key_change(entry.get("key"), key):
            log_debug(__name__, "pass cache miss for %s (%s)", request, reason)
            return None
        log_debug(__name__, "pass cache hit for %s", request)
        return parse_harness_result(entry["result"])

    def record_outcomes(
        self, keys: Mapping[HarnessRequest, cache.KeyParts], outcomes: Mapping[HarnessRequest, HarnessOutcome]
    ) -> None:
        """Store each request of `keys` that passed in `outcomes`, and remove the entries of the others."""
        self._read_entries.cache_clear()  # another process may have added entries
        paths = {request: self._get_path(request, key) for request, key in keys.items()}
        for request, key in keys.items():
            entries, outcome = self._read_entries(paths[request]), outcomes.get(request)
            if isinstance(outcome, HarnessResult) and outcome.status == "PASS":
                entries[str(request)] = {"key": key, "result": outcome.raw}
            else:
                entries.pop(str(request), None)
        for path in set(paths.values()):
            cache.write_entry(path, self._read_entries(path))

    def _get_path(self, request: HarnessRequest, key: cache.KeyParts) -> Path:
        if request.method != "runScenario":
            return self._project_path
        return cache.get_directory("scenarios", cache.compute_key(self._shared_key)) / f"{cache.compute_key(key)}.json"


def _find_bypass_reason(build: BuildContext) -> str:
    """Return why the results of `build` depend on more than its key, or ""."""
    if not build.sandbox.is_hermetic:
        return "the tests can use servers outside the sandbox"
    return "" if build.classpath.is_reproducible else "the class path has a dynamic version or a module"
