"""The design spec: its model, its parser, its revisions and its plan."""
