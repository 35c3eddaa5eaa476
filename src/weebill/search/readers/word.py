"""DOCX markup, changed to hold just what Word shows once tracked changes are accepted."""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

from weebill.search.readers.office import parse_xml, remove, stated_title
from weebill.search.readers.page import COMMENTS, HIDDEN, STRUCK_OUT, Unread, one_line
from weebill.search.readers.ticks import TICKED, UNTICKED

PAGE_BREAK = "\U0010fffd"
"""A character for private use, which stands where Word last started a page."""

_TEXT_PART = re.compile(r"word/(document|footnotes|endnotes|header|footer)\d*\.xml")
_UNSEEN = {"vanish": HIDDEN, "strike": STRUCK_OUT, "dstrike": STRUCK_OUT}
_WINGDINGS = {"FE": TICKED, "FD": TICKED, "78": TICKED, "A8": UNTICKED, "6F": UNTICKED, "FC": "✓", "FB": "✗"}
_OTHER_PARTS = {
    "word/comments.xml": COMMENTS,
    "word/embeddings/": Unread("embedded files", "save them as files of their own"),
}


class WordPackage:
    """Elements are found by their local names, since strict files use other namespaces."""

    def __init__(self, package: zipfile.ZipFile) -> None:
        names = package.namelist()
        self.parts = {name: parse_xml(package.read(name)) for name in names if _TEXT_PART.fullmatch(name)}
        self.unread = [
            part for start, part in _OTHER_PARTS.items() if any(n.startswith(start) for n in names)
        ]
        self.title = stated_title(_stated(package, "docProps/core.xml", "title"))
        styles = (
            parse_xml(package.read("word/styles.xml")).iter("{*}style") if "word/styles.xml" in names else ()
        )
        self._styles = {_attribute(style, "styleId"): style for style in styles}
        self._unseen_by_style: dict[str | None, dict[str, bool]] = {None: {}}
        breaks = [mark for root in self.parts.values() for mark in _page_breaks(root)]
        # Word's marks are trusted only if they add up to the count of pages that it stored.
        self.has_pages = bool(breaks) and _stated(package, "docProps/app.xml", "Pages") == str(
            len(breaks) + 1
        )
        for root in self.parts.values():
            self._drop_unseen(root)
            _spell_symbols(root)
        for mark in breaks if self.has_pages else ():
            _as_text(mark, PAGE_BREAK)
        self.margins = list(self._margins())

    def _drop_unseen(self, root: Any) -> None:
        for change in list(root.iter("{*}del", "{*}moveFrom")):
            self._leave_out(STRUCK_OUT)
            if change.getparent().tag.endswith("}trPr"):
                remove(change.getparent().getparent())
        for paragraph in list(root.iter("{*}p")):
            inherited = self._style(_value(paragraph, "{*}pPr/{*}pStyle"))
            for run in paragraph.iter("{*}r"):
                settings = inherited | self._style(_value(run, "{*}rPr/{*}rStyle")) | _switches(run)
                if reasons := [_UNSEEN[name] for name, is_on in settings.items() if is_on]:
                    for shown in run.xpath("*[local-name() != 'rPr' and local-name() != 'fldChar']"):
                        if (shown.text or "").strip() and shown.tag.endswith("}t"):
                            self._leave_out(reasons[0])
                        if not shown.tag.endswith("}lastRenderedPageBreak"):
                            remove(shown)
            # A paragraph that is gone with its mark takes no number.
            marks = (
                paragraph.find(f"{{*}}pPr/{{*}}rPr/{{*}}{name}") for name in ("del", "moveFrom", "vanish")
            )
            is_gone = inherited.get("vanish") or any(mark is not None and _is_on(mark) for mark in marks)
            if is_gone and not _text(paragraph) and paragraph.find(".//{*}lastRenderedPageBreak") is None:
                remove(paragraph)

    def _style(self, name: str | None) -> dict[str, bool]:
        if name not in self._unseen_by_style:
            self._unseen_by_style[name] = {}  # Styles that build on each other end here.
            if (style := self._styles.get(name)) is not None:
                self._unseen_by_style[name] = self._style(_value(style, "{*}basedOn")) | _switches(style)
        return self._unseen_by_style[name]

    def _leave_out(self, part: Unread) -> None:
        self.unread += [part] if part not in self.unread else []

    def _margins(self) -> Iterator[tuple[str, str]]:
        for name, root in self.parts.items():
            for kind in re.findall("header|footer", name):
                texts = (one_line(_text(paragraph)) for paragraph in root.iter("{*}p"))
                yield from ((kind, text) for text in texts if text and not text.isdecimal())


def _stated(package: zipfile.ZipFile, part: str, name: str) -> str | None:
    return parse_xml(package.read(part)).findtext(f"{{*}}{name}") if part in package.namelist() else None


def _attribute(element: Any, name: str) -> str | None:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), None)


def _value(element: Any, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else _attribute(found, "val")


def _is_on(switch: Any) -> bool:
    return _attribute(switch, "val") not in ("0", "false", "off")


def _switches(element: Any) -> dict[str, bool]:
    settings = element.iterfind("{*}rPr/*")
    return {name: _is_on(each) for each in settings if (name := each.tag.partition("}")[2]) in _UNSEEN}


def _text(paragraph: Any) -> str:
    pieces = paragraph.iter("{*}t", "{*}tab")
    kept = (each for each in pieces if next(each.iterancestors("{*}moveFrom", "{*}pPr"), None) is None)
    return "".join(" " if each.tag.endswith("}tab") else each.text or "" for each in kept).strip()


def _page_breaks(root: Any) -> list[Any]:
    """One for each page. Word marks a break in every cell of a row that it splits."""
    by_row = {next(m.iterancestors("{*}tr"), m): m for m in root.iter("{*}lastRenderedPageBreak")}
    return list(by_row.values())


def _spell_symbols(root: Any) -> None:
    """As the characters that anydoc would drop."""
    for hyphen in list(root.iter("{*}noBreakHyphen")):
        _as_text(hyphen, "-")
    for symbol in list(root.iter("{*}sym")):
        if _attribute(symbol, "font") == "Wingdings":
            _as_text(symbol, _WINGDINGS.get((_attribute(symbol, "char") or "")[-2:].upper(), ""))
    for settings in list(root.iter("{*}ffData")):
        entries = [_attribute(entry, "val") or "" for entry in settings.iter("{*}listEntry")]
        states = [*settings.iterfind("{*}checkBox/{*}checked"), *settings.iterfind("{*}checkBox/{*}default")]
        if entries:
            chosen = int(_value(settings, "{*}ddList/{*}result") or 0)
            text = "".join(entries[chosen : chosen + 1])
        elif settings.find("{*}checkBox") is not None:
            text = TICKED if states and _is_on(states[0]) else UNTICKED
        else:
            continue
        field = settings.getparent()
        field.addprevious(settings)
        _as_text(settings, text)


def _as_text(element: Any, text: str) -> None:
    element.clear()
    element.tag, element.text = f"{element.tag.partition('}')[0]}}}t", text
