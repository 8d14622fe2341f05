"""Provides the modules that a script imports: the application's own, and replacements for Mule's."""

import base64
import re
lazy from collections.abc import Iterable, Mapping

from attrs import frozen

from camel_kit_mule.dataweave.engine_bindings import REFERENCE_START
from camel_kit_mule.dataweave.engine_errors import EngineError
from camel_kit_mule.dataweave.engine_source import (
    find_in_code,
    format_literal,
    is_declared,
    mask_literals,
    replace_in_code,
    search_code,
    split_script,
)
from camel_kit_mule.dataweave.engine_values import JAVA_MODULE
from camel_kit_mule.source.literal_secrets import replace_literal_secrets
from camel_kit_mule.source.model import PLACEHOLDER_PATTERN, resolve_placeholders
from camel_kit_mule.source.reader import find_resource
lazy from camel_kit_mule.source.model import Application

MAX_RESOURCE_BYTES = 1 << 20
_VOLATILE_CALL = rf"{REFERENCE_START}(?:\w+::)*(now|today|tomorrow|yesterday|uuid|random|randomInt)\s*\("
_VOLATILE_MODULE = r"\bdw::util::Timer\b"
_PROPERTY_CALL = r"""\bp\s*\(\s*(?:(["'])([^"'$\\]*)\1\s*\))?"""


@frozen
class FixedValues:
    """The results of the functions that otherwise differ on each call."""

    now: str  # ISO 8601, with an offset
    random: float
    uuid: str


# They differ in every field of the date and the time, in being a weekend, and in every variable digit of the UUID.
CONTRASTING_VALUES = (
    FixedValues("2001-03-04T05:06:07.089Z", 0.0123456789, "01234567-89ab-4cde-8f01-23456789abcd"),
    FixedValues("2098-10-22T18:47:52.961Z", 0.9876543210, "fedcba98-7654-4321-b0fe-dcba98765432"),
)


def load_sources(application: Application, script: str, properties: Mapping[str, str]) -> dict[str, str]:
    """Return the modules of `application` that `script` refers to, directly or not, by their path in the engine."""
    sources: dict[str, str] = {}
    pending = [script]
    while pending:
        code = mask_literals(pending.pop())
        names = re.findall(r"\b(?:import|from)\s+(\w+(?:::\w+)*+)|\b((?:\w+::)++)", code)
        for name in dict.fromkeys(imported or qualifier[:-2] for imported, qualifier in names):
            path = f"/{name.replace('::', '/')}.dwl"
            if path not in sources and (content := read_resource(application, path)) is not None:
                source = resolve_placeholders(content.decode("utf-8-sig", errors="replace"), properties)
                sources[path] = _declare_implicit_inputs(source)
                pending.append(source)
    return sources


def _declare_implicit_inputs(source: str) -> str:
    """Return `source` with the inputs that a mapping has in Mule. They are the parameters of its function `main`."""
    header, body = split_script(source)
    names = [name for name in ("payload", "attributes", "vars") if search_code(rf"{REFERENCE_START}{name}\b", source)]
    undeclared = [name for name in names if not search_code(rf"\b(?:input|var)\s+{name}\b", header)]
    directives = "".join(f"\ninput {name} application/json" for name in undeclared)
    return f"{header}{directives}\n---{body}" if header else source


def read_resource(application: Application, name: str) -> bytes | None:
    """Return the class-path resource `name` of `application`, with dummy values for its secrets, or None."""
    try:
        path = find_resource(application.root, name)
        if path and path.stat().st_size > MAX_RESOURCE_BYTES:
            raise EngineError(f"the resource {name} is larger than {MAX_RESOURCE_BYTES} bytes")
        return replace_literal_secrets(application, path.read_bytes().decode()).encode() if path else None
    except UnicodeDecodeError as error:
        return error.object
    except OSError as error:
        raise EngineError(f"the resource {name} cannot be read: {error.strerror}") from error


def is_volatile(source: str) -> bool:
    """Return whether `source` reads the clock or a random value."""
    return bool(search_code(f"{_VOLATILE_CALL}|{_VOLATILE_MODULE}", source))


def redirect_calls(source: str, fixed_values: FixedValues | None) -> str:
    """Return `source` with calls of our replacements for `p`, `readUrl` and, with `fixed_values`, `now` and others."""
    if match := search_code(r"\bjava!\w+(?:::\w+)*", source):
        raise EngineError(f"the DataWeave engine cannot call {match[0]}")
    if match := PLACEHOLDER_PATTERN.search(source):
        raise EngineError(f"the property {match[1]} has no value")
    if fixed_values and search_code(_VOLATILE_MODULE, source):
        raise EngineError("the results of dw::util::Timer cannot be fixed")

    def redirect_call(match: re.Match[str]) -> str:
        module = {"p": "Mule", "readUrl": "CamelKitResources"}.get(match[1], "CamelKitFixed")
        return match[0] if is_declared(match[1], source) else f"{module}::{match[1]}("

    redirected = replace_in_code(rf"{REFERENCE_START}(?:dw::Core::)?(p|readUrl)\s*\(", redirect_call, source)
    return replace_in_code(_VOLATILE_CALL, redirect_call, redirected) if fixed_values else redirected


def build_support_modules(
    sources: Iterable[str],
    properties: Mapping[str, str],
    resources: Mapping[str, bytes],
    fixed_values: FixedValues | None,
) -> dict[str, str]:
    """Return the modules that `sources`, the results of `redirect_calls`, need. `resources` are by URL."""
    keys = {match[2] for source in sources for match in find_in_code(_PROPERTY_CALL, source)}
    values = {key: value for key, value in properties.items() if key in keys or None in keys or not keys}
    resolved = {key: resolve_placeholders(value, properties) for key, value in values.items()}
    mule_module = f"fun p(name: String): Any = {format_literal(resolved)}[name]"
    encoded = {url: base64.b64encode(content).decode() for url, content in resources.items()}
    modules = {
        "/Mule.dwl": mule_module,
        "/dw/Mule.dwl": mule_module,
        "/CamelKitJava.dwl": JAVA_MODULE,
        # For any other URL, the security manager denies the call of `dw::Core::readUrl`, and logs the URL.
        "/CamelKitResources.dwl": f"""
            var contents: Object = {format_literal(encoded)}
            fun readUrl(url: String, contentType: String = "application/dw", readerProperties: Object = {{}}): Any =
              if (contents[url] == null) dw::Core::readUrl(url, contentType, readerProperties)
              else read(dw::core::Binaries::fromBase64(contents[url] as String), contentType, readerProperties)
        """,
    }
    if fixed_values:
        modules["/CamelKitFixed.dwl"] = f"""
            fun now(): DateTime = |{fixed_values.now}|
            fun today(): Date = now() as Date
            fun tomorrow(): Date = today() + |P1D|
            fun yesterday(): Date = today() - |P1D|
            fun uuid(): String = {format_literal(fixed_values.uuid)}
            fun random(): Number = {fixed_values.random}
            fun randomInt(bound: Number): Number = floor(random() * bound)
        """
    return modules
