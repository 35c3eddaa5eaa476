"""Make a model's rewrite fit to be saved: put back what it forgot, and turn down what can't be right."""

import ast
import json
import re
import textwrap
import tomllib
import warnings
from collections.abc import Callable, Collection
from difflib import SequenceMatcher
from itertools import islice, takewhile
from pathlib import PurePosixPath

from weebill.environments.workspace.excerpts import CLOSES, Excerpt, defined_name
from weebill.environments.workspace.files import split_lines
from weebill.environments.workspace.project import Project

_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx")
_CODE = (".py", *_SCRIPTS)
_PARSERS: dict[str, Callable[[str], object]] = {".py": ast.parse, ".json": json.loads, ".toml": tomllib.loads}
_TAKES_AWAY = re.compile(r"\b(remov|delet|drop|renam|replac|mov|rewrit|shorten|merg|inlin|extract|rid)", re.I)
_ABOUT_LAYOUT = re.compile(r"\b(indent|(white)?spac|blank|empty line|(re)?format\b|tabs?\b)", re.I)
_IMPORT = re.compile(r"(from \S+ )?import\b")
_IMPORTED = re.compile(r"""^import\b[^'"]*['"]([^'"]+)['"]""", re.MULTILINE)
_FIXTURE = re.compile(r"export default\b|if __name__\b|\"\"\"|#!")
_FIRST_IN_A_FILE = ('"""', "#!", "from __future__", "'use ", '"use ')
_ELISION = re.compile(r"^\W*(#|//|/\*|<!--) *(\.\.\.|…|(the )?rest of|(your|existing) code).*", re.I | re.M)
_LEAST_KEPT_SHARE = 0.6
_MOST_RELIED_ON, _LONGEST_RELIED_ON = 4, 200


def relied_on(excerpt: Excerpt) -> str:
    """The imports and short definitions above a part that it uses."""
    used = set(re.findall(r"\w+", excerpt.inner))
    found = (
        block.strip()
        for block in _blocks(excerpt.before)
        if len(block) <= _LONGEST_RELIED_ON
        and {name.removeprefix("import ") for name in _names(block)} & used
    )
    return "\n".join(islice(found, _MOST_RELIED_ON))


def completed(name: str, excerpt: Excerpt, draft: str, task: str) -> str:
    """The whole file. A model that is asked to change one function often writes back only that one."""
    is_code = name.endswith(_CODE)
    if is_code and not excerpt.is_whole:
        excerpt, draft = _confined(excerpt, draft)
    if not _ABOUT_LAYOUT.search(task):
        draft = _respaced(excerpt.shown, draft)
    whole = _restored(excerpt.shown, draft, task) if is_code else draft
    # If putting things back undoes the whole change, leaving them out was the change.
    is_undone = draft and _TAKES_AWAY.search(task) and whole.split() == excerpt.shown.split()
    return excerpt.filled(draft if is_undone else whole)


def _confined(excerpt: Excerpt, draft: str) -> tuple[Excerpt, str]:
    """Imports go to the top of the file, and the model's guesses at the rest of the file are dropped."""
    top = _blocks(excerpt.before)
    own = {name for block in _blocks(excerpt.shown) for name in _names(block)}
    elsewhere = {name for block in (*top, *_blocks(excerpt.after)) for name in _names(block)} - own
    kept, imports = [], []
    for block in _blocks(draft):
        if _IMPORT.match(block) and not _names(block) & own:
            imports += [] if _names(block) <= elsewhere else [f"{block.strip()}\n"]
        elif block.startswith("class ") and not _names(block) & own and excerpt.inner[0].isspace():
            methods = _blocks(textwrap.dedent(block.partition("\n")[2]))
            kept += [method for method in methods if _names(method) & own]
        elif not _names(block) & elsewhere:
            kept.append(block)
    place = len(list(takewhile(lambda block: block.startswith(_FIRST_IN_A_FILE), top)))
    if imports and not any(map(_IMPORT.match, top[place : place + 1])):
        imports.append("\n")
    before = "".join([*top[:place], *imports, *top[place:]])
    return Excerpt(before, excerpt.inner, excerpt.after), "".join(kept).strip("\n")


