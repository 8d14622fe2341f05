"""Caches a project's last passing verdict. A hit is the fast path of `verify`, so this module imports little."""

import os
from typing import Any
lazy from pathlib import Path

from attrs import asdict, evolve, filters

from camel_kit_core.api import (
    CheckResult,
    CriterionResult,
    DiffLine,
    Evidence,
    Finding,
    Refusal,
    RequirementResult,
    ScenarioResult,
    StandIn,
    log_debug,
)
from camel_kit_jvm import cache, settings
from camel_kit_jvm.snapshot import read_snapshot
from camel_kit_jvm.toolchains import compute_toolchain_key
from camel_kit_verify.caches.installation import compute_installation_fingerprint
lazy from camel_kit_core.api import Context
lazy from camel_kit_jvm.classpath import load_cached_classpath
lazy from camel_kit_jvm.sandbox.policy import EXTERNAL_SERVERS_SAFEGUARD
lazy from camel_kit_jvm.snapshot import FileSnapshot


class VerdictCache:
    """The cached verdict of the project in `root`, whose current files are `files`, with or without `resilience`.

    With `is_library`, it is the verdict of fewer checks, as part of a multi-module build.
    """

    def __init__(
        self, root: Path, files: FileSnapshot, context: Context, *, resilience: bool, is_library: bool = False
    ) -> None:
        self._root, self._context, self._resilience = root, context, resilience
        self._path = cache.get_project_directory(root) / ("library-verdict.json" if is_library else "verdict.json")
        self._key = self._compute_key(files)

    def load_evidence(self, *, fresh: bool) -> Evidence | None:
        """Return the cached evidence if its inputs are unchanged and `fresh` is false. Otherwise remove it."""
        entry = cache.read_entry(self._path)
        if reason := "--fresh was given" if fresh else self._find_miss_reason(entry):
            log_debug(__name__, "verdict cache miss (%s)", reason)
            self._path.unlink(missing_ok=True)
            return None
        log_debug(__name__, "verdict cache hit")
        return deserialize_evidence(entry["evidence"])

    def save_evidence(self, evidence: Evidence) -> None:
        """Cache `evidence` if it is a pass that depends only on the key and the libraries."""
        if evidence.status != "PASS" or not self._key:
            return
        if EXTERNAL_SERVERS_SAFEGUARD in evidence.safeguards:
            log_debug(__name__, "verdict not cached: the tests can use servers outside the sandbox")
        # The static check reads from disk, so it may have seen a file that was saved after the snapshot.
        elif change := cache.describe_key_change(self._key, self._compute_key(read_snapshot(self._root))):
            log_debug(__name__, "verdict not cached: its inputs were modified during the checks (%s)", change)
        elif not (classpath := load_cached_classpath(compute_toolchain_key(self._root, self._context))):
            log_debug(__name__, "verdict not cached: the class path is not cached")
        else:
            entry = {"key": self._key, "libraries": classpath.list_jars(), "fingerprint": classpath.fingerprint}
            cache.write_entry(self._path, entry | {"evidence": serialize_evidence(evidence)})

    def _find_miss_reason(self, entry: dict[str, Any]) -> str:
        if not self._key:
            return "Java or Maven is missing, or a POM cannot be read"
        if change := cache.describe_key_change(entry.get("key"), self._key):
            return change
        return "" if entry["fingerprint"] == cache.compute_fingerprint(entry["libraries"]) else "changed: libraries"

    def _compute_key(self, files: FileSnapshot) -> cache.KeyParts:
        """Return the verdict's inputs, except the libraries. It is empty if the checks will report the toolchain."""
        try:
            return compute_input_key(self._root, files, self._context) | {"--resilience": str(self._resilience)}
        except Refusal:
            return {}


def compute_input_key(root: Path, files: FileSnapshot, context: Context) -> cache.KeyParts:
    """Return all that a build of `files`, a snapshot of the project in `root`, depends on, except the libraries."""
    variable_names = (*settings.INHERITED_VARIABLES, *context.settings[settings.VARIABLES])
    return {
        **{f"file {path}": content.digest for path, content in files.items()},
        **compute_toolchain_key(root, context),
        "settings": cache.compute_key({key: value.text for key, value in context.settings.values.items()}),
        "environment variables": cache.compute_key({name: os.environ.get(name) for name in variable_names}),
        "Camel-Kit or a plugin": compute_installation_fingerprint(context),
    }


def serialize_evidence(evidence: Evidence) -> dict[str, Any]:
    """Return `evidence` as JSON data, without the fields that only a run uses."""
    data = asdict(evidence, filter=filters.exclude("repairs", "facts", "mutants"))
    for criterion in data["criteria"]:
        del criterion["diff"]  # its finding has it too
    return data


def deserialize_evidence(data: dict[str, Any]) -> Evidence:
    """Return the evidence that `serialize_evidence` converted to `data`."""
    # Importing cattrs would slow down a cache hit.
    return Evidence(
        checks=tuple(CheckResult(**check) for check in data["checks"]),
        criteria=tuple(CriterionResult(**criterion) for criterion in data["criteria"]),
        findings=tuple(map(_deserialize_finding, data["findings"])),
        unreached=tuple(data["unreached"]),
        endpoints=data["endpoints"],
        safeguards=tuple(data["safeguards"]),
        stand_ins=tuple(StandIn(**stand_in) for stand_in in data["stand_ins"]),
        scenarios=tuple(ScenarioResult(**scenario) for scenario in data["scenarios"]),
        requirements=tuple(
            RequirementResult(**result | {"proofs": tuple(result["proofs"])}) for result in data["requirements"]
        ),
        reached=tuple(map(tuple, data["reached"])),
        unreached_locations=tuple(map(tuple, data["unreached_locations"])),
    )


def _deserialize_finding(data: dict[str, Any]) -> Finding:
    diff = tuple(DiffLine(**line) for line in data["diff"])
    return evolve(Finding(**data), trace=tuple(data["trace"]), diff=diff)
