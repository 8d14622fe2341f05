"""Reads a run's input as Markdown: a text file, a Word file, a PDF, or a directory of those."""
