"""The sources of the aggregation repository, for a project whose routes name it."""

from pathlib import Path
lazy from collections.abc import Collection

AGGREGATION_REPOSITORY_CLASS = "com.example.state.FileAggregationRepository"


def build_state_sources(used_classes: Collection[str]) -> dict[str, str]:
    """Return the sources by their paths in the project. Each is "" if `used_classes` lacks the repository."""
    is_used = AGGREGATION_REPOSITORY_CLASS in used_classes
    return {
        f"src/main/java/com/example/state/{name}": Path(__file__).with_name(name).read_text("utf-8") if is_used else ""
        for name in ("FileAggregationRepository.java", "BatchSerializer.java")
    }
