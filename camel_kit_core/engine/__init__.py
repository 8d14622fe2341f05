"""The engine: the I/O that executes the controller's effects."""
