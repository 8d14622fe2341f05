"""Finds the values that a recorded example must not contain: secrets, and values of this machine."""

import os
import platform
lazy from pathlib import Path

from camel_kit_core.api import ConfiguredValue, ValueMasker, is_hidden_file, is_opaque, is_secret_name, mask_secrets
from camel_kit_verify.masking.configured_values import collect_configured_values, read_configuration_snapshot
lazy from camel_kit_core.api import Context
lazy from camel_kit_verify.masking.maskers import Mask


class PrivateValues:
    """The private values of the project whose copy is in `root`.

    They are its secrets, all values of its git-ignored configuration and its `.env` files, the environment's values and
    the host's name. Any other value of its configuration is part of what its routes do, and may be recorded.
    """

    def __init__(self, root: Path, context: Context) -> None:
        files = read_configuration_snapshot(root)
        hidden_files = {name: content for name, content in files.items() if is_hidden_file(root / name)}
        values = collect_configured_values(files, context, template_text="")
        secrets = [entry for entry in values if entry.is_secret or is_secret_name(entry.key) or is_opaque(entry.value)]
        self.mask_configured_secrets: Mask = ValueMasker(secrets, include_addresses=False).mask_text
        self._local_values = [
            *collect_configured_values(hidden_files, context, template_text=""),
            *(ConfiguredValue(f"env:{name}", value) for name, value in os.environ.items()),
            ConfiguredValue("hostname", platform.node()),
        ]

    def create_masker(self, input_text: str) -> Mask:
        """Return a function that masks the private values, except for the local ones that `input_text` states."""
        mask_local_values = ValueMasker(self._local_values, public_text=input_text).mask_text
        return lambda text: mask_secrets(mask_local_values(self.mask_configured_secrets(text)), public_text=input_text)
