"""Converts MUnit tests to examples, by static analysis."""
