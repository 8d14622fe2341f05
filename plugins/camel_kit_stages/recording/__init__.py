"""Records what the routes of an existing project do, as the examples of in-place flows."""
