"""The stages of a run of the kind "migrate"."""
