"""A wiki's article as blocks of prose under its headings."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

import mwparserfromhell
from lxml import etree
from mwparserfromhell.nodes import Heading, Node, Tag, Template
from mwparserfromhell.parser import ParserError

from weebill.search.readers.html import table_rows
from weebill.search.readers.page import Block, one_line
from weebill.search.readers.wiki_inline import INDENT, ITEM, PICTURE, Inline, plain_name, tag_name

FILE_AND_CATEGORY_KEYS = ("6", "14")
"""The numbers of the namespaces whose links show nothing in the text."""

_ENGLISH_UNSEEN = ("file", "image", "category")
_BACK_MATTER = frozenset(
    {"references", "footnotes", "citations", "notes and references", "references and notes"}
    | {"external links", "further reading", "see also"}
)
# Half of an article's source, and the parser is the slow part, so these go first.
_NOTES = re.compile(
    r"<!--.*?(?:-->|\Z)|<ref\b[^<>]*/>|<ref\b[^<>]*>[^<]*(?:<(?!/?ref\b)[^<]*)*</ref\s*>"
    r"|\{\{(?:[Cc]ite |[Cc]itation|[Ss]fn)[^{}]*\}\}",
    re.S,
)
_DISAMBIGUATION = re.compile(
    r"__DISAMBIG__|\{\{\s*(?:dab|disamb|disambig|hndis|geodis|(?:\w+ ){0,3}disambiguation)\s*[|}]", re.I
)
_FEWEST_INFOBOX_LINES = 5
_NOT_AN_INFOBOX = re.compile(r"^cit|image|sidebar|navbox|issues|map")
_LAYOUT_FIELD = re.compile(
    r"\b(?:image|img|logo|photo|picture|flag|map|pushpin|signature|caption|alt|size|imagesize|width|upright"
    r"|align|style|colou?r|icon|module|embed|ref|refs|footnotes?)\d*\b"
)
_LEFTOVERS = re.compile(
    r" ?\((?:[ ,;:]|or\b)*\)(?<!\S\(\))|(?<=\()[ ,;]+|(?<![ ,;])[ ,;]+(?=\))| (?=[,.;](?: |$))"
)
_UNPARSED_TABLE_LINE = ("{|", "|", "}}")
_CONTROLS = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Sections:
    """Collects an article's blocks, each located by the title and the heading. Back matter is left out."""

    def __init__(self, title: str) -> None:
        self.blocks: list[Block] = []
        self._title = title
        self._open: list[tuple[int, str]] = []

    def heading(self, text: str, level: int) -> None:
        self._open = [*(entry for entry in self._open if entry[0] < level), (level, one_line(text))]

    def add(self, text: str) -> None:
        headings = [heading for _, heading in self._open if heading]
        if text and not any(heading.lower() in _BACK_MATTER for heading in headings):
            path = " > ".join(headings) or None
            self.blocks.append(Block(text, f"{self._title} § {path}" if path else self._title, path))


def article_blocks(
    title: str, wikitext: str, unseen_namespaces: Collection[str] = (), is_disambiguation: bool = False
) -> list[Block]:
    """The prose, lists and tables in order, then the infobox. A newline in a block ends a unit."""
    wikitext = _NOTES.sub("", wikitext)
    unseen = {*_ENGLISH_UNSEEN, *(name.lower() for name in unseen_namespaces)}
    inline = Inline(unseen, shows_targets=is_disambiguation or bool(_DISAMBIGUATION.search(wikitext)))
    sections = Sections(title)
    try:
        # Bold and italics are so often left open that parsing them spoils the markup around.
        nodes = mwparserfromhell.parse(wikitext, skip_style_tags=True).nodes
        _read(nodes, inline, sections)
        facts = "\n".join(_infobox_lines(nodes, inline))
    except (ParserError, RecursionError):  # One such page must not cost the millions after it.
        return [Block(wikitext, title)]
    return [*sections.blocks, Block(facts, f"{title} § infobox")] if facts else sections.blocks


