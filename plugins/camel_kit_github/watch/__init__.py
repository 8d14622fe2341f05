"""The `watch` command's polling loop and its scheduling of issues."""
