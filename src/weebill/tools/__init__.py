"""Tool use: Python functions and MCP servers, approval, and the strategy that drives them."""
