"""Pairs of invalid and valid routes, which were run on real Camel, and a corpus of public routes."""

import csv
from pathlib import Path

import pytest

from camel_kit_core.bootstrap import create_context
from tests.support import REPOSITORY, write_files
from tests.support.routes import validate_paths

ROUTE_PAIRS = Path(__file__).with_name("route_pairs")
CORPUS = REPOSITORY.parent / "shared" / "camel" / "corpus"
CASES = list(csv.DictReader((ROUTE_PAIRS / "expected.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"))
needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus of public routes is not beside the repository"
)


def validate_case(case, side, root):
    other = {"good": "bad.", "bad": "good."}[side]
    files = [path for path in (ROUTE_PAIRS / case["case"]).iterdir() if not path.name.startswith(other)]
    write_files(root, {path.name.replace(f"{side}.app", "app"): path.read_bytes() for path in files})
    return validate_paths([root], create_context(root), constitution=False)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_validate_reports_one_error_at_line_of_invalid_route(case, tmp_path):
    first, _, last = case["lines"].partition("-")
    [violation] = validate_case(case, "bad", tmp_path)
    assert violation.severity == "error"
    assert int(first) <= violation.line <= int(last or first)
    assert violation.fix


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_validate_accepts_corrected_route(case, tmp_path):
    assert validate_case(case, "good", tmp_path) == []


@needs_corpus
@pytest.mark.parametrize("one_by_one", [False, True])
def test_validate_rejects_only_corpus_route_that_camel_rejects(one_by_one, tmp_path):
    directories, context = [CORPUS / "example", CORPUS / "test-route"], create_context(tmp_path)
    paths = [path for directory in directories for path in directory.rglob("*.yaml")] if one_by_one else directories
    violations = [violation for path in paths for violation in validate_paths([path], context, constitution=False)]
    refused = {violation.file.parts[-2:] for violation in violations if violation.severity == "error"}
    assert refused == {("ui-console", "rest-api.camel.yaml")}


@needs_corpus
def test_validate_gives_fix_for_every_corpus_violation(tmp_path):
    violations = validate_paths(sorted(CORPUS.rglob("*.yaml")), create_context(tmp_path))
    assert violations
    assert all(violation.fix and violation.line > 0 for violation in violations)
