"""Reads and updates an application's configuration properties."""
