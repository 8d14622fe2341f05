"""Repairs that need no model. They change the design that generation reads, never the design's text."""
