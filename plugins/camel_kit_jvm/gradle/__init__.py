"""Runs Gradle, and resolves the class path of a Gradle project."""
