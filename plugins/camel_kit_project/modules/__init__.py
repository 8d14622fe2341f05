"""The modules of a multi-module build: which have Camel routes, and in which one a run works."""
