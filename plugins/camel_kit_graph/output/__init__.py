"""The output formats of the graph."""
