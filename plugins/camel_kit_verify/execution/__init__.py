"""Assembles the files under test, and runs them in the JVM daemon or through Maven."""
