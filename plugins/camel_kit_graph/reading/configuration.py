"""The properties of each module, and the values with which its placeholders are resolved."""

import re
from collections import defaultdict
from typing import NamedTuple
lazy from collections.abc import Mapping
lazy from pathlib import Path

from camel_kit_core.api import is_secret_name, mask_secrets
from camel_kit_graph.model import Module, Property, SourceFile, UnresolvedSource
from camel_kit_graph.reading.text_scan import (
    find_property_references,
    mask_generated_keys,
)
from camel_kit_routes.configuration import ConfigurationProperty
from camel_kit_routes.project.module import select_base_properties

_DOLLAR_REFERENCE = re.compile(r"\$\{([\w.-]+)(:[^{}]*)?\}")


class PropertyValues(NamedTuple):
    """The values that apply in one module outside any profile."""

    private: dict[str, str]
    public: dict[str, str]  # without those that are secret or git-ignored


class ProjectConfiguration:
    """The configuration files among `files`, the other properties files that a module names, and Blueprint defaults."""

    def __init__(self, files: list[SourceFile]) -> None:
        self.properties: list[Property] = []
        self.unreadable: list[UnresolvedSource] = []
        self.value_texts: dict[SourceFile, str] = {}  # of each configuration file, its values without the keys
        self._entries: defaultdict[Module, dict[ConfigurationProperty, SourceFile]] = defaultdict(dict)
        self._values: dict[Module, PropertyValues] = {}
        files_by_path = {file.path: file for file in files}
        for module in dict.fromkeys(file.module for file in files):
            self._read_module(module, files_by_path)

    def get_values(self, module: Module) -> PropertyValues:
        """Return the values of `module`, and for its other keys the value on which all of its peers agree."""
        if module not in self._values:
            candidates: defaultdict[str, dict[str, bool]] = defaultdict(dict)
            for peer in module.peers[1:]:
                for key, (value, is_public) in self._select_values(peer).items():
                    candidates[key][value] = is_public
            entries = {key: next(iter(values.items())) for key, values in candidates.items() if len(values) == 1}
            entries |= self._select_values(module)
            self._values[module] = PropertyValues(
                private={key: value for key, (value, _) in entries.items()},
                public={key: value for key, (value, is_public) in entries.items() if is_public},
            )
        return self._values[module]

    def _select_values(self, module: Module) -> dict[str, tuple[str, bool]]:
        """Map each key of `module` that has a value outside a profile to that value, and whether it may be shown."""
        files = self._entries[module]
        return {
            entry.key: (_convert_references(entry.value), not files[entry].is_ignored and _is_public(entry))
            for entry in select_base_properties(files)
        }

    def _read_module(self, module: Module, files: Mapping[Path, SourceFile]) -> None:
        """Add the properties of `module`. `files` has the files of the project by their paths."""
        loader = module.loader
        named_paths = loader.list_named_properties_files()
        entries = [*(entry for path in named_paths for entry in loader.read_configuration(path)), *loader.configuration]
        values: dict[Path, list[str]] = {path: [] for path in (*named_paths, *loader.files.configuration)}
        for entry in entries:
            values[entry.file].append(entry.value)
        for problem in loader.problems:
            if problem.file and values.pop(Path(problem.file), None) is not None:
                self.unreadable.append(
                    UnresolvedSource(files[Path(problem.file)], problem.line, "the file is not readable")
                )
        self.value_texts |= {files[path]: "\n".join(texts) for path, texts in values.items()}
        for entry in (*entries, *loader.iter_blueprint_defaults()):
            file = files[entry.file]
            # In a git-ignored file, a line with no value may be a pasted secret.
            if entry.value.strip("=") or not file.is_ignored:
                self._entries[module][entry] = file
                references = find_property_references(entry.value)
                self.properties.append(Property(entry.key, file, entry.line, entry.profile, references))


def _convert_references(value: str) -> str:
    """Return `value` with the `${key}` references of Spring and Quarkus as placeholders. Simple has no such keys."""
    return _DOLLAR_REFERENCE.sub(
        lambda match: (
            match[0]
            if re.match(r"(?:body|header|exchange|variable|date|file)", match[1])
            else f"{{{{{match[1]}{match[2] or ''}}}}}"
        ),
        value,
    )


def _is_public(entry: ConfigurationProperty) -> bool:
    """Return whether the address in `entry` may be shown. The options of a URI are masked where it is shown."""
    address = entry.value.partition("?")[0]
    return not is_secret_name(entry.key) and mask_generated_keys(mask_secrets(address)) == address
