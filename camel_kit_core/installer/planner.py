"""Computes every change of `init` before any is made. `doctor` reports the same changes as drift."""

from typing import Literal, NamedTuple
lazy from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
lazy from pathlib import Path

lazy import javaproperties

from camel_kit_core import hookspecs
from camel_kit_core.core_settings import HOSTS
from camel_kit_core.errors import ErrorCode, Refusal
from camel_kit_core.installer.config_merger import ConfigMerger
from camel_kit_core.installer.manifest import MANIFEST_FILE, InstallManifest, load_manifest
from camel_kit_core.installer.models import Asset, Entry, Host, InitRequest, Item, Part
from camel_kit_core.settings import PROJECT_SETTINGS_FILE
from camel_kit_core.util.files import compute_digest, read_text
lazy from camel_kit_core.context import Context

type ChangeAction = Literal["create", "update", "merge", "replace", "remove", "keep", "none"]

GITIGNORE_ITEMS = [Item(".camel-kit/.gitignore", (), path) for path in ("/runs/", "/backups/", "/ship-state.json")]


class FileChange(NamedTuple):
    """What `init` does to the file `path`. `text` is the new content, and `detail` is shown to the user."""

    path: str
    action: ChangeAction
    text: str = ""
    detail: str = ""
    needs_backup: bool = False


def get_available_hosts(context: Context) -> dict[str, Host]:
    """Return the hosts that plugins register, by name."""
    return {host.name: host for host in context.plugins.collect_items(hookspecs.register_hosts)}


def get_configured_hosts(context: Context) -> tuple[str, ...]:
    """Return the names in the project's `hosts` setting. The user's settings do not say what is set up here."""
    value = context.settings.get_value(HOSTS)
    is_own = value.origin == "project" and value.path.absolute() == context.project.absolute() / PROJECT_SETTINGS_FILE
    names = context.settings[HOSTS] if is_own else ()
    return tuple(dict.fromkeys(name.lower() for name in names))


def plan_changes(context: Context, hosts: Sequence[str], ci: str = "", *, force: bool = False) -> list[FileChange]:
    """Return the changes that set `context.project` up for `hosts` and the CI service `ci`, in order.

    `force` also replaces edited files. The manifest is last, so an interrupted `init` can be repeated.
    """
    project, available_hosts = context.project, get_available_hosts(context)
    old_manifest = load_manifest(project)
    request = InitRequest(context, tuple(hosts), ci or old_manifest.ci)
    parts = [part for name in hosts if name in available_hosts for part in available_hosts[name].assets(request)]
    parts += [*_collect_scaffold_parts(request, required=bool(ci)), *GITIGNORE_ITEMS]
    new_manifest = InstallManifest(request.ci, {}, {})
    parts_by_path: dict[Path, list[Part]] = {}
    for part in parts:
        parts_by_path.setdefault(resolve_project_path(project, part.path), []).append(part)
    changes = [
        change
        for real_path, group in parts_by_path.items()
        for change in _plan_file(real_path, group, old_manifest, new_manifest, force)
    ]
    if context.plugins.load_errors or not available_hosts.keys() >= set(hosts):
        # A missing or broken plugin may be restored, so its files and their digests stay.
        new_manifest = InstallManifest(
            new_manifest.ci, old_manifest.files | new_manifest.files, old_manifest.entries | new_manifest.entries
        )
    else:
        changes.extend(_plan_obsolete_files(project, old_manifest.files, parts_by_path))
    return [
        *changes,
        _plan_settings_file(project, hosts),
        _plan_generated_file(project, MANIFEST_FILE, new_manifest.to_json()),
    ]


def resolve_project_path(project: Path, path: str) -> Path:
    """Resolve the relative `path`. Raise `Refusal` if it leaves `project`, enters `.git` or cannot be a file."""
    root = project.resolve()
    try:
        real_path = (root / path).resolve()
    except RuntimeError:
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{path} is behind a loop of symbolic links. Nothing was changed"
        ) from None
    if not real_path.is_relative_to(root) or ".git" in (name.lower() for name in real_path.relative_to(root).parts):
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{path} leads out of the project's files, to {real_path}. Nothing was changed"
        )
    existing_path = next(ancestor for ancestor in (real_path, *real_path.parents) if ancestor.exists())
    if not (existing_path.is_file() if existing_path == real_path else existing_path.is_dir()):
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"{existing_path} is in the way of the file {path}. Nothing was changed; move it"
        )
    return real_path


def _collect_scaffold_parts(request: InitRequest, required: bool) -> list[Part]:
    """Return the parts that belong to no host. If `required`, some plugin must add parts for `request.ci`."""
    plugins = request.context.plugins
    parts = plugins.collect_items(hookspecs.scaffold, request=request)
    if required and parts == plugins.collect_items(
        hookspecs.scaffold, request=InitRequest(request.context, request.hosts)
    ):
        raise Refusal(ErrorCode.INVALID_INPUT, f"no plugin has files for --ci {request.ci}; see `camel-kit plugins`")
    return parts


