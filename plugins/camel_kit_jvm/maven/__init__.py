"""Maven as a toolchain: cache keys, class paths, and scratch copies of a module with its parents and siblings."""
