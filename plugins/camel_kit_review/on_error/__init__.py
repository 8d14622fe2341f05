"""Compares a route file's error handling with the flow's `onError`."""
