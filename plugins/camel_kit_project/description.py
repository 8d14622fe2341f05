"""What `init` prints about an existing project."""

lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_core.api import Refusal
from camel_kit_project.layout import describe_layout
from camel_kit_project.modules.discovery import get_module_name, list_camel_modules
from camel_kit_project.modules.selection import MAX_LISTED_MODULES
from camel_kit_project.support import require_supported_project


def describe_existing_project(root: Path) -> dict[str, str]:
    """Return facts about the module or the multi-module build in `root`, by label."""
    build = detect_build(root)
    if build.is_aggregator:
        return _describe_modules(root)
    siblings = ", ".join(get_module_name(directory, build.origin) for directory in build.list_siblings())
    facts = describe_layout(root) | {"Depends on modules": siblings, "Not supported": _find_unsupported_cause(root)}
    return {label: fact for label, fact in facts.items() if fact}


def _describe_modules(root: Path) -> dict[str, str]:
    modules = sorted(list_camel_modules(root), key=lambda module: module.is_library)
    facts = {"Modules": f"{len(detect_build(root).list_modules())}, of which {len(modules)} use Camel"}
    for module in modules[:MAX_LISTED_MODULES]:
        layout = describe_layout(module.directory)
        parts = ["library" if module.is_library else layout["Runtime"]]
        parts += (
            f"{label} {layout[key]}"
            for key, label in (("Camel", "Camel"), ("Route files", "route files:"))
            if key in layout
        )
        if cause := _find_unsupported_cause(module.directory):
            parts.append(f"not supported: {cause}")
        facts[f"Module {module.name}"] = "; ".join(parts)
    return facts


def _find_unsupported_cause(root: Path) -> str:
    try:
        require_supported_project(root)
    except Refusal as refusal:
        return refusal.message
    return ""