def fault_in(
    project: Project, name: str, old: str, new: str, task: str, planned: Collection[str]
) -> str | None:
    """Why the new text is not worth saving. The `planned` files may not exist yet."""
    if new.split() == old.split() and (new == old or not _ABOUT_LAYOUT.search(task)):
        return "It changes nothing."
    if not new.strip() or any(match[0] not in old for match in _ELISION.finditer(new)):
        return "It leaves code out."
    if not name.endswith(_CODE) and len(new) < _LEAST_KEPT_SHARE * len(old) and not _TAKES_AWAY.search(task):
        return "It leaves out much of the file."
    if (error := _syntax_error(name, new)) and not (old.strip() and _syntax_error(name, old)):
        return f"It is not valid: {error}."
    coming = {PurePosixPath(each).stem for each in planned}
    for module in _IMPORTED.findall(new) if name.endswith(_SCRIPTS) else ():
        if module not in old and PurePosixPath(module).stem not in coming and _lacks(project, name, module):
            return f"It imports {module}, which this project does not have."
    return None


def _lacks(project: Project, importer: str, module: str) -> bool:
    if module.startswith("."):
        return project.imported(importer, module) is None
    # Only in a page is a package sure to come from the manifest, and not from Node itself.
    is_package = importer.endswith("x") and re.match(r"@?\w", module)
    return bool(is_package) and not any(f"{module}/".startswith(f"{each}/") for each in project.packages)


def _syntax_error(name: str, text: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            _PARSERS.get(PurePosixPath(name).suffix, str)(text)
    except (SyntaxError, ValueError, RecursionError) as error:
        return str(error).replace("<unknown>, ", "")
    return None


def _respaced(old: str, new: str) -> str:
    """With the blank lines that the file had. A model keeps to its own habit, which would swell the diff."""
    before, after = old.split("\n"), new.split("\n")
    lines: list[str] = []
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        was, now = before[start:end], after[new_start:new_end]
        if "".join(was).split() == "".join(now).split() == []:
            now = was
        elif was and now:
            opening, closing = (len(list(takewhile("".__eq__, side))) for side in (was, was[::-1]))
            now = [""] * (opening if now[0] else 0) + now + [""] * (closing if now[-1] and any(was) else 0)
        lines += now
    return "\n".join(lines).strip("\n")


def _restored(old: str, new: str, task: str) -> str:
    blocks = _blocks(new)
    let_go = set(re.findall(r"\w+", task)) if _TAKES_AWAY.search(task) else set()
    place = 0
    for block in _blocks(old):
        names = _names(block)
        kept = [n for n, other in enumerate(blocks) if other.strip() == block.strip()] or [
            n
            for n, other in enumerate(blocks)
            if names & _names(other) and other.strip() not in old.split("\n")
        ]
        if kept:
            place = kept[0] + 1
        elif names and not {name.removeprefix("import ") for name in names} & let_go:
            gap = "\n" * max(len(block) - len(block.rstrip("\n")), 1)
            if place and not blocks[place - 1].endswith("\n"):
                blocks[place - 1] += _gap_before(block, old)
            blocks.insert(
                place, block.rstrip("\n") + (gap if block.endswith("\n") else _gap_before(block, old))
            )
            place += 1
    return "".join(blocks).strip("\n")


def _gap_before(block: str, text: str) -> str:
    earlier = text.partition(block)[0]
    return earlier[len(earlier.rstrip("\n")) :] or "\n\n"


def _names(block: str) -> set[str]:
    """What two versions of a block have in common. Without any, a block can't be followed."""
    if _IMPORT.match(block):
        return {
            f"import {word}" for word in re.findall(r"\w+", block) if word not in ("import", "from", "as")
        }
    first = next((line for line in block.split("\n") if not re.match(r"@|#(?!!)|/[/*]| \*", line)), "")
    fixture = _FIXTURE.match(first)
    return set(filter(None, (defined_name(first), fixture and fixture[0])))


def _blocks(text: str) -> list[str]:
    """The top-level statements, each with the comments above it and the blank lines below."""
    blocks: list[str] = []
    leads_in = False
    for line in split_lines(text):
        in_string = bool(blocks) and any(blocks[-1].count(mark) % 2 for mark in ('"""', "'''", "`"))
        if not blocks or not (line[0].isspace() or CLOSES.match(line) or in_string or leads_in):
            blocks.append("")
        blocks[-1] += line
        leads_in = bool(re.match(r"@|#(?!!)|/[/*]| \*", line))
    return blocks
