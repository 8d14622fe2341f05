"""Decides when an earlier pass can be reused: for the whole project, or for one example."""
