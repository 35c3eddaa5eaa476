"""Wikitext's links, tags and templates as the words that a reader sees."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from mwparserfromhell.nodes import ExternalLink, Heading, HTMLEntity, Node, Tag, Template, Text, Wikilink

from weebill.search.readers.wiki_templates import meaning_of

ITEM = "\x01"
"""Stands for a list's bullet. No wiki's text holds this character."""
INDENT = "\x02"

_LIST_MARKS = {"*": ITEM, "#": ITEM, ";": INDENT, ":": INDENT}
_UNSEEN_TAGS = frozenset(
    {"ref", "references", "gallery", "imagemap", "timeline", "graph", "score", "hiero", "inputbox", "table"}
    | {"includeonly", "templatedata", "templatestyles", "categorytree", "mapframe", "maplink", "indicator"}
)
_VERBATIM_TAGS = frozenset({"nowiki", "pre", "source", "syntaxhighlight", "math", "chem", "ce"})
_PARAGRAPH_TAGS = frozenset({"p", "div", "blockquote", "center", "poem", "hr", "dd", "dt"})
_LONGEST_FORMULA = 80
# Bold, italics, switches such as __NOTOC__, and tags that lack their partner.
_BARE_MARKUP = re.compile(
    r"'{5}|'{3}(?!')|''(?!'')|__(?:[A-Z]*TOC|NO[A-Z]+|DISAMBIG)__"
    r"|</?(?:li|ol|ul|p|b|i|tr|td|th|div|span|center|small|big|font|br|blockquote)(?: +\w+=[^<>]*| */)?>"
)
PICTURE = re.compile(r"\.(?:jpe?g|png|gif|svg|tiff?|webp|webm|og[gva]|pdf)$", re.I)
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(?:-[a-z-]+)?|simple")
_SMALL_NUMBER = re.compile(r"[-−+]?[0-9]+[-−+]?")
_RAISED = str.maketrans("0123456789-−+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺")


@dataclass(frozen=True)
class Inline:
    unseen_namespaces: Collection[str]
    """The wiki's own names for files and categories, in lower case."""
    shows_targets: bool = False
    """Whether a link reads as its page's title, which is what one needs to open that page."""

    def text(self, nodes: Iterable[Node]) -> str:
        return "".join([self._node(node) for node in nodes])

    def _node(self, node: Node) -> str:
        if isinstance(node, Text):
            return _BARE_MARKUP.sub("", node.value)
        if isinstance(node, Wikilink):
            return self._link(node)
        if isinstance(node, Template):
            return self._template(node)
        if isinstance(node, Tag):
            return self._tag(node)
        if isinstance(node, HTMLEntity):
            return node.normalize()
        if isinstance(node, ExternalLink):
            return self.text(node.title.nodes) if node.title else "" if node.brackets else str(node.url)
        return self.text(node.title.nodes) if isinstance(node, Heading) else ""

    def _link(self, link: Wikilink) -> str:
        target = self.text(link.title.nodes).strip()
        prefix, colon, _ = target.partition(":")
        if prefix and colon:
            if prefix.strip().lower() in self.unseen_namespaces or PICTURE.search(target):
                return ""
            if link.text is None and _LANGUAGE_CODE.fullmatch(prefix):
                return ""
        if self.shows_targets and not colon and "#" not in target:
            return target.replace("_", " ")
        return self.text(link.text.nodes) if link.text else target.removeprefix(":")

    def _template(self, template: Template) -> str:
        # In `formatnum:1234`, the argument follows a colon.
        name, _, argument = str(template.name).partition(":")
        meaning = meaning_of(plain_name(name))
        if meaning is None:
            return ""
        arguments = {str(each.name).strip(): self.text(each.value.nodes).strip() for each in template.params}
        return meaning({"1": argument.strip()} if argument and "{" not in argument else arguments)

    def _tag(self, tag: Tag) -> str:
        name = tag_name(tag)
        if tag.wiki_markup in _LIST_MARKS:
            return _LIST_MARKS[tag.wiki_markup]
        if name == "br":
            return "\n"
        if name in _UNSEEN_TAGS or (tag.attributes and _is_hidden(tag)):
            return ""
        if name in _VERBATIM_TAGS:
            return "" if name == "math" and len(str(tag.contents)) > _LONGEST_FORMULA else str(tag.contents)
        text = self.text(tag.contents.nodes)
        if name == "sup" and _SMALL_NUMBER.fullmatch(text):  # or a million would read 106
            return text.translate(_RAISED)
        if name == "li":
            return f"\n{ITEM}{text.strip()}"
        return f"\n\n{text}\n\n" if name in _PARAGRAPH_TAGS else text


def plain_name(name: object) -> str:
    return " ".join(str(name).replace("_", " ").lower().split())


def tag_name(tag: Tag) -> str:
    return str(tag.tag).strip().lower()


def _is_hidden(tag: Tag) -> bool:
    """Tables hide the keys that they are sorted by."""
    return any("display:none" in str(attribute).replace(" ", "") for attribute in tag.attributes)
