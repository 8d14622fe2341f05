"""Reads the properties that the configuration files of a Mule application declare."""

lazy from collections.abc import Callable, Iterable, Iterator, Mapping
lazy from pathlib import Path

lazy import javaproperties

from camel_kit_core.api import Refusal, UnreadableFileError, read_text
from camel_kit_mule.source.model import PLACEHOLDER_PATTERN, SECURE_PREFIX, Element, Problem, resolve_placeholders
lazy from camel_kit_syntax.yaml_tree import YamlError, YamlMapping, YamlNode, YamlScalar, parse_yaml

_KEY_PREFIXES = frozendict({"configuration-properties": "", "secure-properties:config": SECURE_PREFIX})
# Tried in order for a placeholder in a file's name that only the deployment defines, as in `config-${env}.yaml`.
_DEVELOPMENT_ENVIRONMENTS = ("local", "dev", "DEV", "development", "test", "sandbox")


class PropertyReader:
    """Reads the properties files of the application in `root`, and adds to `problems` those that it cannot read."""

    def __init__(self, root: Path, find_file: Callable[[str], Path | None], problems: list[Problem]) -> None:
        self._root = root
        self._problems = problems
        self._find_file = find_file

    def read_properties(self, documents: Iterable[Element], inherited: Mapping[str, str]) -> dict[str, str]:
        """Return the properties that `documents` declare. As in Mule, a file overrides later files and defaults."""
        elements = [child for document in documents for child in document.children]
        defaults = {
            element.attributes.get("name", ""): element.attributes.get("value", "")
            for element in elements
            if element.name == "global-property"
        }
        properties: dict[str, str] = {}
        for element in elements:
            if (key_prefix := _KEY_PREFIXES.get(element.name)) is not None:
                name = resolve_placeholders(element.attributes.get("file", ""), {**inherited, **defaults, **properties})
                environment = self._select_environment(element, name)
                defaults |= environment
                entries = self._read_entries(element, resolve_placeholders(name, environment))
                properties = {key_prefix + key: value for key, value in entries.items()} | properties
        return defaults | properties

    def _select_environment(self, element: Element, name: str) -> dict[str, str]:
        """Return values for the placeholders in the file name `name` with which that file exists."""
        keys = PLACEHOLDER_PATTERN.findall(name)
        if not keys or self._find_file(name):
            return {}
        for value in _DEVELOPMENT_ENVIRONMENTS:
            environment = dict.fromkeys(keys, value)
            if self._find_file(resolve_placeholders(name, environment)):
                message = f"the application does not define {', '.join(environment)}; {name} is read with {value}"
                self._problems.append(Problem.from_element(element, message))
                return environment
        return {}

    def _read_entries(self, element: Element, name: str) -> dict[str, str]:
        path = self._find_file(name)
        if path is None:
            self._problems.append(Problem.from_element(element, f"the properties file {name} does not exist"))
            return {}
        file = path.relative_to(self._root).as_posix()
        try:
            text = _read_properties_text(path, element.attributes.get("encoding"))
            if path.suffix not in {".yaml", ".yml"}:
                return {key: value.strip() for key, value in javaproperties.loads(text).items()}
            document = parse_yaml(text)
            return dict(_flatten_node("", document)) if document else {}
        except YamlError as error:
            line, message = error.line, error.message
        except Refusal as error:
            line, message = 1, error.cause
        except LookupError:
            line, message = 1, f"the encoding {element.attributes['encoding']} is unknown"
        except javaproperties.InvalidUEscapeError:
            line, message = 1, r"has an invalid \u escape; write a backslash as \\"
        self._problems.append(Problem(file, line, message, is_blocking=True, element_id=element.id))
        return {}


def _read_properties_text(path: Path, encoding: str | None) -> str:
    """Return the text of `path`. With no `encoding` it is UTF-8, or else Latin-1, as for Java's resource bundles."""
    try:
        return read_text(path, encoding=encoding or "utf-8").removeprefix("\ufeff")
    except UnreadableFileError:
        if encoding:
            raise
        return read_text(path, encoding="latin-1")


def _flatten_node(key: str, node: YamlNode) -> Iterator[tuple[str, str]]:
    """Yield the values in `node` under dotted keys. As in Mule, the items of a list are joined with commas."""
    if isinstance(node, YamlScalar):
        yield key, node.text
    elif isinstance(node, YamlMapping):
        for name, value in node.entries.items():
            yield from _flatten_node(f"{key}.{name}" if key else name, value)
    else:
        yield key, ",".join(item.text for item in node.items if isinstance(item, YamlScalar))
