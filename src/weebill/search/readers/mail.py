"""E-mail: a message is a page, titled by its subject."""

import codecs
import email
import email.errors
import re
from collections.abc import Iterator
from dataclasses import replace
from email.header import decode_header
from email.message import Message
from pathlib import Path

from weebill.search.readers import limits
from weebill.search.readers.decoding import decode, open_bytes, read_bytes, stream_allowance, unix_newlines
from weebill.search.readers.html import html_page
from weebill.search.readers.page import Block, Page, UnreadableError, one_line, stem
from weebill.search.readers.text import paragraphs

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
# The time tells a separator from a sentence that starts with "From" and was not escaped.
_SEPARATOR = re.compile(rb"From \S* .*\d\d:\d\d.*\d{4}|From -?\s*$")
_ESCAPED_FROM = re.compile(rb">+From ")
_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bq]\?[^?]*\?=)*", re.I)


def read_message(path: Path) -> Iterator[Page]:
    message = _parsed(read_bytes(path))
    if "encrypted" in message.get_content_type() or message.get_param("smime-type") == "enveloped-data":
        raise UnreadableError("encrypted message")
    yield _page(message, stem(path), None)


def read_mailbox(path: Path) -> Iterator[Page]:
    for number, data in enumerate(_messages(path), 1):
        yield _page(_parsed(data), stem(path), f"message {number}")


def _parsed(data: bytes) -> Message:
    message = email.message_from_bytes(data.lstrip())
    # With no header in sight, a text editor has saved it again.
    return message if message.keys() else email.message_from_bytes(decode(data).lstrip().encode())


def _messages(path: Path) -> Iterator[bytes]:
    """The mailbox module can't read gzip, and opens its file for writing."""
    allowance, total = stream_allowance(path), 0
    message = bytearray()
    with open_bytes(path) as stream:
        while line := stream.readline(limits.MB):
            total += len(line)
            limits.check_size(total, allowance, "expands past")
            if _SEPARATOR.match(line[:300]):
                if message.strip():
                    yield bytes(message)
                message.clear()
            elif len(message) < limits.TEXT_BYTES:  # What lies beyond is attachments.
                message += line[1:] if _ESCAPED_FROM.match(line) else line
    if message.strip():
        yield bytes(message)


def _page(message: Message, fallback_title: str, location: str | None) -> Page:
    title = _header(message, "Subject") or fallback_title
    return Page(title, [replace(block, location=location) for block in _message_blocks(message, title)])


def _message_blocks(message: Message, title: str) -> Iterator[Block]:
    if envelope := "; ".join(f"{name}: {value}" for name in _HEADERS if (value := _header(message, name))):
        yield Block(envelope)
    yield from _body_blocks(message, title)


def _body_blocks(part: Message, title: str) -> list[Block]:
    payload = part.get_payload() if part.is_multipart() else None
    if isinstance(payload, list):
        read = _message_blocks if part.get_content_maintype() == "message" else _body_blocks
        versions = [list(read(inner, title)) for inner in payload if isinstance(inner, Message)]
        if part.get_content_subtype() == "alternative":
            # The plain version comes first, but is sometimes only a line that points to the HTML one.
            longest = max(map(_length, versions), default=0)
            return next((blocks for blocks in versions if 2 * _length(blocks) >= longest), [])
        return [block for blocks in versions for block in blocks]

    if name := part.get_filename():
        return [Block(f"Attachment: {_decoded_words(name)}")]
    data = part.get_payload(decode=True)
    # A multipart message whose boundary is missing arrives here as one piece of text.
    if part.get_content_maintype() not in ("text", "multipart") or not isinstance(data, bytes):
        return []
    text = _decoded(data, part.get_content_charset())
    if part.get_content_subtype() == "html":
        return list(html_page(text, title, title).blocks)
    return [Block(paragraph) for _, paragraph in paragraphs(text)]


def _length(blocks: list[Block]) -> int:
    return sum(len(block.text) for block in blocks)


def _header(message: Message, name: str) -> str:
    """From the raw value: the strict parsers raise on, or drop, malformed addresses and dates."""
    value = next((str(value) for key, value in message.raw_items() if key.lower() == name.lower()), "")
    return _decoded_words(_decoded(value.encode("utf-8", "surrogateescape"), message.get_content_charset()))


def _decoded_words(value: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        try:
            words = decode_header(match[0])
        except email.errors.HeaderParseError:
            return match[0]
        return "".join(word if isinstance(word, str) else _decoded(word, charset) for word, charset in words)

    return one_line(_ENCODED_WORDS.sub(replacement, one_line(value)))


def _decoded(data: bytes, charset: str | None) -> str:
    """Mail states its own encoding. As in browsers, Latin-1 stands for Windows-1252."""
    try:
        stated = codecs.lookup(charset or "ascii").name
        return unix_newlines(data.decode("cp1252" if stated == "iso8859-1" else stated))
    except (LookupError, ValueError):
        return decode(data)
