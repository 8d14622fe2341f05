"""Creates the functions that mask a project's values, and applies them to results, evidence and logs."""

import os
import re
import time
from functools import lru_cache
from typing import Any
lazy from collections.abc import Callable, Mapping
lazy from pathlib import Path

from attrs import evolve

from camel_kit_core.api import (
    DESIGN_FILE,
    ConfiguredValue,
    ValueMasker,
    is_opaque,
    is_secret_name,
    mask_secrets,
    write_atomically,
)
from camel_kit_verify.masking.configured_values import collect_configured_values, read_configuration_snapshot
from camel_kit_verify.masking.secret_masker import KnownSecrets
lazy from camel_kit_core.api import Context, DiffLine, Evidence, Finding
lazy from camel_kit_jvm.snapshot import FileSnapshot

type Mask = Callable[[str], str]

_ROUTE_FILE = re.compile(r"src/main/.*\.(ya?ml|xml|java)|[^/]*\.(camel\.yaml|java)")
# The members of a harness result that are identifiers, which code compares.
_IDENTIFIER_KEYS = frozenset({"status", "phase", "kind", "place", "method", "type"})
# The member that only a recording gets. `recording.expectations` masks it value by value.
OBSERVATION_KEY = "observation"
_CACHE_SIZE = 4096


def create_snapshot_masker(files: FileSnapshot, context: Context, design_text: str = "") -> Mask:
    """Return a function that masks the output of the project in `files`.

    It replaces each value from the user's configuration with its placeholder, and any other secret with `***`.
    Values that the design states are not masked. `design_text` is used if `files` lacks the design.
    """
    design_text = design_text or (files[DESIGN_FILE].read_text() if DESIGN_FILE in files else "")
    routes = (content.read_text() for name, content in files.items() if _ROUTE_FILE.fullmatch(name))
    template_text = "\n".join([design_text, *routes])
    values = ValueMasker(
        collect_configured_values(files, context, template_text=template_text),
        public_text=design_text,
        template_text=template_text,
    )

    @lru_cache(maxsize=_CACHE_SIZE)
    def mask_text(text: str) -> str:
        return mask_secrets(values.mask_text(text), public_text=design_text)

    return mask_text


def create_output_masker(root: Path, context: Context, design_text: str = "") -> Mask:
    """Return the masking function of the project in `root`, reading only its configuration and its design."""
    return create_snapshot_masker(read_configuration_snapshot(root), context, design_text)


def create_document_masker(root: Path, context: Context, design_text: str) -> Mask:
    """Return a function that puts placeholders into a text that a person wrote, such as requirements or a route.

    It replaces only the configured values that are secret or opaque: any other may be there for its own meaning.
    """
    sensitive = _collect_sensitive_values(read_configuration_snapshot(root), context, design_text)
    return ValueMasker(sensitive, public_text=design_text, include_addresses=False).mask_text


def read_known_secrets(root: Path, context: Context, variables: Mapping[str, str]) -> KnownSecrets:
    """Return the secret or opaque configured values of the project in `root`, and the values of `variables`."""
    files = read_configuration_snapshot(root)
    design_text = files[DESIGN_FILE].read_text() if DESIGN_FILE in files else ""
    variable_values = (ConfiguredValue(f"env:{name}", value, is_secret=True) for name, value in variables.items())
    return KnownSecrets((*_collect_sensitive_values(files, context, design_text), *variable_values), design_text)


def _collect_sensitive_values(files: FileSnapshot, context: Context, design_text: str) -> list[ConfiguredValue]:
    values = collect_configured_values(files, context, template_text=design_text)
    return [entry for entry in values if entry.is_secret or is_secret_name(entry.key) or is_opaque(entry.value)]


def mask_json(value: Any, mask: Mask) -> Any:
    """Return the harness result `value` with `mask` applied to each text, and to each key that is a URI."""
    if isinstance(value, dict):
        return {
            mask(key) if ":" in key else key: item
            if _is_identifier(key, item) or _is_observation(key, item)
            else mask_json(item, mask)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [mask_json(item, mask) for item in value]
    return mask(value) if isinstance(value, str) else value


def _is_identifier(key: str, value: object) -> bool:
    return key in _IDENTIFIER_KEYS and isinstance(value, str) and value.isalpha()


def _is_observation(key: str, value: object) -> bool:
    return key == OBSERVATION_KEY and isinstance(value, dict)


def mask_evidence(evidence: Evidence, mask: Mask) -> Evidence:
    """Return `evidence` with `mask` applied to each text that is shown or stored."""
    return evolve(
        evidence,
        checks=tuple(evolve(check, reason=mask(check.reason)) for check in evidence.checks),
        criteria=tuple(
            evolve(criterion, actual=mask(criterion.actual), diff=_mask_diff(criterion.diff, mask))
            for criterion in evidence.criteria
        ),
        findings=tuple(mask_finding(finding, mask) for finding in evidence.findings),
        endpoints={mask(uri): mask(kind) for uri, kind in evidence.endpoints.items()},
        stand_ins=tuple(evolve(stand_in, uri=mask(stand_in.uri)) for stand_in in evidence.stand_ins),
        scenarios=tuple(evolve(scenario, reason=mask(scenario.reason)) for scenario in evidence.scenarios),
        requirements=tuple(evolve(result, text=mask(result.text)) for result in evidence.requirements),
    )


def mask_finding(finding: Finding, mask: Mask) -> Finding:
    """Return `finding` with `mask` applied to each of its texts."""
    return evolve(
        finding,
        message=mask(finding.message),
        fix=mask(finding.fix),
        expected=mask(finding.expected),
        actual=mask(finding.actual),
        trace=tuple(map(mask, finding.trace)),
        diff=_mask_diff(finding.diff, mask),
    )


def _mask_diff(lines: tuple[DiffLine, ...], mask: Mask) -> tuple[DiffLine, ...]:
    return tuple(evolve(line, text=mask(line.text)) for line in lines)


def save_log(name: str, masked_output: str, context: Context) -> None:
    """Write `masked_output` to a new log file whose name starts with `name`, if `context` has a log directory."""
    if context.logs and masked_output.strip():
        path = context.logs / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.log"
        write_atomically(path, masked_output)
