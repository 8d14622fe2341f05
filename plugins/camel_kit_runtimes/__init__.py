"""The built-in runtimes. Each subpackage is a plugin."""
