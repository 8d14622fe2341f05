"""Reads the files of a Mule application, and never changes them."""