def _read(nodes: Iterable[Node], inline: Inline, sections: Sections) -> None:
    for is_structure, run in groupby(nodes, _is_structure):
        if not is_structure:
            for paragraph in _paragraphs(inline.text(run)):
                sections.add(paragraph)
            continue
        for node in run:
            if isinstance(node, Heading):
                sections.heading(tidy(inline.text(node.title.nodes)), node.level)
            elif isinstance(node, Tag) and tag_name(node) == "table":
                sections.add("\n".join(_table_lines(node, inline)))
            elif isinstance(node, Tag) and tag_name(node) in ("pre", "source", "syntaxhighlight"):
                sections.add(str(node.contents).strip("\n").rstrip())
            elif isinstance(node, Tag):
                _read(node.contents.nodes, inline, sections)


def _is_structure(node: Node) -> bool:
    wrappers = ("table", "pre", "div", "center", "onlyinclude", "noinclude")
    if isinstance(node, Tag) and tag_name(node) in ("source", "syntaxhighlight"):
        return "\n" in str(node.contents)
    return isinstance(node, Heading) or (isinstance(node, Tag) and tag_name(node) in wrappers)


def _paragraphs(text: str) -> Iterator[str]:
    """Lines run together, as on the wiki, except that a list has a line for each item."""
    lines = (line.strip() for line in text.split("\n") if not line.startswith(_UNPARSED_TABLE_LINE))
    for mark, run in groupby(lines, lambda line: line[:1] if line[:1] in ITEM + INDENT else " "):
        if mark == " ":
            parts = [tidy(" ".join(run))]
        else:
            parts = [f"- {part}" if mark == ITEM else part for part in map(tidy, run)]
        yield "\n".join(part for part in parts if any(map(str.isalnum, part)))


def tidy(text: str) -> str:
    """On one line, without the brackets and commas that stood around what was left out."""
    text = text.lstrip(f"{ITEM}{INDENT} ").replace(INDENT, ": ").replace(ITEM, " ")
    return _LEFTOVERS.sub("", one_line(text)).strip()


def _cell(nodes: Iterable[Node], inline: Inline) -> str:
    """On one line, with commas where it had several."""
    lines = (tidy(line).strip(",; ") for line in inline.text(nodes).split("\n"))
    return _CONTROLS.sub("", ", ".join(filter(None, lines)).replace(", (", " (").replace(":, ", ": "))


def _table_lines(table: Tag, inline: Inline) -> list[str]:
    """By way of HTML, whose reader knows about headers and merged cells."""
    root = etree.Element("table")

    def copy(parent: Tag, row: etree._Element) -> None:
        for tag in parent.contents.nodes:
            name = tag_name(tag) if isinstance(tag, Tag) else None
            if not isinstance(tag, Tag) or name not in ("td", "th", "tr", "thead", "tbody"):
                continue
            if name in ("td", "th"):
                spans = {
                    key: _CONTROLS.sub("", str(tag.get(key).value))
                    for key in ("colspan", "rowspan")
                    if tag.has(key)
                }
                text = _cell(tag.contents.nodes, inline)
                # The parser takes a caption, `|+`, for a cell.
                is_caption = parent is table and str(tag).startswith("|+")
                cell = etree.SubElement(root, "caption") if is_caption else etree.SubElement(row, name, spans)
                cell.text = text.removeprefix("+") if is_caption else text
            else:
                copy(tag, etree.SubElement(root, "tr"))

    copy(table, etree.SubElement(root, "tr"))  # The first row needs no mark.
    return table_rows(root) if root.find("tr/*") is not None else []


def _infobox_lines(nodes: Iterable[Node], inline: Inline) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, Heading):
            return
        if isinstance(node, Template) and _is_infobox(node):
            for field in node.params:
                label = plain_name(field.name)
                if not field.showkey or _LAYOUT_FIELD.search(label):
                    continue
                value = _cell(field.value.nodes, inline)
                if any(map(str.isalnum, value)) and not PICTURE.search(value):
                    yield f"{label.capitalize()}: {value}"


def _is_infobox(template: Template) -> bool:
    """Each wiki has its own names for them, but all write them with a field on each line."""
    name = plain_name(template.name)
    lines = sum(field.showkey and "\n" in str(field.value) for field in template.params)
    return "infobox" in name or (lines >= _FEWEST_INFOBOX_LINES and not _NOT_AN_INFOBOX.search(name))
