"""The stages' work on in-place flows, whose routes are in the user's own files."""
