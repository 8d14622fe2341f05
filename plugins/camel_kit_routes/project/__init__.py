"""Loading a project for `validate` and `graph`: its modules, and their builds, properties and route files."""
