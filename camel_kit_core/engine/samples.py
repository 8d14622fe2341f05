"""Reads the sample messages of `adopt`."""

from itertools import count
lazy from collections.abc import Iterable
lazy from pathlib import Path

from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.util.project_files import is_private_file

MAX_SAMPLES = 50
MAX_SAMPLE_BYTES = 100_000


def read_samples(paths: Iterable[Path]) -> dict[str, bytes]:
    """Return the content of each of `paths` by a unique file name. A directory stands for the files in it."""
    files = [
        file
        for path in paths
        for file in (sorted(filter(_is_visible_file, path.iterdir())) if path.is_dir() else [path])
    ]
    if len(files) > MAX_SAMPLES:
        raise Refusal(ErrorCode.INVALID_INPUT, f"--sample names {len(files)} files, over the limit of {MAX_SAMPLES}")
    samples: dict[str, bytes] = {}
    for file in dict.fromkeys(files):
        if not file.is_file():
            raise Refusal(ErrorCode.INVALID_INPUT, f"--sample {file} is not a file")
        if file.stat().st_size > MAX_SAMPLE_BYTES:
            limit = f"{MAX_SAMPLE_BYTES:,} bytes"
            raise Refusal(ErrorCode.INVALID_INPUT, f"--sample {file} is over the limit of {limit}; give a shorter one")
        name, suffixes = file.name, count(2)
        while name in samples:
            name = f"{file.stem}-{next(suffixes)}{file.suffix}"
        samples[name] = file.read_bytes()
        if is_private_file(file.name) or b"PRIVATE KEY-----" in samples[name]:
            cause = "holds secrets, and a sample is copied into the design"
            raise Refusal(ErrorCode.INVALID_INPUT, f"--sample {file} {cause}; give a message with invented values")
    return samples


def _is_visible_file(path: Path) -> bool:
    return path.is_file() and not path.name.startswith(".")
