"""Reads Gradle builds without running them: the settings, the build scripts and the version catalog."""
