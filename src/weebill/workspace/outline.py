"""A file as the regions that can be shown and changed alone. Tree-sitter finds those of code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib import import_module
from pathlib import PurePosixPath
from typing import Literal

from tree_sitter import Language, Node, Parser

from weebill.workspace.files import split_lines

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx")
CODE = (".py", *SCRIPTS)

_GRAMMARS = {
    ".py": ("python", "language"),
    ".ts": ("typescript", "language_typescript"),
    ".tsx": ("typescript", "language_tsx"),
}
_FUNCTIONS = ("function_definition", "function_declaration", "method_definition", "arrow_function")
_CLASSES = ("class_definition", "class_declaration")
_HOLDERS = ("if_statement", "try_statement", "else_clause", "elif_clause", "except_clause", "block")
_BLOCKS = ("block", "statement_block")
_WHOLE_TEXT_CHARACTERS, _PARAGRAPH_CHARACTERS = 1000, 700


@dataclass(frozen=True)
class Region:
    """Whole lines of a file, counted from 0. `owner` is the class of a method."""

    file: str
    start: int
    end: int
    text: str
    kind: Literal["function", "class", "lines"] = "lines"
    name: str = ""
    owner: str = ""

    @property
    def title(self) -> str:
        return ".".join(filter(None, (self.owner, self.name)))

    def part(self, start: int, end: int) -> "Region":
        lines = split_lines(self.text)[start - self.start : end - self.start]
        return replace(self, start=start, end=end, text="".join(lines), kind="lines")


@cache
def _language(suffix: str) -> Language:
    package, function = _GRAMMARS.get(suffix, ("javascript", "language"))
    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())


@lru_cache(maxsize=32)
def parsed(file: str, text: str) -> Node:
    """For a file of `CODE`."""
    if file.endswith(SCRIPTS):
        # The grammar refuses a bare ampersand in JSX text. A bar is valid wherever one is.
        text = re.sub(r"(?<!&)&(?![&#]|\w+;)", "|", text)
    return Parser(_language(PurePosixPath(file).suffix)).parse(text.encode()).root_node


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def rows(node: Node) -> range:
    return range(node.start_point[0], node.end_point[0] + bool(node.end_point[1]))


def descendants(node: Node) -> Iterator[Node]:
    """In the order of the text."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def regions(file: str, text: str) -> list[Region]:
    """Functions, methods, the heads of classes and assignments, and paragraphs for all else."""
    lines = split_lines(text)
    if not file.endswith(CODE) and len(text) <= _WHOLE_TEXT_CHARACTERS:
        return [Region(file, 0, len(lines), text)]
    found = list(_definitions(file, parsed(file, text), lines, "")) if file.endswith(CODE) else []
    taken = {row for each in found for row in range(each.start, each.end)}
    start = size = 0
    for row, line in enumerate([*lines, ""]):
        is_gap = row in taken or not line.strip()
        if is_gap or size + len(line) > _PARAGRAPH_CHARACTERS:
            if row > start:
                found.append(Region(file, start, row, "".join(lines[start:row])))
            start, size = row + is_gap, 0
        size += 0 if is_gap else len(line)
    return sorted(found, key=lambda each: each.start) or [Region(file, 0, len(lines), text)]


def _definitions(file: str, parent: Node, lines: list[str], owner: str) -> Iterator[Region]:
    for node in parent.named_children:
        if node.type in _HOLDERS and node.end_byte - node.start_byte > _PARAGRAPH_CHARACTERS:
            yield from _definitions(file, node, lines, owner)
        inner, name = _defined(node)
        if not name:
            continue
        start, end = rows(node).start, rows(node).stop
        while start and lines[start - 1].lstrip().startswith(("# ", "#:", "//")):
            start -= 1
        region = Region(file, start, end, "".join(lines[start:end]), "lines", name, owner)
        if inner.type in _CLASSES and (body := inner.child_by_field_name("body")):
            members = [each for each in _definitions(file, body, lines, name) if each.start > start]
            yield replace(region.part(start, members[0].start if members else end), kind="class")
            yield from members
        else:
            yield replace(region, kind="function") if inner.type in _FUNCTIONS else region


