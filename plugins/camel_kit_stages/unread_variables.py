"""Finds the environment variables that the requirements name and a design never reads. Examples cannot detect them."""

import json
import re
lazy from collections.abc import Iterator
lazy from pathlib import Path

from camel_kit_stages.unused_credentials import read_project_text
lazy from camel_kit_design.model import Design

_VARIABLE_TERM = r"(?i:\b(?:environment|env)[ -]var(?:iable)?s?\b)"
_ENVIRONMENT_TERM = re.compile(rf"{_VARIABLE_TERM}|(?i:\bfrom the environment\b)")
_ENVIRONMENT_HEADING = re.compile(rf"(?i)#+[\s\d.]*environment\s*$|#.*{_VARIABLE_TERM}")
_NAME = re.compile(r"(?<![\w<>*{}-])[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+(?![\w<*{-])")
_DIRECT_NAME = re.compile(rf"{_VARIABLE_TERM}:?\s+`?([A-Z][A-Z0-9_]*[A-Z0-9])")
# The last word of a name that is a setting. A name with another last word may be a value, such as `DRY_RUN`.
_SETTING_SUFFIX = re.compile(
    r"_(UR[LI]|HOSTS?|PORT|ENDPOINT|SERVERS|BROKERS|USER(NAME)?|PASSWORD|PASSPHRASE|SECRET|TOKEN|(API|ACCESS)_KEY"
    r"|CLIENT_ID|DIR(ECTORY)?|PATH|QUEUE|TOPIC|BUCKET)$"
)
# A sentence with one of these words names a value of a message, unless it also mentions the environment.
_VALUE_TERM = re.compile(r"(?i)\b(reason|code|status|error|type|category|state|event|header|field|value)s?\b")
_ERROR_CODE = re.compile(r"(^|_)(UNKNOWN|INVALID|MISSING|BAD|NO|WRONG|EXPIRED|DUPLICATE)_")
# The runtime, the JVM or a library reads these without a placeholder.
_PLATFORM_NAME = re.compile(r"(CAMEL|SPRING|QUARKUS|MANAGEMENT|JAVA|JDK|MAVEN|AWS|AZURE|GOOGLE|OTEL)_|SERVER_PORT$")
_OBSOLETE_TERM = re.compile(
    r"(?i)\b(no longer|instead of|formerly|obsolete|deprecated|renamed?|replace[sd]?|ignored?|unused"
    r"|(not|never|n't) (be )?(used?|read))\b"
)


def find_unread_variables(root: Path, design: Design, requirements: str) -> list[str]:
    """Return the environment variables of `requirements` that neither `design` nor the project in `root` reads."""
    names = list(dict.fromkeys(_iterate_variable_names(requirements)))
    if not names:
        return []
    properties = [design.properties, *design.profiles.values()]
    routes = [[flow.source, flow.sinks, flow.steps, flow.on_error] for flow in design.flows.values()]
    # A worker reads a flow's prose only if it writes the route or another file.
    sections = [flow.section for flow in design.flows.values() if flow.steps is None or flow.files]
    configuration = json.dumps([properties, routes, design.beans, design.services], default=str, ensure_ascii=False)
    words = set(re.findall(r"\w+", "\n".join([configuration, *sections, read_project_text(root, design)])))
    # Every runtime lets a variable such as `HTTP_PORT` override the property `http.port`.
    keys = [*(key for section in properties for key in section), *re.findall(r"\{\{\??([\w.-]+)", configuration)]
    overrides = {_normalize_key(key) for key in keys} | {_normalize_key("DB_URL")}  # the default of `db.url`
    return [
        name
        for name in names
        if name not in words
        and _normalize_key(name) not in overrides
        and not re.search(rf"\b{name}`? is not used", design.text)
    ]


def _normalize_key(key: str) -> str:
    return re.sub(r"[._-]", "", key).upper()


def _iterate_variable_names(requirements: str) -> Iterator[str]:
    """Yield the upper-case names that `requirements` present as environment variables of the application."""
    for passage in _iterate_environment_passages(requirements):
        for sentence in re.split(r"(?<=[.;])\s+|\n(?=\s*[-*|])", passage):
            if _OBSOLETE_TERM.search(sentence):
                continue
            direct_names = _DIRECT_NAME.findall(sentence)
            if _VALUE_TERM.search(sentence) and not _ENVIRONMENT_TERM.search(sentence):
                continue
            for name in _NAME.findall(sentence):
                is_setting = _SETTING_SUFFIX.search(name) and not _ERROR_CODE.search(name)
                if (is_setting or name in direct_names) and not _PLATFORM_NAME.match(name):
                    yield name


def _iterate_environment_passages(requirements: str) -> Iterator[str]:
    """Yield each paragraph that mentions environment variables, follows one that announces them, or has the heading."""
    is_in_section = is_announced = False
    parts = re.split(r"(?m)\n\s*\n|^(#+ .*)$", requirements)
    for paragraph in (part.strip() for part in parts if part and not part.isspace()):
        if paragraph.startswith("#"):
            is_in_section, is_announced = bool(_ENVIRONMENT_HEADING.match(paragraph)), False
            continue
        has_term = bool(_ENVIRONMENT_TERM.search(paragraph))
        if has_term or is_announced or is_in_section:
            yield paragraph
        is_announced = has_term and paragraph.endswith(":")
