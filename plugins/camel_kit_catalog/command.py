"""`camel-kit catalog`."""

import json
import re
from pathlib import Path

import click

from camel_kit_catalog import lookup
from camel_kit_catalog.catalog import ENTRY_KINDS, Catalog, open_catalog
from camel_kit_catalog.formatter import format_entry, format_search_results
from camel_kit_catalog.index_cache import create_isolated_context
from camel_kit_catalog.versions import RUNTIME_NAMES, choose_target
from camel_kit_core.api import build_option_layer, create_context, project_dir_option

_VERBS = ("search", "show", "list")


@click.command()
@click.argument("words", nargs=-1, metavar="[search|show|list] [KIND] [WORD]...")
@click.option("--kind", type=click.Choice(ENTRY_KINDS, case_sensitive=False), help="Only entries of this kind.")
@click.option("--option", "mentioning", default="", metavar="TEXT", help="Only the options that mention TEXT, in full.")
@click.option("--camel-version", metavar="V", help="Default: the project's, else the runtime's default.")
@click.option("--runtime", type=click.Choice(RUNTIME_NAMES), help="Default: the project's, else main.")
@click.option("--maven-repository", metavar="DIR", help="Maven's local repository, for the first fetch.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@project_dir_option
def catalog(
    words: tuple[str, ...],
    kind: str | None,
    mentioning: str,
    camel_version: str | None,
    runtime: str | None,
    maven_repository: str | None,
    as_json: bool,
    project_dir: Path,
) -> None:
    """Search Camel's catalog, or show a component, EIP, language or data format.

    A name alone is shown; other words are searched for. KIND is component, eip, language or dataformat.
    """
    context = create_context(project_dir)
    if maven_repository:
        layer = build_option_layer((), [f"maven.repository={maven_repository}"])
        context = context._replace(settings=context.settings.merge_layer(layer))
    camel_catalog = open_catalog(choose_target(project_dir, runtime, camel_version), create_isolated_context(context))
    verb, argument_kind, query = _parse_request(list(words), camel_catalog)
    kinds = tuple(filter(None, [kind or argument_kind])) or ENTRY_KINDS
    if verb == "show" and not query:
        raise click.UsageError("say what to show, such as `camel-kit catalog show kafka`")
    if verb == "show" or (not verb and (lookup.find_entries(camel_catalog, query, kinds) or (argument_kind and query))):
        entry = lookup.describe_entry(camel_catalog, query, kinds, mentioning)
        click.echo(json.dumps(entry) if as_json else format_entry(entry, is_verbose=bool(mentioning)))
        return
    results = lookup.search_entries(camel_catalog, query, kinds)
    if not results and not verb:
        raise lookup.build_not_found_error(camel_catalog, query, kinds)
    output = {
        "camelVersion": camel_catalog.target.camel_version,
        "runtime": camel_catalog.target.runtime,
        "results": results,
    }
    click.echo(
        json.dumps(output)
        if as_json
        else format_search_results(results) or lookup.build_not_found_error(camel_catalog, query, kinds).message
    )


def _parse_request(words: list[str], camel_catalog: Catalog) -> tuple[str, str, str]:
    """Split `words` into the verb, the kind and the query. `language` and `dataformat` are also component names."""
    verb = words.pop(0).lower() if words and words[0].lower() in _VERBS else ""
    kind = re.sub(r"[-_]|s$", "", words[0].lower()) if words else ""
    is_name = len(words) == 1 and (verb == "search" or (verb == "show" and camel_catalog.get_component(words[0])))
    if kind not in ENTRY_KINDS or is_name:
        return verb, "", " ".join(words)
    return verb, kind, " ".join(words[1:])
