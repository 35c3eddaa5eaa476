"""Markdown. The parser only finds where blocks start and end: their text is the file's own."""

import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from weebill.search.readers.decoding import read_text
from weebill.search.readers.outline import Outline
from weebill.search.readers.page import Page, stem
from weebill.search.readers.sphinx import simplified
from weebill.search.readers.tables import row_text

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n(?=#|[\w\"'-]+ *[:=])(.*?)\n(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_TITLE_FIELD = re.compile(r"^title *[:=] *([^\s>|].*)", re.I | re.M)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_HEADING_ID = re.compile(r"\{#[\w-]+\}$")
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

    lines = text.split("\n")
    tokens = _BLOCKS.parse(text)
    for position, token in enumerate(tokens):
        if token.level or not token.map or token.type == "hr":
            continue
        start, end = token.map
        if token.type == "heading_open" and end - start <= 2:
            outline.heading(_plain(tokens[position + 1].content), int(token.tag[1]), start + 1)
        elif token.type == "table_open" and end - start > 2:
            header = _cells(lines[start])
            for number in range(start + 2, end):
                outline.add(row_text(header, _cells(lines[number])), line=number + 1)
        else:
            outline.add("\n".join(lines[start:end]).rstrip(), line=start + 1)
    yield outline.page(stem(path))


def _unquoted(value: str) -> str:
    return value[1:-1] if value[0] == value[-1] and value[0] in "\"'" else value


def _cells(line: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(line.strip().removeprefix("|"))]


def _plain(heading: str) -> str:
    """Without emphasis, link targets, badges and tags."""
    parts = _INLINE.parseInline(_HEADING_ID.sub("", heading))[0].children or []
    return "".join(part.content for part in parts if part.type in ("text", "code_inline"))
