"""What a worker may do in OpenCode. The last rule that matches wins."""

# `read` also covers the resources of every MCP server.
READABLE = {"*": "allow", "*.env": "deny", "*.env.*": "deny", "mcp:*": "deny"}
READ_ONLY = {"*": "deny", "read": READABLE, "glob": "allow", "grep": "allow"}
