"""The output formats of `validate`."""
