"""Checks that an Office file passes before a library is given it."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from weebill.search.readers import limits
from weebill.search.readers.decoding import open_whole
from weebill.search.readers.page import UnreadableError, extension, one_line

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_MEDIA_FOLDERS = ("/media/", "/embeddings/", "/fonts/")
_PLACEHOLDER_TITLES = frozenset(
    {"untitled", "untitled document", "(anonymous)", "word document", "powerpoint presentation", "slide 1"}
)


@contextmanager
def open_package(path: Path) -> Iterator[IO[bytes]]:
    with open_whole(path) as file:
        if file.read(4) == _COMPOUND_FILE:
            # Office wraps an encrypted package in the container that its old formats use.
            raise UnreadableError("encrypted with a password, or in a legacy Office format")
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
            sum(m.file_size for m in markup), limits.UNPACKED_XML_BYTES, "has XML that expands past"
        )
        file.seek(0)
        yield file


def stated_title(title: str | None) -> str:
    """The title in a file's properties, unless a program made it up."""
    title = one_line(title or "")
    made_up = title.lower() in _PLACEHOLDER_TITLES or title.startswith(
        ("Microsoft Word - ", "Microsoft PowerPoint - ")
    )
    return "" if made_up or title.lower().endswith((".doc", ".docx", ".pdf", ".dvi", ".indd")) else title
