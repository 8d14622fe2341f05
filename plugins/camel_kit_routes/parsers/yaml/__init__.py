"""The parser of Camel's YAML DSL."""
