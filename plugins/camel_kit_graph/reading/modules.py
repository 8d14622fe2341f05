"""Which modules run together in one application, according to their build files."""

import re
from collections import defaultdict
lazy from pathlib import Path

from camel_kit_catalog.versions import detect_pom_target
lazy from camel_kit_graph.model import Module
lazy from camel_kit_routes.project.links import ModuleLinks


class ModuleRelations:
    """The dependencies on disk of the modules in `directories`, which are at or below `root`.

    With `include_dependents`, also those of the other modules of the build that depend on one of them.
    """

    def __init__(self, links: ModuleLinks, root: Path, directories: set[Path], *, include_dependents: bool) -> None:
        self._root = root
        self._closures = [links.list_closure(links.get_build(directory)) for directory in directories]
        if include_dependents:
            self._closures += links.list_dependent_closures(links.get_build(root), directories)

    def list_outside_directories(self) -> list[Path]:
        """List the related modules that are neither below the root nor above it."""
        directories = sorted({directory for closure in self._closures for directory in closure})
        return [
            path for path in directories if not path.is_relative_to(self._root) and not self._root.is_relative_to(path)
        ]

    def describe_modules(self, modules: dict[Path, Module]) -> None:
        """Set the `peers` of `modules`, and the fields that their build files determine."""
        peers: defaultdict[Path, set[Module]] = defaultdict(set)
        for closure in self._closures:
            members = {modules[directory] for directory in closure if directory in modules}
            for directory in closure:
                peers[directory] |= members
        known_artifacts = {module.loader.pom.artifact for module in modules.values() if module.loader.pom}
        for directory, module in modules.items():
            module.peers = [module, *sorted(peers[directory] - {module}, key=lambda peer: peer.name)]
            pom = module.loader.pom
            module.has_unknown_code = pom is None and bool(module.loader.build.build_file)
            if pom:
                module.camel_version = target.camel_version if (target := detect_pom_target(pom)) else ""
                dependencies = [entry for entry in pom.dependencies if entry.scope != "test"]
                coordinates = " ".join(f"{entry.group} {entry.artifact}" for entry in dependencies)
                module.dependency_words = set(re.findall(r"[a-z0-9]+", coordinates.lower()))
                module.has_unknown_code = any(
                    entry.group == pom.group and entry.artifact not in known_artifacts for entry in dependencies
                )
