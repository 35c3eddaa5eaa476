"""The tools of a Model Context Protocol server. The SDK is imported only on connecting."""

from weebill.environments.mcp.server import McpServer

__all__ = ["McpServer"]
