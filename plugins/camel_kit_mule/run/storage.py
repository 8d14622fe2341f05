"""What a migration stores in its run's directory."""

import json

import cattrs

from camel_kit_core.api import ErrorCode, Refusal, read_text, write_atomically
from camel_kit_mule.provenance import Provenance
lazy from camel_kit_core.models import Run

_PROVENANCE_FILE = "migration/provenance.json"
_DRAFT_FILE = "migration/draft.md"


def save_provenance(run: Run, provenance: Provenance) -> None:
    write_atomically(run.directory / _PROVENANCE_FILE, json.dumps(cattrs.unstructure(provenance), indent=1))


def load_provenance(run: Run) -> Provenance:
    """Return the provenance of every example that `run` has computed, including those that its design lacks."""
    path = run.directory / _PROVENANCE_FILE
    try:
        return cattrs.structure(json.loads(read_text(path)), Provenance)
    except ValueError, TypeError, cattrs.BaseValidationError:
        raise Refusal(ErrorCode.INVALID_INPUT, f"{path} is damaged; abort this run and migrate again") from None


def save_draft(run: Run, text: str) -> None:
    write_atomically(run.directory / _DRAFT_FILE, text)


def load_draft(run: Run) -> str:
    """Return the design of `run` as code drafted it."""
    return read_text(run.directory / _DRAFT_FILE)
