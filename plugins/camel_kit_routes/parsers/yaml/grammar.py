"""The schemas of the YAML DSL's mappings, derived once for each catalog and cached beside it."""

from contextlib import suppress
lazy from pathlib import Path

from camel_kit_catalog.index_cache import open_cached_index
from camel_kit_catalog.index_file import CorruptIndexError, serialize_index
from camel_kit_routes.parsers.yaml.schema import NodeSchema
lazy from camel_kit_catalog.catalog import Catalog
lazy from camel_kit_core.api import log_debug, write_atomically
lazy from camel_kit_routes.parsers.yaml.schema_builder import build_node_schemas

# Increment it whenever `schema_builder` changes its output.
_LAYOUT_VERSION = 4
_SECTION = "shapes"


class YamlGrammar(dict[str, NodeSchema]):
    """The schemas by name. Each is loaded on first use."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._path = catalog.cache_directory / f"grammar-{_LAYOUT_VERSION}.index"
        self._index = open_cached_index(self._path)

    def __missing__(self, name: str) -> NodeSchema:
        if self._index:
            with suppress(CorruptIndexError):
                self[name] = NodeSchema(*self._index.load_record(_SECTION, name))
                return self[name]
        log_debug(__name__, "deriving the YAML grammar for %s", self._path)
        schemas = build_node_schemas(self._catalog)
        self.update(schemas)
        records = {key: tuple(schema) for key, schema in schemas.items()}
        with suppress(OSError):  # a read-only cache only costs time
            write_atomically(self._path, serialize_index({_SECTION: records}))
        return schemas[name]


_grammars: dict[Path, YamlGrammar] = {}


def get_grammar(catalog: Catalog) -> YamlGrammar:
    """Return the grammar for the Camel version and the runtime of `catalog`."""
    if catalog.cache_directory not in _grammars:
        _grammars[catalog.cache_directory] = YamlGrammar(catalog)
    return _grammars[catalog.cache_directory]
