"""Finds and removes the message headers that can redirect a producer."""
