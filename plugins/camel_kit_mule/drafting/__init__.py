"""Drafts the design of a migration."""
