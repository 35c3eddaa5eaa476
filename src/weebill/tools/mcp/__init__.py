"""The tools of a Model Context Protocol server. The SDK is imported only on connecting."""

from weebill.tools.mcp.server import McpServer

__all__ = ["McpServer"]
