"""Checks that an Office file passes before a library is given it."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from lxml import etree

from weebill.search.readers import limits
from weebill.search.readers.decoding import open_whole
from weebill.search.readers.formats import COMPOUND_FILE
from weebill.search.readers.page import UnreadableError, extension, one_line

_MEDIA_FOLDERS = ("/media/", "/embeddings/", "/fonts/", "Pictures/", "/images/", "/Images/")
_PLACEHOLDER_TITLES = frozenset(
    {"untitled", "untitled document", "(anonymous)", "word document", "powerpoint presentation", "slide 1"}
)


@contextmanager
def open_package(path: Path, xml_bytes: int | None = None) -> Iterator[IO[bytes]]:
    with open_whole(path) as file:
        if file.read(4) == COMPOUND_FILE:
            # Office wraps an encrypted package in the container that its old formats use.
            raise UnreadableError("encrypted with a password")
        if not zipfile.is_zipfile(file):
            raise UnreadableError(f"corrupt, or not really a {extension(path)} file")
        # zipfile reads no further than the size that a member declares, so the declared sizes can be trusted.
        with zipfile.ZipFile(file) as package:
            members = package.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise UnreadableError("encrypted with a password")
        markup = [m for m in members if not any(folder in m.filename for folder in _MEDIA_FOLDERS)]
        limits.check_size(sum(m.file_size for m in members), limits.UNPACKED_BYTES, "expands past")
        limits.check_size(
            sum(m.file_size for m in markup),
            xml_bytes or limits.UNPACKED_XML_BYTES,
            "has XML that expands past",
        )
        file.seek(0)
        yield file


def repacked(package: zipfile.ZipFile, changed: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(package.namelist()):
            copy.writestr(name, changed[name] if name in changed else package.read(name))
    return file.getvalue()


def parse_xml(markup: bytes) -> Any:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
    return etree.fromstring(markup, parser)


def remove(element: Any) -> None:
    """The text that follows it stays."""
    parent, previous = element.getparent(), element.getprevious()
    if parent is None:
        return
    if element.tail and previous is not None:
        previous.tail = (previous.tail or "") + element.tail
    elif element.tail:
        parent.text = (parent.text or "") + element.tail
    parent.remove(element)


def stated_title(title: str | None) -> str:
    """The title in a file's properties, unless a program made it up."""
    title = one_line(title or "")
    made_up = title.lower() in _PLACEHOLDER_TITLES or title.startswith(
        ("Microsoft Word - ", "Microsoft PowerPoint - ")
    )
    return "" if made_up or title.lower().endswith((".doc", ".docx", ".pdf", ".dvi", ".indd")) else title
