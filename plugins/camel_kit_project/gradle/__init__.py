"""Adds what the routes and the tests need to a Gradle build."""
