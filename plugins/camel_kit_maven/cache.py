"""The directory for what Camel-Kit can fetch or compute again."""

from pathlib import Path

from platformdirs import user_cache_dir


def get_cache_directory() -> Path:
    return Path(user_cache_dir("camel-kit", appauthor=False))
