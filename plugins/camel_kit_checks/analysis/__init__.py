"""Analyses of a route file that several rules share."""
