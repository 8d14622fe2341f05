"""An endpoint's options: their names, their values and their combinations."""

import re
from functools import lru_cache
lazy from collections.abc import Callable, Iterator

from camel_kit_catalog.schemes import APACHE_HTTP_SCHEMES
from camel_kit_checks import snippets
from camel_kit_core.api import is_secret_name
from camel_kit_routes.problems import Problem
from camel_kit_routes.simple import find_syntax_problems, parse_template
from camel_kit_routes.suggestions import find_suggestion
from camel_kit_routes.uris import unwrap_raw_value
from camel_kit_routes.values import has_open_values, is_enforced, normalize_option_name, suggest_value_fix
lazy from camel_kit_catalog.catalog import Catalog, CatalogEntry
lazy from camel_kit_routes.uris import EndpointRole, EndpointUri

# Every endpoint binds these, whether or not the catalog lists them.
_UNIVERSAL_OPTIONS = frozenset(
    {"hash", "autowiredenabled", "bridgeerrorhandler", "lazystartproducer", "exchangepattern", "exceptionhandler"}
)
# The catalog does not mark them as lenient, but they accept further options as parameters.
_UNLISTED_LENIENT_SCHEMES = frozenset({"xslt", "xslt-saxon", "xj", "rest-openapi", "knative"})
# The catalog lists these for the `http` component only, but each endpoint reads them too, and that value wins.
_HTTP_TIMEOUTS = ("connectionRequestTimeout", "connectTimeout", "responseTimeout", "soTimeout")
_DELEGATING_SCHEMES = frozenset({"kamelet", "stub", "master", "webhook", "zookeeper-master"})
_EVALUATING_SCHEME_PREFIXES = (
    "aws",
    "azure",
    "google",
    "minio",
    "ibm",
    "exec",
    "bean",
    "sql",
    "micrometer",
    "opentelemetry",
    "mongo",
)
_FILE_EXPRESSION_OPTIONS = frozenset(
    {"fileName", "tempFileName", "move", "moveFailed", "preMove", "moveExisting", "idempotentKey", "doneFileName"}
    | {"sortBy", "filterFile", "filterDirectory"}
)
_EVALUATED_DESCRIPTION = r"(?i)simple|expression|dynamic|\$\{"


def check_options(
    uri: EndpointUri, role: EndpointRole, is_dynamic: bool, catalog: Catalog, get_line: Callable[[str], int], dsl: str
) -> Iterator[Problem]:
    """Report the unknown, misused and invalid options of `uri`. The parameters are those of `check_uri`."""
    options_by_key = _index_options(
        catalog, uri.scheme, uri.path.partition(":")[0] if uri.scheme == "dataformat" else ""
    )
    for name, raw_value in uri.options.items():
        if not name or "{" in name:
            continue
        value, line = unwrap_raw_value(raw_value), get_line(name)
        canonical_name, option = options_by_key.get(normalize_option_name(name), (name, None))
        if option is None:
            yield from _check_unknown_option(name, uri, catalog, line)
        elif option["kind"] == "path":
            is_same = value in re.split(r"[:/]+", uri.path) or value == uri.path
            message = f"{name} is part of the path, which uri already gives"
            fix = "put its value in the URI's path only"
            if dsl == "yaml":
                fix = f"write `uri: {uri.scheme}` alone with {name} under `parameters`, or put its value in uri only"
            yield Problem("endpoint-syntax", line, message, fix, not is_same or uri.scheme in {"file", "direct", "sql"})
            continue
        else:
            yield from _check_option_usage(canonical_name, option, uri.scheme, role, line)
        if "${" in value:
            yield from (
                () if is_dynamic else _check_option_expression(canonical_name, value, option, uri.scheme, catalog, line)
            )
        elif option and "{{" not in value and (fix := _suggest_option_value(canonical_name, value, option, dsl)):
            displayed = (
                "this value" if option.get("secret") or is_secret_name(name) else repr(value.partition("?")[0][:60])
            )
            yield Problem(
                "option-value",
                line,
                f"{name} of {uri.scheme} cannot be {displayed}",
                fix,
                is_enforced(uri.scheme, option),
            )
    yield from _check_option_combinations(uri, options_by_key, get_line)


