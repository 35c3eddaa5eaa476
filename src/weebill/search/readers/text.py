"""Plain text and source code, verbatim."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from weebill.search.readers.decoding import read_text
from weebill.search.readers.outline import Outline
from weebill.search.readers.page import Block, Page, extension, stem
from weebill.search.readers.sphinx import defined_term, simplified
from weebill.search.readers.typewritten import write_typewritten

_PLAIN_EXTENSIONS = frozenset({"", ".txt", ".text"})
_PROSE_EXTENSIONS = _PLAIN_EXTENSIONS | {".rst", ".adoc", ".asciidoc", ".org", ".tex"}
_CODE_NAMES = frozenset({"makefile", "dockerfile", "gemfile", "justfile", "cmakelists", "requirements"})
_UNDERLINED = re.compile(
    r"(?:([=~^#*-])\1{2,}\n)? *(?P<text>[`*…“\"(\[:{./-]{0,4}\w.{0,150})\n(?P<mark>[=~^#*-])(?P=mark)+ *$",
    re.M,
)
_TERM_LEVEL = 100


def read(path: Path) -> Iterator[Page]:
    text = read_text(path)
    if extension(path) in _PROSE_EXTENSIONS and stem(path).lower() not in _CODE_NAMES and text[:2] != "#!":
        text = simplified(text)
        if extension(path) in _PLAIN_EXTENSIONS and not any(
            _underlined(each) for _, each in paragraphs(text)
        ):
            write_typewritten(outline := Outline(stem(path)), paragraphs(text))
            yield outline.page(stem(path))
        else:
            yield _prose_page(stem(path), text, has_terms=extension(path) == ".rst")
    else:
        yield code_page(stem(path), text)


def code_page(title: str, text: str) -> Page:
    return Page(title, [Block(chunk, line=line) for line, chunk in paragraphs(text)], prose=False)


def paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """Each run of lines that aren't blank, with the number of its first."""
    run: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if line and not line.isspace():
            run.append(line)
        elif run:
            yield number - len(run), "\n".join(run)
            run = []


def _prose_page(name: str, text: str, has_terms: bool) -> Page:
    outline = Outline()
    levels: dict[str, int] = {}
    for (line, paragraph), (_, following) in pairwise([*paragraphs(text), (0, "")]):
        if not paragraph[0].isspace():
            outline.close(_TERM_LEVEL)
        if underlined := _underlined(paragraph):
            level = levels.setdefault(underlined["mark"], len(levels) + 1)
            outline.heading(underlined["text"], level, line + bool(underlined[1]))
            line += underlined[0].count("\n") + 1
            paragraph = paragraph[underlined.end() + 1 :]
        if has_terms and levels and (term := defined_term(paragraph, following)):
            outline.heading(term, _TERM_LEVEL, line)
            line, paragraph = line + 1, paragraph.partition("\n")[2]
        outline.add(paragraph, line=line)
    return outline.page(name)


def _underlined(paragraph: str) -> re.Match[str] | None:
    found = _UNDERLINED.match(paragraph)
    return found if found and _is_underline(found[0].rpartition("\n")[2].strip(), found["text"]) else None


def _is_underline(rule: str, line: str) -> bool:
    """A short rule under a long line is a separator, and two dashes open a signature."""
    return 2 * len(rule) >= len(line) if len(rule) > 2 else len(line) == 2
