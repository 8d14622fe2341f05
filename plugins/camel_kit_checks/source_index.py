"""The names that a project's code may define. A name that a route only uses, as in `to("lgo:out")`, is not one."""

import re
from functools import cached_property
lazy from collections.abc import Iterable
lazy from pathlib import Path

from camel_kit_routes.discovery import read_text_or_empty

_JAVA_TOKEN = (
    r'//[^\n]*+|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)'
    r"""|'(?:[^'\\\n]|\\.){1,6}'"""
    r'|(?P<use>\b(?:bean|process|method|policy|transacted|templatedRoute)\(\s*)?(?P<string>"(?:[^"\\\n]|\\.)*+")'
)
# A URI or a part of one, a bean reference, a placeholder, Simple, or a log message.
_JAVA_USE = r'"(?:[A-Za-z][\w+.-]*:|[#?&]|[^"=]* [^"=]*"$)|.*\{\{|.*\$\{(?:bean|properties):'
_XML_USE = (
    r"\{\{[^{}]*\}\}|\$\{(?:bean|properties):[^{}]*\}"
    r"""|\s(?:uri|ref|message|aggregationStrategy|executorService|\w{1,40}(?:Uri|Ref|Repository))\s*=\s*"""
    r"""(?:"[^"]*"|'[^']*')"""
)


class SourceIndex:
    """The text of the source files `paths`, and of `extra_names`, in lower case."""

    def __init__(self, paths: Iterable[Path], extra_names: Iterable[str]) -> None:
        self._sources = [(path.suffix.lower(), read_text_or_empty(path)) for path in paths]
        self._sources += (("", name) for name in extra_names)

    @cached_property
    def text(self) -> str:
        """All of the text."""
        return "\n".join(text for _, text in self._sources).lower()

    @cached_property
    def definition_text(self) -> str:
        """The text without what only refers to a component, a bean or a property."""
        return "\n".join(_remove_uses(text, suffix) for suffix, text in self._sources).lower()

    @cached_property
    def _words(self) -> set[str]:
        words = {*re.findall(r"\w+", self.definition_text), *re.findall(r"[\w.-]+", self.definition_text)}
        return words | {word[3:] for word in words if word.startswith("get")}  # CDI names a producer after its getter

    def may_define(self, name: str) -> bool:
        """Return whether `name` occurs in `definition_text`."""
        name = name.lower()
        return name in self._words if re.fullmatch(r"[\w.-]+", name) else name in self.definition_text


def _remove_uses(text: str, suffix: str) -> str:
    """Return `text`, from a file with `suffix`, without its references."""
    if suffix == ".xml":
        return re.sub(_XML_USE, " ", text, flags=re.DOTALL)
    return re.sub(_JAVA_TOKEN, _replace_java_token, text, flags=re.DOTALL) if suffix == ".java" else text


def _replace_java_token(match: re.Match[str]) -> str:
    is_use = match["use"] or (match["string"] and re.match(_JAVA_USE, match["string"][:2000]))
    return " " if is_use else match[0]
