"""A MediaWiki XML dump, plain or packed, read a page at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast
from urllib.parse import quote
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import errors

from weebill.search.readers import limits
from weebill.search.readers.decoding import open_bytes
from weebill.search.readers.page import Page, UnreadableError, one_line

NEEDS_PARSER = "wiki text needs an extra: WITH_EXTENSION=0 pip install 'weebill[wiki]'"

_CHUNK_BYTES = 1 << 16
_BZIP2_END_MARK = f"{0x177245385090:048b}"
_ENDS_EARLY = {
    errors.codes[message]
    for message in (
        errors.XML_ERROR_NO_ELEMENTS,
        errors.XML_ERROR_UNCLOSED_TOKEN,
        errors.XML_ERROR_PARTIAL_CHAR,
    )
}


def is_dump(path: Path) -> bool:
    """By its first element, since the parts of a large dump have names like `x.xml-p1p41242.bz2`."""
    if ".xml" not in path.name.lower() and path.suffix.lower() != ".bz2":
        return False
    parser: XMLPullParser[Element] = XMLPullParser(["start"])
    try:
        with _unpacked(path) as stream:
            parser.feed(stream.read(4096))
        return next((name == "mediawiki" for _, name, _ in _events(parser)), False)
    except (ParseError, ValueError, LookupError):  # The last two: an encoding that dumps never have.
        return False


def read_dump(path: Path) -> Iterator[Page]:
    """The articles, each in its last revision, and the redirects."""
    try:
        from weebill.search.readers.wikitext import FILE_AND_CATEGORY_KEYS, article_blocks
    except ImportError as error:
        raise UnreadableError(NEEDS_PARSER) from error

    main_page, unseen, text, title = "", list[str](), "", ""
    try:
        for name, element in _parts(path):
            if name == "siteinfo":
                main_page = element.findtext("{*}base", "").strip()
                namespaces = element.iterfind("{*}namespaces/{*}namespace")
                unseen = [each.text or "" for each in namespaces if each.get("key") in FILE_AND_CATEGORY_KEYS]
            elif name == "revision":
                is_wikitext = element.findtext("{*}model", "wikitext").strip() == "wikitext"
                text = element.findtext("{*}text", "") if is_wikitext else ""
            else:
                title = one_line(element.findtext("{*}title", ""))
                redirect = element.find("{*}redirect")
                if element.findtext("{*}ns", "0").strip() != "0":
                    pass
                elif redirect is not None:
                    yield Page(title, [], redirect=redirect.get("title"))
                else:
                    yield Page(
                        title, article_blocks(title, text, unseen), _url(main_page, title), prose=False
                    )
                text = ""
    except ParseError as error:
        problem = "is cut short" if error.code in _ENDS_EARLY else f"is damaged ({error})"
        raise UnreadableError(f"the dump {problem}{_after(title)}; download it again") from error
    except UnreadableError as error:
        raise UnreadableError(f"{error}{_after(title)}") from error


def _after(title: str) -> str:
    return f" after the page {title!r}" if title else ""


def _parts(path: Path) -> Iterator[tuple[str, Element]]:
    """The site's description, each revision and each page, which are dropped once they have been seen."""
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    allowance = max(limits.TEXT_BYTES, path.stat().st_size * limits.GZIP_RATIO)
    above: list[Element] = []
    held = 0
    with _unpacked(path) as stream:
        while True:
            chunk = stream.read(_CHUNK_BYTES)
            held += len(chunk)
            limits.check_size(stream.tell(), allowance, "expands past")
            limits.check_size(held, limits.TEXT_BYTES, "has a page larger than")
            if chunk:
                parser.feed(chunk)
            else:
                parser.close()
            for event, name, element in _events(parser):
                if event == "start":
                    above.append(element)
                    continue
                above.pop()
                if name in ("siteinfo", "revision", "page"):
                    yield name, element
                if name == "revision" or len(above) == 1:
                    above[-1].remove(element)
                    held = 0
            if not chunk:
                return


def _events(parser: "XMLPullParser[Element]") -> Iterator[tuple[str, str, Element]]:
    for event, element in cast(Iterator[tuple[str, Element]], parser.read_events()):
        yield event, element.tag.rpartition("}")[2], element


@contextmanager
def _unpacked(path: Path) -> Iterator[IO[bytes]]:
    with open_bytes(path) as stream:
        is_bzip2 = stream.read(3) == b"BZh"
        stream.seek(0)
        if not is_bzip2:
            yield stream
            return
        import bz2  # Some builds of Python lack it.

        # An unfinished download is common, and reading up to its end can take hours.
        if not _ends_as_bzip2(stream):
            raise UnreadableError("the bzip2 file is cut short; download it again")
        try:
            with bz2.BZ2File(stream) as unpacked:
                yield unpacked
        except (EOFError, OSError) as error:
            if getattr(error, "errno", None):
                raise
            raise UnreadableError("corrupt or incomplete bzip2 file") from error


def _ends_as_bzip2(stream: IO[bytes]) -> bool:
    stream.seek(max(stream.seek(0, os.SEEK_END) - 32, 0))
    bits = "".join(f"{byte:08b}" for byte in stream.read())  # The mark may start at any bit.
    stream.seek(0)
    return _BZIP2_END_MARK in bits


def _url(main_page: str, title: str) -> str | None:
    """The main page's address with another title: after `?title=`, or else after the last slash."""
    start, mark, _ = main_page.rpartition("title=" if "title=" in main_page else "/")
    if not start.startswith(("http://", "https://")):
        return None
    return start + mark + quote(title.replace(" ", "_"), safe="/:(),!*;@$")
