"""Tell a file's format by its name, or by its content where programs are known to give the wrong name."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from weebill.search.readers.decoding import open_bytes, open_whole
from weebill.search.readers.page import UnreadableError, extension

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How the old Office formats start."""

_EXTENSIONS = {
    "markdown": ".md .markdown .mdx .mdown .mkd .qmd .rmd",
    "html": ".html .htm .xhtml",
    "docx": ".docx .docm .dotx",
    "odt": ".odt .ott",
    "pptx": ".pptx .pptm .ppsx",
    "ppt": ".ppt .pps",
    "xlsx": ".xlsx .xlsm .xltx",
    "csv": ".csv .tsv .tab",
    "jsonl": ".jsonl .ndjson",
    "picture": ".png .jpg .jpeg .tif .tiff .bmp .webp .gif",
    **{name: f".{name}" for name in ("pdf", "doc", "rtf", "epub", "odp", "xls", "ods")},
    **{name: f".{name}" for name in ("eml", "mbox", "msg", "json", "ipynb")},
}
_FORMAT_OF = {suffix: name for name, suffixes in _EXTENSIONS.items() for suffix in suffixes.split()}
_ADVICE = {
    ".pages": "save it as .docx",
    **dict.fromkeys((".xlsb", ".numbers"), "save it as .xlsx"),
    **dict.fromkeys((".zip", ".7z", ".rar", ".tar", ".tgz"), "unpack it into the folder"),
    **dict.fromkeys((".heic", ".heif"), "save it as .jpg"),
    ".pst": "export its messages as .mbox or .msg",
}
_MARKUP = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|table|meta|head|body)", re.I
)
_MAIN_PARTS = {"word/document.xml": "docx", "xl/workbook.xml": "xlsx", "ppt/presentation.xml": "pptx"}


def format_of(path: Path) -> str:
    """A key of the table above, or `text`."""
    suffix = extension(path)
    if suffix in _ADVICE:
        raise UnreadableError(f"unsupported {suffix} format; {_ADVICE[suffix]}")
    named = _FORMAT_OF.get(suffix, "text")
    if named not in ("text", "doc", "docx", "rtf", "xls", "xlsx", "ppt", "msg"):
        return named
    with open_bytes(path) as stream:
        start = stream.read(512)
    if start.startswith(b"%PDF-"):  # A download that lost its extension would pass for text.
        return "pdf"
    if start.startswith(b"{\\rtf"):
        return "rtf"
    if start.startswith(b"PK\3\4"):
        return _packaged_format(path) or named
    if named in ("text", "docx", "xlsx"):
        return named
    if start.startswith(COMPOUND_FILE):
        return "doc" if named == "rtf" else named
    # Many programs export a web page, or lines of text, under the name of an old Office format.
    if _MARKUP.match(start):
        return "html"
    if start.startswith((b"MIME-Version:", b"Date:", b"Message-ID:")):
        return "eml"
    return "csv" if named == "xls" and not start.startswith(b"<?xml") else "text"


def _packaged_format(path: Path) -> str | None:
    with suppress(zipfile.BadZipFile), open_whole(path) as file, zipfile.ZipFile(file) as package:
        return next((_MAIN_PARTS[name] for name in package.namelist() if name in _MAIN_PARTS), None)
    return None
