"""Loads the tools that a user's Python file defines."""

import os
from pathlib import Path
from typing import Any

from weebill.kernel.errors import InputError
from weebill.kernel.spec import AgentSpec
from weebill.kernel.user_file import run_file
from weebill.tools.decorator import Tool, as_tool, check_names


def load_tools(path: Path) -> list[Tool[..., Any]]:
    """Run the file and return its `@tool`s, imported ones included, in the order they appear."""
    module = run_file(Path(path), "tools")
    # A tool with two variable names is still one tool.
    tools = list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, Tool)))
    if not tools:
        raise InputError(
            f"{path} has no tools. Add `from weebill import tool` and put @tool above a function."
        )
    check_names(tools)
    return tools


def functions_of(spec: AgentSpec) -> list[Tool[..., Any]]:
    """All the tools that the options name, but for those of MCP servers."""
    functions = []
    if spec.openapi or spec.openapi_url or spec.openapi_header:
        from weebill.tools.openapi import tools_in  # Its libraries are slow to import.

        functions += tools_in(spec)
    for each in spec.tools:
        functions += load_tools(Path(each)) if isinstance(each, str | os.PathLike) else [as_tool(each)]
    check_names(functions)
    return functions
