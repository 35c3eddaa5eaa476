"""Loads the tools that a user's Python file defines."""

from pathlib import Path
from typing import Any

from weebill.kernel.errors import InputError
from weebill.kernel.user_file import run_file
from weebill.tools.decorator import Tool, check_names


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
