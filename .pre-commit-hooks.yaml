- id: camel-kit-validate
  name: camel-kit validate
  description: Find the mistakes in Camel routes, their properties and their build files.
  entry: camel-kit validate
  language: python
  # A change to one file can break another, so the whole project is checked.
  pass_filenames: false
  files: \.(ya?ml|properties|java|xml|gradle|kts|toml)$
