"""Assesses Mule applications, with no model, JVM or network."""
