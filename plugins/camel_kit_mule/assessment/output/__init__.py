"""The formats of an assessment."""
