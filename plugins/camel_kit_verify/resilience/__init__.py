"""The `resilience` check: runs the fault scenarios of a design, and converts their results to evidence."""
