"""Masks only secrets, for artifacts such as a screenshot, in which other configured values must stay readable."""

from functools import cache
from typing import NamedTuple

from camel_kit_core.api import ConfiguredValue, ValueMasker, mask_secrets


class KnownSecrets(NamedTuple):
    """The configured `values` that are secret. One that `public_text` contains is not masked."""

    values: tuple[ConfiguredValue, ...] = ()
    public_text: str = ""


class SecretMasker:
    """Masks `secrets`, and any other text that has the name or the format of a secret."""

    def __init__(self, secrets: KnownSecrets) -> None:
        values, self._public_text = secrets
        self._mask_values = cache(ValueMasker(values, public_text=self._public_text, include_addresses=False).mask_text)

    def mask_text(self, text: str) -> str:
        return mask_secrets(self._mask_values(text), public_text=self._public_text)

    def contains_known_secret(self, text: str) -> bool:
        """Return whether `text` contains one of the configured secrets. No heuristic is applied."""
        return self._mask_values(text) != text
