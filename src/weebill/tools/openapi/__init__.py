"""The operations of an OpenAPI document as tools."""

from weebill.tools.openapi.service import openapi_tools, tools_in

__all__ = ["openapi_tools", "tools_in"]