def _defined(node: Node) -> tuple[Node, str]:
    """What a statement defines, without its decorators or its `export`, and the name."""
    node = node.child_by_field_name("definition") or node.child_by_field_name("declaration") or node
    if node.type in ("expression_statement", "lexical_declaration", "variable_declaration"):
        node = node.named_children[0]
    if node.type in (*_FUNCTIONS, *_CLASSES, "assignment", "variable_declarator"):
        name = text_of(node.child_by_field_name("name") or node.child_by_field_name("left"))
        return node.child_by_field_name("value") or node, name if name.isidentifier() else ""
    return node, ""


def docstring_rows(region: Region, text: str) -> range:
    """The lines that a Python function's or class's docstring has to itself."""
    if region.kind != "lines" and region.file.endswith(".py"):
        body = next(_blocks(region, text), None)
        first = body.named_children[0] if body and body.named_children else None
        is_string = first and first.type == "expression_statement" and first.children[0].type == "string"
        if first and is_string and first.next_named_sibling and rows(first).start > region.start:
            return rows(first)
    return range(0)


def head(region: Region, text: str) -> Region:
    """A function's signature."""
    body = next(_blocks(region, text), None)
    opening = body and (body.prev_sibling if body.type == "block" else body.children[0])
    while opening and opening.type == "comment":
        opening = opening.prev_sibling
    return region.part(region.start, rows(opening).stop) if opening else region


def statements(region: Region, text: str, longest: int) -> list[Region]:
    """A function's signature, and its largest statements that are no longer than `longest`."""

    def within(node: Node) -> Iterator[range]:
        inner = [each for each in node.named_children if each.type in _BLOCKS or "_clause" in each.type]
        if node.type in _BLOCKS:
            yield from (span for child in node.named_children for span in within(child))
        elif node.end_byte - node.start_byte <= longest or not inner:
            yield from [rows(node)] * (node.type != "comment")
        else:
            yield range(rows(node).start, max(rows(inner[0]).start, rows(node).start + 1))
            yield from (span for child in inner for span in within(child))

    body, docstring = next(_blocks(region, text), None), docstring_rows(region, text)
    spans = [each for each in (within(body) if body else ()) if each != docstring]
    return [head(region, text), *(region.part(each.start, each.stop) for each in spans)]


def _blocks(region: Region, text: str) -> Iterator[Node]:
    waiting = [parsed(region.file, text)] if region.file.endswith(CODE) else []
    while waiting:
        node = waiting.pop()
        holder = node.parent if node.type in _BLOCKS else None
        if holder and holder.type in (*_FUNCTIONS, *_CLASSES) and rows(holder).start >= region.start:
            yield node
        waiting += [each for each in node.children[::-1] if _overlaps(rows(each), region)]


def _overlaps(span: range, region: Region) -> bool:
    return span.start < region.end and span.stop > region.start


def with_imports(file: str, text: str, wanted: list[str]) -> str:
    """New imports go below the first run of them, or else below the file's opening remarks."""
    lines, row = split_lines(text), 0
    wanted = [each for each in dict.fromkeys(wanted) if f"{each}\n" not in lines]
    has_imports = False
    for node in parsed(file, text).named_children if wanted else ():
        is_remark = node.type in ("comment", "hash_bang_line") or re.match(r"[ru]?['\"]", text_of(node))
        if "import" in node.type or (is_remark and not has_imports):
            row, has_imports = rows(node).stop, has_imports or "import" in node.type
        elif not is_remark:
            break
    gap = "\n" * bool(wanted and not has_imports and "".join(lines[row : row + 1]).strip())
    above = "".join(lines[:row])
    above += "\n" * (bool(above and wanted) and not above.endswith("\n"))
    return above + "".join(f"{each}\n" for each in wanted) + gap + "".join(lines[row:])
