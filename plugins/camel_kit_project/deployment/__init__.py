"""Generates what a new project needs in production: the launcher, the Dockerfile, the README and the schema."""
