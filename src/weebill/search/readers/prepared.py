"""Make a file ready for anydoc, which would give its hidden text, and at times deleted text, as current."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import olefile
from lxml import etree

from weebill.search.readers.decoding import open_whole
from weebill.search.readers.html_unseen import drop_unseen
from weebill.search.readers.office import open_package, parse_xml, repacked
from weebill.search.readers.opendocument import Content
from weebill.search.readers.page import COMMENTS, STRUCK_OUT, Unread, UnreadableError
from weebill.search.readers.word import WordPackage

_NOT_CURRENT = Unread("hidden, struck-out or deleted text", STRUCK_OUT.reason)
_MARGINS = Unread("headers and footers", "they are not read in this format; save it as .docx")
_TEXT_BOXES = Unread("text boxes", _MARGINS.reason)
_RTF_PARTS = {
    rb"\\shptxt\b": _TEXT_BOXES,
    rb"\{\\(?:header|footer)[lrf]?\b": _MARGINS,
    rb"\\annotation\b": COMMENTS,
}
_RTF_SWITCH = re.compile(rb"\\\\|\\(v|deleted|striked)(\d*)(?![a-z\d])")
# Properties of a run of text in a .doc file: struck out; and hidden, deleted, or struck out twice.
_STRIKE, _LIKE_STRIKE = 0x0837, (0x083C, 0x0800, 0x2A53)
_HIDING_STYLE = re.compile(rb"\x3c\x08[\x01\x81]")
_DOC_PARTS = {0x54: _MARGINS, 0x5C: COMMENTS, 0x64: _TEXT_BOXES}
"""By the offset of the count of their characters."""
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, None, 3)


@dataclass(frozen=True)
class Prepared:
    data: bytes
    unread: list[Unread] = field(default_factory=list)
    struck: Unread = STRUCK_OUT
    """What the text that anydoc calls struck out really is."""
    title: str = ""
    margins: list[tuple[str, str]] = field(default_factory=list)
    """The location and text of each header and footer."""
    has_pages: bool = False
    """Whether PAGE_BREAK stands wherever a page starts."""


def prepare(path: Path, kind: str) -> Prepared:
    if kind in ("rtf", "doc", "ppt"):
        with open_whole(path) as file:
            data = file.read()
        if kind == "ppt":
            return Prepared(data)
        if kind == "doc":
            return _prepared_doc(data)
        unread = [part for word, part in _RTF_PARTS.items() if re.search(word, data)]
        return Prepared(_strike_in_rtf(data), unread, _NOT_CURRENT)
    with open_package(path) as file, zipfile.ZipFile(file) as package:
        if kind == "docx":
            word = WordPackage(package)
            data = _repacked(package, word.parts)
            return Prepared(data, word.unread, STRUCK_OUT, word.title, word.margins, word.has_pages)
        if kind == "epub":
            if {"META-INF/rights.xml", "META-INF/sinf.xml", "META-INF/license.lcpl"} & {*package.namelist()}:
                raise UnreadableError("encrypted by its seller")
            return _prepared_book(package)
        content = Content(package)
        return Prepared(
            _repacked(package, {"content.xml": content.root}), content.unread, margins=content.margins
        )


def _prepared_book(package: zipfile.ZipFile) -> Prepared:
    changed, unread = {}, []
    for name in package.namelist():
        if name.endswith((".xhtml", ".html", ".htm")):
            with suppress(etree.XMLSyntaxError):  # anydoc is more lenient.
                if parts := drop_unseen(root := parse_xml(package.read(name))):
                    changed[name] = root.getroottree()
                    unread += parts
    return Prepared(_repacked(package, changed), unread)


def _repacked(package: zipfile.ZipFile, changed: Mapping[str, etree._Element]) -> bytes:
    return repacked(package, {name: etree.tostring(root, encoding="utf-8") for name, root in changed.items()})


def _strike_in_rtf(data: bytes) -> bytes:
    switched_on = set()

    def switch(word: re.Match[bytes]) -> bytes:
        if word[1] and word[2] != b"0":
            switched_on.add(word[1])
            return rb"\strike"
        if word[1] in switched_on:
            switched_on.remove(word[1])
            return rb"\strike0"
        return word[0]

    return _RTF_SWITCH.sub(switch, data)


def _prepared_doc(data: bytes) -> Prepared:
    """Rewrites the runs' properties in place. The offsets are those of Microsoft's [MS-DOC]."""
    file = io.BytesIO(data)
    with olefile.OleFileIO(file, write_mode=True) as container:
        stream = bytearray(container.openstream("WordDocument").read())
        version, flags = struct.unpack_from("<2xH6xH", stream)
        if flags & 0x100:
            raise UnreadableError("encrypted with a password")
        if version < 0xC0:
            raise UnreadableError("saved by Word 95 or earlier; save it as .docx")
        table_name = "1Table" if flags & 0x200 else "0Table"
        table = bytearray(container.openstream(table_name).read())
        start, size = struct.unpack_from("<2I", stream, 0xA2)
        table[start : start + size] = _HIDING_STYLE.sub(
            struct.pack("<HB", _STRIKE, 1), table[start : start + size]
        )
        start, size = struct.unpack_from("<2I", stream, 0xFA)
        count = max(size - 4, 0) // 8
        for number in set(struct.unpack_from(f"<{count}I", table, start + 4 * (count + 1))):
            page = 512 * (number & 0x3FFFFF)
            runs = stream[page + 511]
            for half in set(stream[page + 4 * (runs + 1) : page + 4 + 5 * runs]) - {0}:
                settings = list(_run_settings(stream, page + 2 * half))
                if any(code != _STRIKE and stream[at + 2] & 1 for at, code in settings):
                    for at, _ in settings:
                        struct.pack_into("<HB", stream, at, _STRIKE, 1)
        container.write_stream("WordDocument", bytes(stream))
        container.write_stream(table_name, bytes(table))
        unread = [part for at, part in _DOC_PARTS.items() if struct.unpack_from("<I", stream, at)[0]]
        return Prepared(file.getvalue(), unread, _NOT_CURRENT)


def _run_settings(stream: bytearray, start: int) -> Iterator[tuple[int, int]]:
    """The offset and code of each that bears on striking out."""
    at, end = start + 1, start + 1 + stream[start]
    while at + 2 < end:
        (code,) = struct.unpack_from("<H", stream, at)
        if code == _STRIKE or code in _LIKE_STRIKE:
            yield at, code
        at += 2 + (_OPERAND_BYTES[code >> 13] or 1 + stream[at + 2])
