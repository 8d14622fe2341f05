"""The parser of Camel's XML DSL: plain route files, Spring and Blueprint."""
