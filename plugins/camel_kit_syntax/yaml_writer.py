"""Writes plain data as readable YAML that Camel parses back to the same values."""

from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter


class _CamelYamlRepresenter(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        lines = text.split("\n")
        is_block = len(lines) > 1 and all(line.isprintable() and line == line.rstrip() for line in lines)
        needs_quotes = not text.isprintable() or "{" in text
        style = (
            "|" if is_block and text[0] not in " \n" and not text.endswith("\n\n") else '"' if needs_quotes else None
        )
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_empty_value(self, _: None) -> Any:
        return self.represent_scalar("tag:yaml.org,2002:null", "")  # Camel would read `null` as text


_CamelYamlRepresenter.add_representer(str, _CamelYamlRepresenter.represent_text)
_CamelYamlRepresenter.add_representer(type(None), _CamelYamlRepresenter.represent_empty_value)


def dump_yaml(data: object) -> str:
    """Return `data` in block style, with its keys in their order and no aliases or wrapped lines."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _CamelYamlRepresenter
    yaml.default_flow_style = False
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    stream = StringIO()
    yaml.dump(data, stream)
    text = stream.getvalue()
    return "\n".join(line.removeprefix("  ") for line in text.split("\n")) if isinstance(data, list) else text
