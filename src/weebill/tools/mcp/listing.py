"""A server's tools as a model is shown them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from weebill.kernel.toolset import ToolSpec
from weebill.tools.schemas import SchemaArguments, brief, tool_names

if TYPE_CHECKING:
    from mcp.types import Tool


@dataclass(frozen=True)
class ListedTool:
    spec: ToolSpec
    name: str
    """The server's own name for it."""
    arguments: SchemaArguments
    says_read_only: bool
    """Only a claim, so it never takes the place of approval."""


def list_tools(tools: Sequence["Tool"]) -> dict[str, ListedTool]:
    """By the name that the model sees."""
    shown = tool_names([tool.name for tool in tools])
    return {shown[tool.name]: _listed(tool, shown[tool.name]) for tool in tools}


def _listed(tool: "Tool", name: str) -> ListedTool:
    arguments = SchemaArguments(tool.input_schema)
    says_read_only = bool(tool.annotations and tool.annotations.read_only_hint)
    spec = ToolSpec(
        name,
        brief(tool.description or ""),
        arguments.parameters,
        side_effects=not says_read_only,
        is_vouched_for=says_read_only,
    )
    return ListedTool(spec, tool.name, arguments, says_read_only)
