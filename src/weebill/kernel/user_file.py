"""Runs a user's Python file, and says where it went wrong."""

import inspect
import sys
import traceback
import zlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from weebill.kernel.errors import InputError


def run_file(path: Path, purpose: str) -> ModuleType:
    """`purpose` is what messages call the file, such as `tools`."""
    try:
        file = path.expanduser().resolve()
        source = file.read_bytes()
    except OSError as error:
        raise InputError(f"Can't read the {purpose} file {path}: {error.strerror}.") from error
    # The file's own name could hide a real module, as `email.py` would.
    module = ModuleType(f"weebill_{purpose}_{zlib.crc32(bytes(file)):08x}")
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
        raise InputError(explain(error, path, file)) from error
    return module


def function_in(path: Path, purpose: str, name: str, form: str) -> Callable[..., Any]:
    """The file's function of this name, or else the only public one that it defines."""
    module = run_file(path, purpose)
    named: Callable[..., Any] | None = getattr(module, name, None)
    if callable(named):
        return named
    public = {
        key: value
        for key, value in vars(module).items()
        if inspect.isfunction(value) and value.__module__ == module.__name__ and not key.startswith("_")
    }
    if len(public) != 1:
        found = f" It defines {', '.join(public)}." if public else ""
        raise InputError(f"{path} needs a function {form}.{found}")
    return next(iter(public.values()))


def source_of(function: Callable[..., Any]) -> tuple[Path, int | None]:
    """Its file and first line."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return (Path(code.co_filename), code.co_firstlineno) if code else (Path(type(function).__name__), None)


def explain(error: BaseException, path: Path, file: Path) -> str:
    """The error and the line of `file` that it came from. `path` is the name that the user gave."""
    if isinstance(error, SyntaxError) and error.lineno:
        place = path if error.filename == str(file) else error.filename
        return f"{place}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
    ]
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return f"{path}, line {lines[-1]}: {cause}" if lines else f"{path}: {cause}"
