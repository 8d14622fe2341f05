"""Selects the runtime and the Camel version for a design."""

lazy from pathlib import Path

from camel_kit_build.detection import detect_build
from camel_kit_build.model import BuildKind
from camel_kit_catalog.versions import CamelTarget, choose_target, detect_target, get_default_target
from camel_kit_project.checksum_header import is_user_modified
from camel_kit_project.layout import POM_FILE
from camel_kit_routes.cli_directory import is_cli_directory
lazy from camel_kit_design.model import Design
lazy from camel_kit_project.cli_declarations import read_camel_version


def has_user_build(root: Path) -> bool:
    """Return whether the user maintains the build of `root`, so that no POM may be generated for it."""
    return is_user_modified(root / POM_FILE) or detect_build(root).kind is BuildKind.GRADLE or is_cli_directory(root)


def resolve_project_target(root: Path, design: Design | None) -> CamelTarget:
    """Return the target of the user's build in `root`, else of `design`, else of a generated POM, else the default."""
    if is_cli_directory(root):
        version = read_camel_version(root) or (design.camel_version if design else "")
        return choose_target(root, "main", version)
    if design is None:
        return detect_target(root) or get_default_target()
    user_target = detect_target(root) if has_user_build(root) else None
    return user_target or choose_target(root, design.runtime if design.runtime_stated else None, design.camel_version)
