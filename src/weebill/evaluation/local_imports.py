"""The user's other files that a Python file of theirs depends on."""

import ast
from collections.abc import Iterator
from pathlib import Path


def local_imports(file: Path) -> list[Path]:
    """The modules beside the file that it imports, directly or not. A package counts with all its files."""
    file = file.expanduser().resolve()
    found, waiting = {file}, [file]
    while waiting:
        for name in _imported_names(waiting.pop()):
            module = file.parent / f"{name}.py"
            new = {module} if module.is_file() else set((file.parent / name).rglob("*.py"))
            waiting += new - found
            found |= new
    return sorted(found - {file})


def _imported_names(file: Path) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return  # Running the file says what is wrong with it.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
