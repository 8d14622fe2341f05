"""The limits on the code under test: its environment variables, its memory and its network."""
