"""Plumbing that knows nothing of the pipeline: files, processes, the directory walk, logging and secrets."""
