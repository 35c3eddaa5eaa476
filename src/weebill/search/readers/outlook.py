"""Outlook's .msg files, turned into the messages that the mail reader takes."""

from collections.abc import Iterator
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import format_datetime
from pathlib import Path
from typing import Any

import oxmsg

from weebill.search.readers.decoding import open_whole
from weebill.search.readers.mail import message_pages
from weebill.search.readers.page import Page, Unread, UnreadableError, stem

_DISPLAY_TO, _DISPLAY_CC, _SHORT_FILE_NAME, _DISPLAY_NAME, _RTF_BODY = 0x0E04, 0x0E03, 0x3704, 0x3001, 0x1009


def read(path: Path) -> Iterator[Page]:
    with open_whole(path) as file:
        saved = oxmsg.Message.load(file.read())
    if saved.message_class.upper() == "IPM.NOTE.SMIME":
        raise UnreadableError("encrypted message")
    unread: list[Unread] = []
    yield from message_pages(_message(saved, unread), stem(path))
    yield Page(stem(path), [], unread=unread)


def _message(saved: Any, unread: list[Unread]) -> Message:
    message = MIMEMultipart()
    headers = {
        "From": saved.sender,
        "To": saved.message_headers.get("To") or saved.properties.str_prop_value(_DISPLAY_TO),
        "Cc": saved.properties.str_prop_value(_DISPLAY_CC),
        "Date": saved.sent_date and format_datetime(saved.sent_date),
        "Subject": saved.subject,
    }
    for name, value in headers.items():
        message[name] = value or ""
    versions = [
        MIMEText(text, kind, "utf-8")
        for text, kind in ((saved.body, "plain"), (saved.html_body, "html"))
        if text
    ]
    message.attach(MIMEMultipart("alternative", _subparts=versions))
    if not versions and saved.properties.binary_prop_value(_RTF_BODY):
        unread.append(Unread("the body", "it is stored only as rich text; save the message as .eml"))
    for attachment in saved.attachments:
        names = map(attachment.properties.str_prop_value, (_SHORT_FILE_NAME, _DISPLAY_NAME))
        name = attachment.file_name or next(filter(None, names), "unnamed")
        if (data := attachment.file_bytes) is None:
            unread.append(Unread(f"attachment {name}", "it is an Outlook item or a link; save it as a file"))
            continue
        part = MIMEApplication(data)
        part.add_header("Content-Disposition", "attachment", filename=name)
        message.attach(part)
    return message
