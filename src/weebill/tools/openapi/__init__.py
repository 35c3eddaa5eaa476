"""The operations of an OpenAPI document as tools."""

from weebill.tools.openapi.service import openapi_tools

__all__ = ["openapi_tools"]
