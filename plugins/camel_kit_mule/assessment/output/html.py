"""An assessment as one HTML page that needs no other file, no script and no network."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from camel_kit_graph.output.html import format_policy_hash, read_theme_style
from camel_kit_mule.assessment.output.text import describe_coverage, format_totals
lazy from camel_kit_mule.assessment.model import Portfolio

_STATIC_DIRECTORY = Path(__file__).with_name("static")


def format_html(portfolio: Portfolio) -> str:
    style = read_theme_style() + (_STATIC_DIRECTORY / "page.css").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string((_STATIC_DIRECTORY / "page.html.j2").read_text(encoding="utf-8")).render(
        portfolio=portfolio,
        style=style,
        policy=f"default-src 'none'; style-src {format_policy_hash(style)}",
        format_totals=format_totals,
        describe_coverage=describe_coverage,
        flow_indexes={
            item.path: {flow.name: index for index, flow in enumerate(item.flows)} for item in portfolio.applications
        },
    )
