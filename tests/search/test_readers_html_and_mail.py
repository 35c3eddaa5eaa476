from email.message import EmailMessage

import pytest
from search.document_files import located, only_page, texts, unread, write

from weebill.search.readers import Block, Page, read_pages

HTML = """<!doctype html><title>Office &amp; desks</title><style>p {}</style>
<nav><a href="/">Home</a></nav>Loose <b>te</b>xt<script>var x</script> goes on.<!-- note -->
<h2>Desks</h2>
<table><caption>Floor 2</caption><tr><th>Team<th>Name<tr><td rowspan=2>Wren<td>Ada<tr><td>Bo</table>
<ol start=3><li><p>Keys</p><ul><li>Front</ul><li>Badge</ol>
<pre>a
  b</pre></body></html><p>One<br>two
three"""


def test_html(tmp_path):
    rows = [
        Block(f"Team: Wren; Name: {name}", f"table 1, row {n}", "Desks > Floor 2")
        for n, name in ((2, "Ada"), (3, "Bo"))
    ]
    rest = [
        Block(text, heading="Desks") for text in ("3. Keys\n- Front\n4. Badge", "a\n  b", "One\ntwo three")
    ]
    assert only_page(write(tmp_path / "a.HTM", HTML)) == Page(
        "Office & desks", [Block("Loose text goes on."), Block("Floor 2", heading="Desks"), *rows, *rest]
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<p>Hi there</p>", ["Hi there"]),
        ("<table><tr><th>Owner<td>Ada<tr><th>Team<td>Wren</table>", ["Owner: Ada", "Team: Wren"]),
        ("<table><tr><td><p>Left<td><table><tr><td>Inner</table></table>", ["Left", "Inner"]),
        ("<font>" * 1000 + "Deep", ["Deep"]),
        ('<meta charset="koi8-r"><p>Да'.encode("koi8-r"), ["Да"]),
        ('<meta charset="iso-8859-1"><p>Zoë', ["Zoë"]),
        ('<?xml version="1.0" encoding="UTF-16"?><html><p>Zoë</p></html>'.encode("utf-16"), ["Zoë"]),
    ],
)
def test_html_keeps_its_text(tmp_path, content, expected):
    assert texts(write(tmp_path / "a.html", content)) == expected


def message(subject, body, **content):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Zoë <zoe@example.org>", subject
    mail.set_content(body, **content)
    return mail


def test_a_message_with_encoded_headers_alternatives_and_an_attachment(tmp_path):
    mail = message(
        "Réunion à midi", "On se voit à midi.\n\nZoë", charset="iso-8859-1", cte="quoted-printable"
    )
    mail.add_alternative("<p>On se voit <b>à midi</b>.</p>Zoë", subtype="html")
    mail.add_attachment(b"\0\1", "application", "pdf", filename="été.pdf")
    path = write(tmp_path / "a.eml", bytes(mail))
    assert next(read_pages(path)).title == "Réunion à midi"
    assert unread(path) == ["attachment été.pdf: corrupt, or not a PDF"]
    envelope = "From: Zoë <zoe@example.org>; Subject: Réunion à midi"
    assert texts(path) == [envelope, "On se voit à midi.", "Zoë", "Attachment: été.pdf"]


def test_html_only_and_forwarded_messages(tmp_path):
    mail = message("Fwd", "<style>p {}</style><p>See below.</p>", subtype="html", cte="base64")
    mail.add_attachment(message("Code", "It is 4711."))
    found = texts(write(tmp_path / "a.eml", bytes(mail)))
    assert (found[1], found[3]) == ("See below.", "It is 4711.")


def test_raw_headers_and_an_unknown_charset(tmp_path):
    content = (
        "Subject: Café\nDate: soon\nContent-Type: text/plain; charset=x-odd\n\nÇa a déjà été réglé.".encode(
            "cp1252"
        )
    )
    assert texts(write(tmp_path / "a.eml", content)) == ["Date: soon; Subject: Café", "Ça a déjà été réglé."]


def test_a_mailbox_has_a_page_for_each_message(tmp_path):
    start = "From zoe@example.org Tue Mar  5 09:30:00 2024\n"
    path = write(
        tmp_path / "a.mbox", f"{start}Subject: A\n\n>From here\nFrom there\n\n{start}Subject: B\n\nTwo\n"
    )
    assert [page.title for page in read_pages(path)] == ["A", "B"]
    assert located(path)[1::2] == [("message 1", "From here\nFrom there"), ("message 2", "Two")]