def _plan_file(
    real_path: Path, parts: Sequence[Part], old_manifest: InstallManifest, new_manifest: InstallManifest, force: bool
) -> Iterable[FileChange]:
    """Return the changes for `parts`, which all resolve to `real_path`, and record them in `new_manifest`."""
    assets = [part for part in parts if isinstance(part, Asset)]
    entries = [part for part in parts if not isinstance(part, Asset)]
    if not assets:
        return _plan_merge(real_path, entries, old_manifest, new_manifest, force)
    if entries or len({asset.content for asset in assets}) > 1:
        paths = " and ".join(dict.fromkeys(part.path for part in parts))
        raise Refusal(
            ErrorCode.INVALID_INPUT, f"two hosts need different text in {real_path} ({paths}). Nothing was changed"
        )
    return [_plan_asset(real_path, assets[0], old_manifest, new_manifest, force)]


def _plan_asset(
    real_path: Path, asset: Asset, old_manifest: InstallManifest, new_manifest: InstallManifest, force: bool
) -> FileChange:
    """Return the change for the whole file `asset`. An edited file is replaced only with `force`."""
    path, expected_digest, current_digest = asset.path, compute_digest(asset.content), _compute_text_digest(real_path)
    if current_digest not in {"", expected_digest, old_manifest.files.get(path)} and not force:
        if path in old_manifest.files:
            new_manifest.files[path] = old_manifest.files[path]
        return FileChange(path, "keep", detail="edited" if path in old_manifest.files else "not written by init")
    new_manifest.files[path] = expected_digest
    if current_digest == expected_digest:
        return FileChange(path, "none")
    action: ChangeAction = (
        "create" if not current_digest else "update" if current_digest == old_manifest.files.get(path) else "replace"
    )
    return FileChange(path, action, asset.content, needs_backup=action == "replace")


def _plan_merge(
    real_path: Path,
    entries: Sequence[Entry | Item],
    old_manifest: InstallManifest,
    new_manifest: InstallManifest,
    force: bool,
) -> Iterator[FileChange]:
    """Yield the changes that merge `entries` into the user's file `real_path`."""
    path = entries[0].path
    merger = ConfigMerger(
        path, read_text(real_path) if real_path.exists() else "", old_manifest.entries.get(path, {}), force
    )
    for entry in entries:
        merger.add_part(entry)
    if merger.entry_digests:
        new_manifest.entries[path] = merger.entry_digests
    if (text := merger.build_text()) is not None:
        yield FileChange(
            path, "merge" if real_path.exists() else "create", text, needs_backup=merger.has_replaced_value
        )
    elif not merger.user_modified_entries:
        yield FileChange(path, "none")
    if merger.user_modified_entries:
        yield FileChange(path, "keep", detail=f"your own {', '.join(dict.fromkeys(merger.user_modified_entries))}")


def _plan_obsolete_files(
    project: Path, old_digests: Mapping[str, str], required_paths: Container[Path]
) -> Iterator[FileChange]:
    """Yield the removal of each unedited file of `old_digests` that is not in `required_paths`."""
    for path, old_digest in old_digests.items():
        if (
            (project / path).is_file()
            and (real_path := resolve_project_path(project, path)) not in required_paths
            and _compute_text_digest(real_path) == old_digest
        ):
            yield FileChange(path, "remove", needs_backup=True)


def _plan_settings_file(project: Path, hosts: Sequence[str]) -> FileChange:
    """Return the change that sets `hosts` in the project's settings file, and preserves its other lines."""
    real_path = resolve_project_path(project, PROJECT_SETTINGS_FILE)
    line = f"{HOSTS.key}={','.join(hosts)}\n" if hosts else ""
    if not real_path.exists():
        return FileChange(PROJECT_SETTINGS_FILE, "create", f"# Camel-Kit's settings for this project.\n{line}")

    elements = list(javaproperties.parse(read_text(real_path)))
    host_entries = [item for item in elements if isinstance(item, javaproperties.KeyValue) and item.key == HOSTS.key]
    if HOSTS.parse(host_entries[-1].value.lower() if host_entries else "") == tuple(hosts):
        return FileChange(PROJECT_SETTINGS_FILE, "none")
    if host_entries:
        return FileChange(
            PROJECT_SETTINGS_FILE,
            "merge",
            "".join(line if item is host_entries[-1] else item.source for item in elements),
        )
    text = "".join(item.source for item in elements)
    # The blank line ends a last value that has a trailing backslash.
    return FileChange(PROJECT_SETTINGS_FILE, "merge", f"{text.rstrip()}\n\n{line}".lstrip("\n"))


def _plan_generated_file(project: Path, path: str, text: str) -> FileChange:
    """Return the change that writes `text` to `path`, a file that the user does not edit."""
    current_digest = _compute_text_digest(resolve_project_path(project, path))
    return FileChange(
        path, "none" if current_digest == compute_digest(text) else "update" if current_digest else "create", text
    )


def _compute_text_digest(file: Path) -> str:
    """Return the digest of `file`, or "" if it is missing. Line ends and a byte-order mark do not count as edits."""
    return (
        compute_digest(file.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")) if file.exists() else ""
    )
