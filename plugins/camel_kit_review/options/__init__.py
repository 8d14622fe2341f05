"""Decides which options a route may add to the design's endpoint URIs."""
