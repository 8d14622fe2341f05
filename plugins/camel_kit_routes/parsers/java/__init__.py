"""The parser of the Java DSL. It evaluates a route builder's source without running it."""
