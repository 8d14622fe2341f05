"""Decides which of the application's resources a migration copies into the project."""

import re

from camel_kit_core.api import Refusal, is_private_file, read_text, replace_secrets_with_variables
from camel_kit_design.parser.paths import is_portable
from camel_kit_mule.source.secrets import find_secret_values, select_distinctive_values
lazy from camel_kit_mule.source.model import Application

# Camel would load a file in `camel/` as a route, and a configuration file may hold secrets under any name.
_DATA_FILE = re.compile(r"src/main/resources/(?!camel/|META-INF/|log4j)(?:[^/]+/)*[^/]+\.(?:csv|tsv|json|xml|txt|html)")
_MAX_CHARACTERS = 1 << 20


def is_copyable(application: Application, path: str) -> bool:
    """Return whether `path`, relative to `application`, is a text file of data with no secret."""
    file, segments = application.root / path, path.split("/")
    if not _DATA_FILE.fullmatch(path) or ".." in segments or not all(map(is_portable, segments)):
        return False
    # A link may lead to any other file, inside the application or not.
    if is_private_file(file.name) or not file.is_file() or file.resolve() != application.root.resolve() / path:
        return False
    try:
        text = read_text(file)
    except Refusal:  # it is binary, or too large
        return False
    if len(text) > _MAX_CHARACTERS or replace_secrets_with_variables(text)[1]:
        return False
    return not any(secret in text for secret in select_distinctive_values(find_secret_values(application)))
