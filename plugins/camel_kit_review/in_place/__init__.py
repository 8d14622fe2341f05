"""The review of a route in a file of the user's, which applies only to what a run changes."""
