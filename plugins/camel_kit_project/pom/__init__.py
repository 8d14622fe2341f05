"""Generates a project's POM, or adds to the POM that the user maintains."""
