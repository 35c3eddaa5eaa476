"""JSON and JSON Lines. A `{title, text}` record is a page, and anything else is flattened."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from weebill.search.readers import limits
from weebill.search.readers.decoding import read_lines, read_text, unix_newlines
from weebill.search.readers.page import Block, Page, Unread, UnreadableError, numbered, one_line, stem
from weebill.search.readers.table import Column, Table, TableRow
from weebill.search.readers.text import code_page, paragraphs

_BLOCKS_PER_PAGE = 1000
_MOST_COLUMNS = 500
"""Objects with more keys between them are not rows of one table."""
_ONLY_TEXT = "can be searched, but is in no table's counts or sums"
_PAGE_KEYS = frozenset({"title", "text", "url", "id", "_id"})
# Numbers stay as they were written: 1.10 is not 1.1 when it is a version.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


class _Record(NamedTuple):
    """An object in a list or on a line of its own, which is also a row of a table."""

    block: Block
    cells: dict[str, str]


class _Broken(NamedTuple):
    """A line that was meant as a record."""

    block: Block
    number: int


_Loose = Block | _Record | _Broken
_Part = Page | _Loose


class _TooDeepError(UnreadableError):
    def __init__(self) -> None:
        super().__init__(f"JSON nested deeper than the limit of {limits.JSON_DEPTH} levels")


def read_json(path: Path) -> Iterator[Page]:
    text = read_text(path)
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise _TooDeepError from None
    except json.JSONDecodeError as error:
        first_line = text.lstrip().partition("\n")[0].rstrip()
        if first_line.startswith("{") and first_line.endswith("}"):
            yield from _pages(stem(path), _line_parts(text.split("\n")))
        else:  # Comments, trailing commas or a missing end: the words are still worth finding.
            has_records = "[{" in "".join(text.split())
            unread = [Unread(f"line {error.lineno}", f"not valid JSON, so the file {_ONLY_TEXT}")]
            yield replace(code_page(stem(path), text), unread=unread * has_records)
    else:
        yield from _pages(stem(path), _parts(value, "", None, 0))


def read_json_lines(path: Path) -> Iterator[Page]:
    lines = read_lines(path)
    first = next(lines, "")
    if first.strip() in ("[", "{"):  # Indented JSON under the wrong extension, if it parses.
        with suppress(UnreadableError, ValueError, RecursionError):
            return _pages(stem(path), _parts(_DECODER.decode(read_text(path)), "", None, 0))
    return _pages(stem(path), _line_parts(chain([first], lines)))


def _pages(title: str, parts: Iterable[_Part]) -> Iterator[Page]:
    """Loose blocks go out in batches under the file's title, so that memory stays constant."""
    loose: list[_Loose] = []
    for part in parts:
        if isinstance(part, Page):
            yield part
            continue
        loose.append(part)
        if len(loose) == _BLOCKS_PER_PAGE:
            yield _loose_page(title, loose)
            loose = []
    if loose:
        yield _loose_page(title, loose)


def _loose_page(title: str, parts: Sequence[_Loose]) -> Page:
    lists: dict[str, list[_Record]] = {}
    for part in parts:
        if isinstance(part, _Record):
            lists.setdefault(part.block.heading or "", []).append(part)
    tables = []
    for key, records in lists.items():
        names = list(dict.fromkeys(name for record in records for name in record.cells))
        if len(names) <= _MOST_COLUMNS:
            rows = [TableRow([r.cells.get(n, "") for n in names], r.block.location or "") for r in records]
            tables.append(Table(key, key or "records", [Column(name) for name in names], rows))
    blocks = [part if isinstance(part, Block) else part.block for part in parts]
    broken = [part.number for part in parts if isinstance(part, _Broken)]
    unread = [Unread(numbered("line", broken), f"not valid JSON, so it {_ONLY_TEXT}")] if broken else []
    return Page(title, blocks, prose=False, tables=tables, unread=unread)


def _line_parts(lines: Iterable[str]) -> Iterator[_Part]:
    for number, line in enumerate(lines, 1):
        if not (line := line.strip()):
            continue
        location = f"line {number}"
        try:
            value, end = _DECODER.raw_decode(line)
            if line[end:] not in ("", ","):
                raise ValueError("more follows the record")
            page = _record_page(value, location)
            yield from [page] if page else list(_parts(value, "", location, 0))
        except (ValueError, RecursionError, _TooDeepError):
            yield _Broken(Block(line, location), number) if line[0] == "{" else Block(line, location)


def _parts(value: Any, key: str, location: str | None, depth: int) -> Iterator[_Part]:
    """`location` is None until the walk is inside a record: a line, or an object in a list."""
    if depth > limits.JSON_DEPTH:
        raise _TooDeepError
    if page := _record_page(value, location):
        yield page
    elif isinstance(value, list) and location is None and any(isinstance(v, dict | list) for v in value):
        for number, item in enumerate(value, 1):
            place = f"{key}, record {number}" if key else f"record {number}"
            yield from _parts(item, key, place, depth + 1)
    elif isinstance(value, dict) and location is None:
        plain = {name: item for name, item in value.items() if not _is_nested(item)}
        if text := _joined(_fields(plain, "", depth)):
            yield Block(f"{key}: {text}" if key else text)
        for name, item in value.items():
            if name not in plain:
                yield from _parts(item, f"{key}.{name}" if key else name, None, depth + 1)
    elif fields := list(_fields(value, "", depth)):
        block = Block(_joined(fields), location, key or None)
        cells: dict[str, str] = {}
        for name, text in fields:
            cells[name] = f"{cells[name]}, {text}" if name in cells else text
        yield _Record(block, cells) if isinstance(value, dict) else block


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(v, dict | list) for v in value)
    )


def _record_page(value: Any, location: str | None) -> Page | None:
    if not isinstance(value, dict):
        return None
    is_usual = len(value) == 2 and "title" in value and "text" in value
    record = value if is_usual else {key.strip().lower(): item for key, item in value.items()}
    title, text, url = record.get("title"), record.get("text"), record.get("url")
    if isinstance(text, list) and all(isinstance(part, str) for part in text):
        text = "\n".join(part.strip() for part in text)
    if not (isinstance(title, str) and isinstance(text, str) and (title := one_line(title))):
        return None
    text = unix_newlines(text).strip()
    if is_usual and "\n" not in text:  # Nearly every record of a large corpus.
        return Page(title, [Block(text or title, location)])
    chunks = [chunk for _, chunk in paragraphs(text)] or [title]
    if len(record) > 2:
        others = {key: item for key, item in value.items() if key.strip().lower() not in _PAGE_KEYS}
        chunks.append(_joined(_fields(others, "", 0)))
    blocks = [Block(chunk, location) for chunk in chunks if chunk]
    return Page(title, blocks, url if url and isinstance(url, str) else None)


def _joined(fields: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"{key}: {text}" if key else text for key, text in fields)


def _fields(value: Any, key: str, depth: int) -> Iterator[tuple[str, str]]:
    """`owner.name` and `Ada` for each value that isn't empty."""
    if depth > limits.JSON_DEPTH:
        raise _TooDeepError
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _fields(item, f"{key}.{name}" if key else name, depth + 1)
    elif _is_nested(value):
        for item in value:
            yield from _fields(item, key, depth + 1)
    elif text := ", ".join(filter(None, map(_scalar, value if isinstance(value, list) else [value]))):
        yield key, text


def _scalar(value: str | bool | None) -> str:
    return str(value).lower() if isinstance(value, bool) else one_line(value or "")
