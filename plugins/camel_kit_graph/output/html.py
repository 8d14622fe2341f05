"""The graph as one HTML page that needs no other file and no network."""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template

from camel_kit_graph.output.json import build_document
from camel_kit_graph.output.text import format_totals
lazy from camel_kit_graph.analysis.impact import Impact
lazy from camel_kit_graph.model import ProjectGraph

_SCRIPT_FILES = ("layout.js", "model.js", "diagram.js", "page.js")


def format_html(graph: ProjectGraph, impact: Impact | None) -> str:
    """Return the page of `graph`, which opens at `impact` if there is one."""
    style = read_theme_style() + _read_static_file("page.css")
    script = "\n".join(['"use strict";', *map(_read_static_file, _SCRIPT_FILES)])
    return Template(_read_static_file("page.html")).substitute(
        title=escape(graph.name),
        totals=format_totals(graph),
        policy=f"default-src 'none'; style-src {format_policy_hash(style)}; script-src {format_policy_hash(script)}",
        style=style,
        script=script,
        # With no `<`, no text of the project can end the element that holds the data.
        data=json.dumps(build_document(graph, impact), separators=(",", ":")).replace("<", "\\u003c"),
    )


def read_theme_style() -> str:
    """Return the CSS that defines the colours and the font of a generated page."""
    return _read_static_file("theme.css")


def _read_static_file(name: str) -> str:
    return (Path(__file__).with_name("static") / name).read_text(encoding="utf-8")


def format_policy_hash(source: str) -> str:
    """Return the entry with which a Content Security Policy allows the inline style or script `source`."""
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
