"""Generates inputs for a flow from its source, with no model. The oracle computes what they must produce."""
