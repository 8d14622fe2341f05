"""The safe options that a flow gets where its design is silent. See docs/delivery.md."""