@lru_cache(maxsize=256)
def _index_options(catalog: Catalog, scheme: str, dataformat: str) -> dict[str, tuple[str, CatalogEntry]]:
    """Return the name and entry of each option of `scheme`, and of `dataformat` if given, by normalized name."""
    component = catalog.get_component(scheme) or {}
    methods = (method for api in component.get("apiProperties", {}).values() for method in api["methods"].values())
    untyped = [name for method in methods for name in method.get("properties", ())]
    untyped += (catalog.get_dataformat(dataformat) or {}).get("properties", ()) if dataformat else ()
    options = {key: {"kind": "parameter", "type": "string", "description": "dynamic"} for key in untyped}
    if scheme in APACHE_HTTP_SCHEMES:
        options |= {name: {"kind": "parameter", "type": "integer"} for name in _HTTP_TIMEOUTS}
    return {normalize_option_name(name): (name, option) for name, option in (options | component["properties"]).items()}


def _check_unknown_option(name: str, uri: EndpointUri, catalog: Catalog, line: int) -> Iterator[Problem]:
    """Report the option `name` of `uri`, which the catalog lacks, unless the component accepts it anyway."""
    scheme = uri.scheme
    component = catalog.get_component(scheme) or {}
    options, on_component = component["properties"], component.get("componentProperties", {})
    head = re.split(r"[.\[]", name)[0]
    prefixes = tuple(option["prefix"] for option in options.values() if option.get("prefix"))
    is_nested = head != name and (head == "configuration" or options.get(head, {}).get("type") == "object")
    if (
        scheme in _DELEGATING_SCHEMES
        or normalize_option_name(name) in _UNIVERSAL_OPTIONS
        or name.startswith(prefixes)
        or is_nested
    ):
        return
    names = [key for key, option in options.items() if option["kind"] != "path"]
    names += _HTTP_TIMEOUTS if scheme in APACHE_HTTP_SCHEMES else ()
    as_property = f"set camel.component.{scheme}.{name} in application.properties"
    if component.get("lenientProperties") or scheme in _UNLISTED_LENIENT_SCHEMES:
        suggestion = find_suggestion(name, names, 0.85) if len(name) > 6 else None
        if name in on_component or suggestion:
            message = f"{scheme} has no endpoint option {name}, and passes it on as a parameter"
            yield Problem(
                "option-near-miss", line, message, as_property if name in on_component else f"write {suggestion}"
            )
    elif name in on_component:
        message = f"{name} is an option of the {scheme} component, and not of its endpoints"
        yield Problem("unknown-option", line, message, as_property, "configuration" not in on_component)
    else:
        message, fix = f"{scheme} has no option {name[:60]}", _suggest_option(name, names, options)
        yield Problem("unknown-option", line, message, fix, is_misspelling=bool(find_suggestion(name, names, 0.9)))


def _suggest_option(name: str, names: list[str], options: dict[str, CatalogEntry]) -> str:
    """Return a fix for the unknown option `name`, chosen from `names`, which `options` describes."""
    if name.startswith("amp;"):
        return "write & in place of &amp;"
    if suggestion := find_suggestion(name.removeprefix("consumer."), names):
        return f"write {suggestion}"
    # Otherwise list the common options, first those whose description contains a word of `name`.
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]{4,}", name)]
    common_names = [key for key in names if "advanced" not in options[key].get("group", "")] or names
    common_names.sort(
        key=lambda key: -sum(word in f"{key} {options[key].get('description')}".lower() for word in words)
    )
    return f"write one of {', '.join(common_names[:8])}; `camel-kit catalog` lists them all"


