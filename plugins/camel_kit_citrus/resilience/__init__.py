"""Derives the fault scenarios of the `resilience` check from a flow's examples, and parses their results."""
