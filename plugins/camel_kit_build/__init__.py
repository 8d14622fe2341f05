"""The shape of a project, read without a JVM: its build tool, its modules and what its build file declares."""
