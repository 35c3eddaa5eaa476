"""Python and JavaScript as a list of statements. It goes by layout, since a draft may not parse."""

import re

from weebill.workspace.excerpts import CLOSES, defined_name
from weebill.workspace.files import split_lines

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx")
CODE = (".py", *SCRIPTS)
IMPORT = re.compile(r"(from \S+ )?import\b")

_MODULE = re.compile(r"""^from (\S+)|['"]([^'"]+)['"]""")
_ACCESSOR = re.compile(r"@(\w+\.(?:setter|deleter))\b")
_FIXTURE = re.compile(r"export default\b|if __name__\b|\"\"\"|#!")
_LEADS_IN = re.compile(r"@|#(?!!)|/[/*]| \*")
_GOES_ON = re.compile(r"(else|elif|except|catch|finally)\b")


def split_blocks(text: str) -> list[str]:
    """The top-level statements, each with the comments above it and the blank lines below."""
    blocks: list[str] = []
    leads_in = False
    for line in split_lines(text):
        in_string = bool(blocks) and any(blocks[-1].count(mark) % 2 for mark in ('"""', "'''", "`"))
        goes_on = line[0].isspace() or CLOSES.match(line) or _GOES_ON.match(line)
        if not blocks or not (goes_on or in_string or leads_in):
            blocks.append("")
        blocks[-1] += line
        leads_in = bool(_LEADS_IN.match(line))
    return blocks


def first_statement(block: str) -> str:
    """Its first line of code. It is empty if the block is only comments."""
    return next((line for line in block.split("\n") if not _LEADS_IN.match(line)), "").rstrip()


def names_of(block: str) -> set[str]:
    """What two versions of a block have in common. A call or a loop has no name."""
    first = first_statement(block)
    if IMPORT.match(first):
        statement = re.sub(r"\s(#|//).*", "", block[block.index(first) :])
        modules = {f"from {''.join(groups)}" for groups in _MODULE.findall(statement)}
        words = set(re.findall(r"\w+", _MODULE.sub("", statement))) - {"import", "from", "as", "type"}
        return modules | {f"import {word}" for word in words}
    if accessor := _ACCESSOR.search(block[: block.index(first)]):
        return {accessor[1]}
    fixture = _FIXTURE.match(first)
    return set(filter(None, (defined_name(first), fixture and fixture[0])))


def bare(names: set[str]) -> set[str]:
    """The names as code or a task has them."""
    return {re.sub(r"^(import|from) |\.(setter|deleter)$", "", name) for name in names}
