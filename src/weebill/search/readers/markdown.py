"""Markdown. The parser only finds where blocks start and end: their text is the file's own."""

import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from weebill.search.readers.decoding import read_text
from weebill.search.readers.headers import holds_numbers
from weebill.search.readers.outline import Outline
from weebill.search.readers.page import HIDDEN, STRUCK_OUT, Page, stem
from weebill.search.readers.rows import Row
from weebill.search.readers.sphinx import simplified
from weebill.search.readers.table import Table, TableRow, named_column

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n(?=#|[\w\"'-]+ *[:=])(.*?)\n(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_TITLE_FIELD = re.compile(r"^title *[:=] *([^\s>|].*)", re.I | re.M)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_MARK = re.compile(r"[\\*_`\[<&]")
_LINE_BREAK = re.compile(r"<br ?/?>", re.I)
_HEADING_ID = re.compile(r"\{#[\w-]+\}$")
_UNSEEN = re.compile(
    r"(?P<code>`[^`\n]+`)|(?P<comment><!--(?:(?!<!--).)*?-->)|(?<![~\\])~~(?![\s~])[^~]+(?<!\s)~~"
    r"|<(?P<tag>del|s|strike)>[^<]*</(?P=tag)>",
    re.S,
)
# Without the `reference` rule, footnotes and link definitions stay in the text.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])
_INLINE = MarkdownIt("commonmark")


def read(path: Path) -> Iterator[Page]:
    text = simplified(read_text(path))
    outline = Outline()
    if (front := _FRONT_MATTER.match(text)) and re.search(r"^[\w\"'-]+ *[:=]", front[2], re.M):
        title = _TITLE_FIELD.search(front[2])
        outline = Outline(_unquoted(title[1].strip()) if title else "")
        if not (title and title[0] == front[2]):
            outline.add(front[2], line=2)
        text = "\n" * front[0].count("\n") + text[front.end() :]

    write_markdown(outline, text)
    yield outline.page(stem(path))


def write_markdown(outline: Outline, text: str, has_lines: bool = True) -> None:
    """`has_lines` is False where the text's line numbers are not those of a file."""
    lines = text.split("\n")
    tokens = _BLOCKS.parse(text)
    for position, token in enumerate(tokens):
        if token.level or not token.map or token.type == "hr":
            continue
        start, end = token.map
        line, block = start + 1 if has_lines else None, "\n".join(lines[start:end]).rstrip()
        if token.type == "heading_open" and end - start <= 2:
            outline.heading(_plain(_seen(outline, tokens[position + 1].content)), int(token.tag[1]), line)
        elif token.type == "table_open" and end - start > 2:
            _write_table(outline, _seen(outline, block).split("\n"), line)
        elif token.type == "html_block" and re.match(r"\s*<table\b.*</table>\s*$", block, re.I | re.S):
            from weebill.search.readers.html import write_html

            write_html(outline, block)
        else:
            is_code = token.type in ("fence", "code_block") or "```" in block
            outline.add(block if is_code else _seen(outline, block), line=line)


def _seen(outline: Outline, text: str) -> str:
    """Without comments and struck-out words, but with their newlines."""

    def replacement(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        outline.leave_out(HIDDEN if found["comment"] else STRUCK_OUT)
        return "\n" * found[0].count("\n")

    return _UNSEEN.sub(replacement, text)


def _write_table(outline: Outline, lines: list[str], first_line: int | None) -> None:
    names = _cells(lines[0])
    rows = [Row(number, _cells(line)) for number, line in enumerate(lines[2:], (first_line or 1) + 2)]
    width = max(len(cells) for cells in (names, *(row.cells for row in rows)))
    names += [""] * (width - len(names))
    columns = [named_column(name, holds_numbers(rows[:50], n)) for n, name in enumerate(names)]
    cells = [
        TableRow([r.cell(n) for n in range(width)], outline.location or f"line {r.number}") for r in rows
    ]
    table = Table("", outline.next_table_place(), columns, cells)
    outline.table(table, [row.number for row in rows] if first_line else None)


def _unquoted(value: str) -> str:
    return value[1:-1] if value[0] == value[-1] and value[0] in "\"'" else value


def _cells(line: str) -> list[str]:
    cells = _CELL_BORDER.split(re.sub(r"^\||(?<!\\)\|$", "", line.strip()))
    return [_shown(cell.strip().replace("\\|", "|")) for cell in cells]


def _shown(cell: str) -> str:
    """Without its marks, so that `**64\\.5**` is a number. A link keeps its address."""
    if not _MARK.search(cell):
        return cell
    text, address = "", ""
    for part in _INLINE.parseInline(cell)[0].children or []:
        if part.type == "link_open" and part.markup != "autolink":
            address = str(part.attrs["href"])
        elif part.type == "link_close" and "://" in address:
            text, address = f"{text} ({address})", ""
        else:
            text += " " if _LINE_BREAK.fullmatch(part.content) else part.content
    return text.strip()


def _plain(heading: str) -> str:
    """Without emphasis, link targets, badges and tags."""
    parts = _INLINE.parseInline(_HEADING_ID.sub("", heading))[0].children or []
    return "".join(part.content for part in parts if part.type in ("text", "code_inline"))
