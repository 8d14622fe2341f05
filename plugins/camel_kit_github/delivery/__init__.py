"""Delivers a completed run as a pull request."""
