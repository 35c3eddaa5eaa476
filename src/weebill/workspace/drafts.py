"""What a rewrite must fit in with, and why one can't be right."""

import ast
import json
import re
import tomllib
import warnings
from collections.abc import Callable, Collection
from itertools import islice
from pathlib import PurePosixPath

from weebill.workspace import intent
from weebill.workspace.blocks import CODE, SCRIPTS, bare, names_of, split_blocks
from weebill.workspace.excerpts import FileExcerpt
from weebill.workspace.project import Project

_PARSERS: dict[str, Callable[[str], object]] = {".py": ast.parse, ".json": json.loads, ".toml": tomllib.loads}
_NESTED_BY_INDENTATION = (".yml", ".yaml", "Makefile")
_STRING = re.compile(r"""'.*?'|".*?"|`.*?`""")
_IMPORTED = re.compile(r"""^import\b[^'"]*['"]([^'"]+)['"]""", re.MULTILINE)
_ELISION = re.compile(
    r"^[^\w\n]*(#|//|/\*|<!--) *(\.\.\.|…|(the )?rest of|(your|existing) code|(other|existing) methods).*",
    re.IGNORECASE | re.MULTILINE,
)
_LEAST_KEPT_SHARE = 0.6
_MOST_RELIED_ON, _LONGEST_RELIED_ON = 4, 200


def relied_on(excerpt: FileExcerpt) -> str:
    """The imports and short definitions above a part that it uses."""
    used = set(re.findall(r"\w+", excerpt.inner))
    found = (
        block.strip()
        for block in split_blocks(excerpt.before)
        if len(block) <= _LONGEST_RELIED_ON and bare(names_of(block)) & used
    )
    return "\n".join(islice(found, _MOST_RELIED_ON))


def fault_in(
    project: Project, name: str, part: FileExcerpt, new: str, task: str, planned: Collection[str]
) -> str | None:
    """Why the file's new text, with `part` rewritten, is not worth saving. `planned` files may come later."""
    old = part.whole
    if new == old or (_means_the_same(name, old, new) and not intent.is_about_layout(task)):
        return "It changes nothing."
    if not new.strip() or any(match[0] not in old for match in _ELISION.finditer(new)):
        return "It leaves code out."
    if not name.endswith(CODE) and _has_shrunk(part, new) and not intent.may_shrink(task):
        return "It leaves out much of the text."
    error = _parsed(name, new)
    if isinstance(error, Exception) and not (old.strip() and isinstance(_parsed(name, old), Exception)):
        return f"It is not valid: {str(error).replace('<unknown>, ', '') or 'it is nested too deeply'}."
    coming = {PurePosixPath(each).stem for each in planned}
    for module in _IMPORTED.findall(new) if name.endswith(SCRIPTS) else ():
        if module not in old and PurePosixPath(module).stem not in coming and _lacks(project, name, module):
            return f"It imports {module}, which this project does not have."
    return None


def _means_the_same(name: str, old: str, new: str) -> bool:
    """Whether only white space differs, and none that matters."""
    if old.split() != new.split():
        return False
    if name.endswith(_NESTED_BY_INDENTATION):
        return re.findall(r"(?m)^.*\S", old) == re.findall(r"(?m)^.*\S", new)
    was, now = (_parsed(name, text) for text in (old, new))
    if isinstance(was, ast.AST) and isinstance(now, ast.AST):
        return ast.dump(was) == ast.dump(now)
    return repr(was) == repr(now) and _STRING.findall(old) == _STRING.findall(new)


def _has_shrunk(part: FileExcerpt, new: str) -> bool:
    was, now = (len(re.findall(r"(?m)^.*\S", text)) for text in (part.whole, new))
    return now < was and len(new) - len(part.before + part.after) < _LEAST_KEPT_SHARE * len(part.inner)


def _lacks(project: Project, importer: str, module: str) -> bool:
    if module.startswith("."):
        return project.imported(importer, module) is None
    # Only in a page is a package sure to come from the manifest, and not from Node itself.
    is_package = project.packages and importer.endswith("x") and re.match(r"@?\w", module)
    return bool(is_package) and not any(f"{module}/".startswith(f"{each}/") for each in project.packages)


def _parsed(name: str, text: str) -> object:
    """What the text means, or the error in it. None for a language that is not known."""
    parse = _PARSERS.get(PurePosixPath(name).suffix)
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse(text) if parse else None
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return error
