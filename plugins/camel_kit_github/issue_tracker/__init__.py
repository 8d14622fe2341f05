"""Reads issues and their labels, and writes comments and phase labels to them."""
