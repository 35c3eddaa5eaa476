"""E-mail: a message is a page, titled by its subject, and each attachment follows as pages of its own."""

import codecs
import email
import email.errors
import mimetypes
import re
from collections.abc import Iterator
from email.header import decode_header
from email.message import Message
from pathlib import Path

from weebill.search.readers import limits
from weebill.search.readers.attachments import attached_pages, within
from weebill.search.readers.decoding import decode, open_bytes, read_bytes, stream_allowance, unix_newlines
from weebill.search.readers.html import write_html
from weebill.search.readers.outline import Outline
from weebill.search.readers.page import Page, Unread, UnreadableError, one_line, stem
from weebill.search.readers.text import paragraphs

_LARGEST_LOGO_BYTES = 20_000
_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
# The time tells a separator from a sentence that starts with "From" and was not escaped.
_SEPARATOR = re.compile(rb"From \S* .*\d\d:\d\d.*\d{4}|From -?\s*$")
_ESCAPED_FROM = re.compile(rb">+From ")
_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bq]\?[^?]*\?=)*", re.I)


def read_message(path: Path) -> Iterator[Page]:
    message = _parsed(read_bytes(path, limits.MESSAGE_BYTES))
    if _is_encrypted(message):
        raise UnreadableError("encrypted message")
    yield from message_pages(message, stem(path))


def read_mailbox(path: Path) -> Iterator[Page]:
    for number, data in enumerate(_messages(path), 1):
        place = f"message {number}"
        try:
            limits.check_size(len(data), limits.MESSAGE_BYTES)
            pages = [within(place, page) for page in message_pages(_parsed(data), stem(path))]
        except (UnreadableError, RecursionError) as error:  # One message must not cost the whole mailbox.
            if number == 1 and isinstance(error, UnreadableError) and len(data) <= limits.MESSAGE_BYTES:
                raise  # It is no mailbox at all.
            reason = str(error) if isinstance(error, UnreadableError) else "nested too deep"
            pages = [Page(stem(path), [], unread=[Unread(place, reason)])]
        yield from pages


def message_pages(message: Message, fallback_title: str) -> Iterator[Page]:
    title = _header(message, "Subject") or fallback_title
    outline = Outline(title)
    attachments: list[tuple[str, bytes]] = []
    _write_message(outline, message, attachments)
    yield outline.page(title)
    for name, data in attachments:
        yield from attached_pages(name, data, title)


def _is_encrypted(part: Message) -> bool:
    return "encrypted" in part.get_content_type() or part.get_param("smime-type") == "enveloped-data"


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
            elif len(message) <= limits.MESSAGE_BYTES:
                message += line[1:] if _ESCAPED_FROM.match(line) else line
    if message.strip():
        yield bytes(message)


def _write_message(outline: Outline, message: Message, attachments: list[tuple[str, bytes]]) -> None:
    outline.add("; ".join(f"{name}: {value}" for name in _HEADERS if (value := _header(message, name))))
    _write_part(outline, message, attachments)


def _write_part(outline: Outline, part: Message, attachments: list[tuple[str, bytes]]) -> None:
    kind, payload = part.get_content_type(), part.get_payload() if part.is_multipart() else None
    if _is_encrypted(part):
        outline.leave_out(Unread("the body", "encrypted"))
    elif isinstance(payload, list):
        parts = [inner for inner in payload if isinstance(inner, Message)]
        write = _write_message if part.get_content_maintype() == "message" else _write_part
        for inner in _best_version(parts) if kind == "multipart/alternative" else parts:
            write(outline, inner, attachments)
    elif kind in _SIGNATURES or not isinstance(data := part.get_payload(decode=True), bytes):
        return
    # A multipart message whose boundary is missing arrives here as one piece of text.
    elif part.get_filename() or part.get_content_maintype() not in ("text", "multipart"):
        name = _decoded_words(part.get_filename() or "unnamed")
        name += "" if "." in name else mimetypes.guess_extension(kind) or ""
        if not (kind.startswith("image/") and part.get("Content-ID") and len(data) < _LARGEST_LOGO_BYTES):
            outline.add(f"Attachment: {name}")
            attachments.append((name, data))
    elif kind == "text/html":
        write_html(outline, _decoded(data, part.get_content_charset()))
    else:
        for _, paragraph in paragraphs(_decoded(data, part.get_content_charset())):
            outline.add(paragraph)


def _best_version(versions: list[Message]) -> list[Message]:
    """The HTML one, which people see: it has the tables, and shows what is struck out."""
    for kind in ("text/html", "text/plain"):
        for version in reversed(versions):
            if any(part.get_content_type() == kind and part.get_payload() for part in version.walk()):
                # Some mail programs put the attachments beside the versions.
                return [version, *(other for other in versions if other.get_filename())]
    return versions[-1:]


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
