"""The JVM daemon: a process that outlives a command, so that the next one calls the harness without starting a JVM."""
