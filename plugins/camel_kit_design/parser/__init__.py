"""Converts the YAML blocks of a design spec into the model, and reports each error with its line."""
