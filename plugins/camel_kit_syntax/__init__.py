"""Reading and editing YAML, XML and properties files, with line numbers."""