def _check_option_usage(
    name: str, option: CatalogEntry, scheme: str, role: EndpointRole, line: int
) -> Iterator[Problem]:
    """Report the option `name` if its entry `option` is deprecated, or is not for `role`."""
    if option.get("deprecated"):
        fix = option.get("deprecationNote") or "remove it, or see the component's page for its successor"
        yield Problem("deprecated", line, f"{name} of {scheme} is deprecated", fix)
    other, label = "producer" if role == "consumer" else "consumer", option.get("label", "")
    if (
        other in label
        and role not in label
        and "common" not in label
        and normalize_option_name(name) not in _UNIVERSAL_OPTIONS
    ):
        yield Problem("option-role", line, f"{name} is for a {scheme} {other}, and this is a {role}", "remove it")


def _suggest_option_value(name: str, value: str, option: CatalogEntry, dsl: str) -> str:
    """Return a fix if `value` is invalid for the option `name`, whose entry is `option`, and otherwise ""."""
    kind = option["type"]
    if value[:1] == "#":
        return ""
    if "?" in value and "=" in value and kind != "string":
        return "join options with &: a URI has one ?"
    if "enum" in option:
        is_list = option.get("javaType", "").startswith(("java.util", "java.lang.String")) and "," in value
        return "" if is_list or has_open_values(name, option) else suggest_value_fix(value, kind, option["enum"])
    if kind == "object" and not option.get("multiValue") and is_bean_type(option["javaType"]):
        bean = value if re.fullmatch(r"[a-z][A-Za-z]*", value) and not is_secret_name(name) else "name"
        return snippets.BEAN_OPTION.format_for(dsl, name=name, bean=bean)
    if name in {"include", "exclude"} and value[:1] == "*":
        return f"write a regular expression, such as .{value.replace('.', '[.]')}, or use antInclude"
    return suggest_value_fix(value, kind)


def is_bean_type(java_type: str) -> bool:
    """Return whether a value of `java_type` is known to be a bean reference. Camel converts text to most types."""
    return java_type.endswith(
        (
            "DataSource",
            "Factory",
            "Repository",
            "Strategy",
            "Manager",
            "ExecutorService",
            "Client",
            "Processor",
            "ContextParameters",
            "Handler",
            "Formatter",
            "Binding",
            "Configurer",
            "Converter",
        )
    )


def _check_option_expression(
    name: str, value: str, option: CatalogEntry | None, scheme: str, catalog: Catalog, line: int
) -> Iterator[Problem]:
    """Check `${...}` in `value`, that of the option `name` in a URI that is not dynamic."""
    if (
        option
        and name in _FILE_EXPRESSION_OPTIONS
        and "tempFileName" in (catalog.get_component(scheme) or {})["properties"]
    ):
        syntax_problems = find_syntax_problems(parse_template(value), False, catalog) if "{{" not in value else ()
        yield from (
            Problem(syntax_problem.rule, line, syntax_problem.message, syntax_problem.fix)
            for syntax_problem in syntax_problems
        )
        return
    is_text = option is None or option["type"] in {"string", "object"}
    if scheme in _DELEGATING_SCHEMES or (
        is_text
        and option
        and re.search(_EVALUATED_DESCRIPTION, f"{option.get('description')} {option.get('javaType')}")
    ):
        return
    if not (is_text and scheme.startswith(_EVALUATING_SCHEME_PREFIXES)):
        fix = "write toD in place of to; for a property, write {{name}}"
        yield Problem("dynamic-uri", line, f"${{...}} is not evaluated in {name}, and is taken as text", fix)


def _check_option_combinations(
    uri: EndpointUri, options_by_key: dict[str, tuple[str, CatalogEntry]], get_line: Callable[[str], int]
) -> Iterator[Problem]:
    """Report the options of `uri` that exclude each other, and a missing cron schedule."""
    options = uri.options
    if options.get("delete") == "true" and "move" in options and "tempfilename" in options_by_key:
        yield Problem("conflicting-options", get_line("move"), "a file cannot be both deleted and moved", "keep one")
    if uri.scheme == "cron" and "schedule" not in options:
        fix = "add the option schedule, with a value such as 0 0/5 * * * ?"
        yield Problem("endpoint-required", get_line(""), "cron needs schedule", fix)
