"""A proposed change, and the facts that can show it to be wrong before anything is run."""

import ast
import builtins
import json
import re
import symtable
import sys
import tomllib
import typing
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import yaml

from weebill.kernel.episode import Step
from weebill.workspace.mentions import holds
from weebill.workspace.merging import DraftError
from weebill.workspace.outline import SCRIPTS, parsed, with_imports
from weebill.workspace.project import Project

UNCHANGED = "It changes nothing."

_IMPORTED = re.compile(r"""^import\b[^'"]*['"]([^'"]+)['"]""", re.MULTILINE)
_ELISION = re.compile(r"^[^\w\n]*(#|//|/\*|<!--) *(\.\.\.|…).*", re.MULTILINE)


@dataclass
class Draft:
    """The new text of each file. `step` holds the reply that completed it, if that is not yet on record."""

    texts: dict[str, str]
    step: Step = field(default_factory=Step)
    remark: str = ""
    """What the answer should say besides the diff."""
    failure: str = ""
    """The check's output, once it has failed on this draft."""


def vetted(project: Project, name: str, old: str, new: str, coming: Collection[str] = ()) -> str:
    """The new text, with any import of the standard library that it lacks. Raises DraftError.

    `coming` holds the other files that the same draft makes.
    """
    if new == old:
        raise DraftError(UNCHANGED)
    if any(match[0] not in old for match in _ELISION.finditer(new)):
        raise DraftError("It leaves code out.")
    if error := _error_in(name, new):
        if not (old.strip() and _error_in(name, old)):
            raise DraftError(f"It is not valid: {error}.")
    elif name.endswith(".py"):
        return _with_its_imports(project, name, old, new)
    stems = {PurePosixPath(each).stem for each in coming}
    for module in _IMPORTED.findall(new) if name.endswith(SCRIPTS) else ():
        if module not in old and PurePosixPath(module).stem not in stems and _lacks(project, name, module):
            raise DraftError(f"It imports {module}, which this project does not have.")
    return new


def _with_its_imports(project: Project, name: str, old: str, new: str) -> str:
    imports = []
    for missing in [] if "import *" in new else sorted(_undefined(new) - _undefined(old)):
        if missing in sys.stdlib_module_names and re.search(rf"\b{missing}\.\w", new):
            imports.append(f"import {missing}")
        elif missing in typing.__all__:
            imports.append(f"from typing import {missing}")
        else:
            raise DraftError(f"It uses `{missing}`, which is not defined.")
    for member in set(re.findall(r"\bself\.(\w+)", new)) - set(re.findall(r"\w+", old)):
        is_made = re.search(rf"\bself\.{member}\b[^=\n(]*=[^=]|\bdef {member}\b", new)
        if not (is_made or "unittest" in new or holds(project.source, member)):
            raise DraftError(f"It uses `self.{member}`, which is not defined.")
    for function, keyword in _keywords(new) - _keywords(old):
        signatures = re.findall(rf"(?s)\bdef {function}\(.*?\)(?: ->[^:]*)?:\n", f"{project.source}\n{new}")
        if signatures and not any("**" in each or holds(each, keyword) for each in signatures):
            raise DraftError(f"`{function}` takes no `{keyword}`.")
    return with_imports(name, new, imports)


def _keywords(text: str) -> set[tuple[str, str]]:
    """Each plain function that is called, with each keyword that it is given."""
    if _error_in(".py", text):
        return set()
    with warnings.catch_warnings(action="ignore"):
        calls = [each for each in ast.walk(ast.parse(text)) if isinstance(each, ast.Call)]
    return {
        (call.func.id, each.arg)
        for call in calls
        if isinstance(call.func, ast.Name) and call.func.id not in dir(builtins)
        for each in call.keywords
        if each.arg
    }


def _undefined(text: str) -> set[str]:
    if _error_in(".py", text):
        return set(re.findall(r"\w+", text))
    with warnings.catch_warnings(action="ignore"):
        tables = [top := symtable.symtable(text, "", "exec")]
    used, known = set[str](), {*dir(builtins), "__file__"}
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if table is top or symbol.is_global():
                is_bound = symbol.is_assigned() or symbol.is_imported()
                (known if is_bound else used).add(symbol.get_name())
    return used - known


def _lacks(project: Project, importer: str, module: str) -> bool:
    if module.startswith("."):
        return project.imported(importer, module) is None
    # Only in a page is a package sure to come from the manifest, and not from Node itself.
    is_package = project.packages and importer.endswith("x") and re.match(r"@?\w", module)
    return bool(is_package) and not any(f"{module}/".startswith(f"{each}/") for each in project.packages)


def _error_in(name: str, text: str) -> str | None:
    if name.endswith(SCRIPTS):
        return "it has a syntax error" if parsed(name, text).has_error else None
    parsers: dict[str | tuple[str, ...], Callable[[str], object]] = {
        ".py": lambda code: compile(ast.parse(code), "", "exec", dont_inherit=True),
        ".json": json.loads,
        ".toml": tomllib.loads,
        (".yml", ".yaml"): lambda settings: list(yaml.compose_all(settings, yaml.SafeLoader)),
    }
    try:
        with warnings.catch_warnings(action="ignore"):
            for ending, parse in parsers.items():
                if name.endswith(ending):
                    parse(text)
    except (SyntaxError, ValueError, yaml.YAMLError, RecursionError, MemoryError) as error:
        return str(getattr(error, "msg", error)).partition("\n")[0] or "it is nested too deeply"
    return None
