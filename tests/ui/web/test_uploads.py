"""Uploads stay in their folder and within their limits, and a citation opens its place in them."""

import io
import os
import socket
from pathlib import Path

import pytest
from common import HANDBOOK
from reportlab.pdfgen.canvas import Canvas
from ui.web.served import GUEST, UPLOADS, holders, serving, wait_until

from weebill.testing import ScriptedModel
from weebill.ui.web.kept import uploads


@pytest.fixture
def client():
    with serving(ScriptedModel([]), docs=UPLOADS, embed=False) as found:
        yield found


def stored(client):
    files = (each.relative_to(client.data).as_posix() for each in client.data.rglob("*") if each.is_file())
    return sorted(set(files) - {"code", "conversations.db"})


def place(client, source, location, *quotes, **options):
    citations = [{"source": source, "location": location, "quote": quote} for quote in quotes]
    return client.post("/api/place", json={"citations": citations}, **options).json()


def test_each_upload_is_listed_with_why_it_was_left_out_and_a_removed_one_leaves_no_trace(client):
    client.upload("Café/plans/takeover.txt", "Morwenna Quillfeather leads it. " * 4000, modified=86_400)
    client.upload("staff.csv", "Name,Desk\nQuillfeather,7\nOna,8\n")
    client.upload("prod.env", "DB_PASSWORD=pw-fake-444")
    client.upload("Thumbs.db")
    client.upload("blank.txt", "")
    assert {name: (each["state"], *each["reasons"]) for name, each in client.documents().items()} == {
        "Café/plans/takeover.txt": ("ready",),
        "staff.csv": ("ready",),
        "blank.txt": ("left_out", "An empty file."),
        "prod.env": ("left_out", "A file of credentials."),
        "Thumbs.db": ("left_out", "Another program's working file."),
    }
    assert (client.data / "uploads/Café/plans/takeover.txt").stat().st_mtime == 86_400
    index = holders(Path(os.environ["WEEBILL_CACHE"], "indexes"), str(client.data))[0].parent
    assert holders(index, "Quillfeather")
    client.post("/api/remove", json={"names": [*client.documents(), "../code"]})
    assert client.documents() == {} and (client.data / "code").exists()
    assert holders(index, "uillfeather") + list((client.data / "uploads").iterdir()) == []


def test_a_name_that_leads_elsewhere_is_refused(client, tmp_path):
    (client.data / "uploads" / "link").symlink_to(tmp_path)
    client.upload("a/b.txt")
    for name in (
        *("../x.txt", "a/../../x.txt", f"{tmp_path}/x.txt", "link/x.txt", "..\\x.txt", "", "a//x", "x\0.txt"),
        *(".gitignore", "é" * 128, "é/" * 240 + "x", "a", "a/b.txt/x.txt"),
    ):
        assert client.upload(name).status_code == 400, name
    assert (stored(client), list(tmp_path.iterdir())) == (["uploads/a/b.txt"], [])


def test_a_file_is_replaced_only_on_request_and_only_by_a_whole_one(client):
    client.upload("a.txt", "First.")
    assert client.upload("a.txt", "Second.").json()["error"]["code"] == "name_taken"
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as line:
        head = f"Host: localhost\r\nX-Weebill-Code: {client.headers['X-Weebill-Code']}\r\nContent-Length: 99"
        line.sendall(f"PUT /api/upload?name=a.txt&replaces=true HTTP/1.1\r\n{head}\r\n\r\nHalf".encode())
        wait_until(lambda: len(stored(client)) > 1)
    wait_until(lambda: stored(client) == ["uploads/a.txt"])
    assert (client.data / "uploads" / "a.txt").read_text() == "First."
    client.upload("a.txt", "Third.", replaces=True)
    assert (client.data / "uploads" / "a.txt").read_text() == "Third."


def test_the_limits_hold(client, monkeypatch):
    for name, limit in (("LARGEST_FILE", 10), ("LARGEST_TOTAL", 15), ("MOST_FILES", 2)):
        monkeypatch.setattr(uploads, name, limit)
    sizes = [("a", 11), ("b", 10), ("c", 6), ("d", 5), ("e", 0)]
    assert [client.upload(name, b"x" * size).status_code for name, size in sizes] == [400, 200, 400, 200, 400]
    assert client.upload("b", iter([b"No length."]), replaces=True).status_code == 400
    assert client.upload("b", b"y" * 10, replaces=True).status_code == 200


def test_changing_documents_takes_the_code_and_a_server_that_takes_uploads(client):
    client.upload("a.txt")
    assert client.upload("b.txt", headers=GUEST).status_code == 403
    assert client.post("/api/remove", json={"names": ["a.txt"]}, headers=GUEST).status_code == 403
    assert client.get("/api/documents", headers=GUEST).status_code == 403
    with serving(ScriptedModel([]), docs=HANDBOOK, embed=False) as other:
        assert other.upload("b.txt").json()["error"]["code"] == "no_uploads"
        assert other.documents()["groups.csv"]["upload"] is None


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_quote_is_boxed_on_its_pdf_page_for_the_owner_alone(client, rotation):
    canvas = Canvas(pdf := io.BytesIO(), pagesize=(600, 600))
    canvas.drawString(60, 500, "Nothing to see.")
    canvas.showPage()
    canvas.setPageRotation(rotation)
    canvas.drawString(60, 450, "The rent is due. The notice period of the café is ninety")
    canvas.drawString(60, 436, "days from the letter. Keys go back.")
    canvas.save()
    client.upload("lease.pdf", pdf.getvalue())
    cited = "lease.pdf", "page 2", "The notice period of the café is ninety days from the letter."
    (page,) = place(client, *cited)["pages"]
    corners = [each for box in sorted(page["boxes"]) for each in box[:2]]
    expected = [0.1, 0.26, 0.25, 0.235] if rotation == 0 else [0.725, 0.1, 0.745, 0.25]
    assert (page["number"], corners) == (2, pytest.approx(expected, abs=0.02))
    assert list(place(client, *cited, headers=GUEST)) == ["text"]
    assert place(client, "lease.pdf", "page 1", "Words that it lacks.") == {}
    assert place(client, "../conversations.db", "page 1", "SQLite") == {}


def test_a_cited_row_opens_among_its_neighbours(client):
    client.upload("desks.csv", "Name,Desk\n" + "".join(f"Person {n},{n}\n" for n in range(2, 30)))
    table = place(client, "desks.csv", "row 9", "Name: Person 9; Desk: 9")["table"]
    assert [row["cells"][1] for row in table["rows"]] == list(map(str, range(6, 13)))
    assert [row["place"] for row in table["rows"] if row["is_cited"]] == ["row 9"]
    assert place(client, "desks.csv", "row 9", "Name: Person 9; Desk: 77") == {}
