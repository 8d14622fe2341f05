"""Observes what routes do with given inputs, and turns that into the expectations of examples."""
