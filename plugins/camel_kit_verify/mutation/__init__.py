"""Mutation testing: finds the small changes to a route that no example detects."""
