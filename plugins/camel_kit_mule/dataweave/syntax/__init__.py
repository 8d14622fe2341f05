"""A parser for the common part of DataWeave 2."""
