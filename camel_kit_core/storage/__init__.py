"""The files of a run: its state and migrations, its blobs, its workspace, and their publication."""
