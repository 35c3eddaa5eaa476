"""A file inside another file, read as if it stood alone, and located within its parent."""

import tempfile
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

from weebill.search.credentials import credentials_reason
from weebill.search.readers import limits, read_pages
from weebill.search.readers.page import Page, Unread, UnreadableError, one_line

_depth = ContextVar("attachment_depth", default=0)


def attached_pages(name: str, data: bytes, parent_title: str) -> list[Page]:
    """One that can't be read gives a page that says so."""
    place = f"attachment {(name := one_line(name))}"
    token = _depth.set(_depth.get() + 1)
    try:
        limits.check_count(_depth.get(), limits.ATTACHMENT_DEPTH, "attachments within each other")
        pages = list(_read(name, data))
    except UnreadableError as error:
        return [Page(parent_title, [], unread=[Unread(place, str(error))])]
    finally:
        _depth.reset(token)
    return [within(place, replace(page, title=f"{parent_title}: {page.title}")) for page in pages]


def _read(name: str, data: bytes) -> Iterator[Page]:
    if reason := credentials_reason(name, data[: limits.MB].decode(errors="ignore")):
        raise UnreadableError(reason)
    # The sender chose the name, so only its end is kept, and nothing of a path.
    safe = "".join(char if char.isalnum() or char in " .-()" else "_" for char in name[-60:]).strip(". ")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, safe or "attachment")).write_bytes(data)
        yield from read_pages(path)


def within(place: str, page: Page) -> Page:
    """`place` comes before each of the page's own locations."""

    def at(location: str | None) -> str:
        return f"{place}, {location}" if location else place

    return replace(
        page,
        blocks=[replace(block, location=at(block.location), line=None) for block in page.blocks],
        unread=[replace(part, place=at(part.place)) for part in page.unread],
        tables=[
            replace(t, place=at(t.place), rows=[replace(row, place=at(row.place)) for row in t.rows])
            for t in page.tables
        ],
    )
