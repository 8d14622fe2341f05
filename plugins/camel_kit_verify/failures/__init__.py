"""Converts the output of Maven, the compiler and Camel to classified findings."""
