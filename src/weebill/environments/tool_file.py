"""Loads the tools that a user's Python file defines."""

import sys
import traceback
import zlib
from pathlib import Path
from types import ModuleType
from typing import Any

from weebill.core.errors import InputError
from weebill.environments.tools import Tool, check_names


def load_tools(path: Path) -> list[Tool[..., Any]]:
    """Run the file and return its `@tool`s, imported ones included, in the order they appear."""
    module = _run_file(Path(path))
    # A tool with two variable names is still one tool.
    tools = list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, Tool)))
    if not tools:
        raise InputError(
            f"{path} has no tools. Add `from weebill import tool` and put @tool above a function."
        )
    check_names(tools)
    return tools


def _run_file(path: Path) -> ModuleType:
    try:
        file = path.expanduser().resolve()
        source = file.read_bytes()
    except OSError as error:
        raise InputError(f"Can't read the tools file {path}: {error.strerror}.") from error
    # The file's own name could hide a real module, as `email.py` would.
    module = ModuleType(f"weebill_tools_{zlib.crc32(bytes(file)):08x}")
    module.__file__ = str(file)
    # Dataclasses and pydantic look the module up by name.
    sys.modules[module.__name__] = module
    # As for a script. It stays, because a tool may import a sibling only when it is called.
    if str(file.parent) not in sys.path:
        sys.path.insert(0, str(file.parent))
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        sys.modules.pop(module.__name__, None)
        raise InputError(_explain(error, path, file)) from error
    return module


def _explain(error: BaseException, path: Path, file: Path) -> str:
    if isinstance(error, SyntaxError) and error.lineno:
        place = path if error.filename == str(file) else error.filename
        return f"{place}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
    ]
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return f"{path}, line {lines[-1]}: {cause}" if lines else f"{path}: {cause}"
