"""The implementation of `init` and `doctor`: plans, writes and checks the files that hosts load."""
