"""Route parsers, one subpackage for each DSL."""
