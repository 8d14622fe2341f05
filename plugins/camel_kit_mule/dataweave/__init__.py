"""Finds, parses and runs DataWeave scripts."""
