"""The default endpoint options, in one module per family of components."""
