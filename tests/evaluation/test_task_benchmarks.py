import json
import os
import threading
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from weebill import InputError, OutageError
from weebill.evaluation.tasks import BENCHMARKS, Item, load_tasks
from weebill.evaluation.tasks.benchmarks import CATALOGUE, Split

QUESTION = {"question": "Which line?", "answer": "A|B", "type": "bridge"}
CLAIM = {"id": 7, "claim": "Up is a film.", "label": "SUPPORTS"}


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, records)))
    return path


@pytest.mark.parametrize(
    "layout",
    [
        [
            {
                "_id": "x",
                **QUESTION,
                "supporting_facts": [["A", 0], ["B", 1], ["A", 2]],
                "context": [["A", []]],
            }
        ],
        {"id": "x", **QUESTION, "supporting_facts": {"title": ["A", "B"], "sent_id": [0, 1]}, "context": {}},
        {"id": "x", **QUESTION, "supporting_titles": ["A", "B"]},
    ],
)
def test_hotpotqa_layouts(tmp_path, layout):
    tasks = load_tasks("hotpotqa", write(tmp_path / "any.json", layout))
    assert (tasks.name, tasks.kind) == ("hotpotqa", "question")
    assert tasks.items == [Item("x", "Which line?", ("A|B",), ("A", "B"), {"type": "bridge"})]


PAGES = ["Up_-LRB-2009_film-RRB-", "Pixar-COLON-_A_History"]


@pytest.mark.parametrize(
    "records",
    [
        [{**CLAIM, "evidence": [[[1, 2, page, 0] for page in PAGES], [[3, None, None, None]]]}],
        [{**CLAIM, "evidence_id": n, "evidence_wiki_url": page} for n, page in enumerate([*PAGES, ""])],
    ],
)
def test_fever_layouts(tmp_path, records):
    tasks = load_tasks("fever", write(tmp_path / "any.jsonl", *records))
    assert tasks.kind == "claim"
    assert tasks.items == [Item("7", "Up is a film.", ("SUPPORTS",), ("Up (2009 film)", "Pixar: A History"))]


def test_a_bracket_in_bamtwoogle_is_an_alternative(tmp_path):
    (tmp_path / "bamboogle").mkdir()
    (tmp_path / "bamboogle/bamtwoogle.csv").write_text("question,answer\nWho?,Ada King (or Lovelace)\n")
    (item,) = load_tasks("bamtwoogle", tmp_path).items
    assert item.answers == ("Ada King", "Lovelace", "Ada King (or Lovelace)")


def test_a_folder_gives_the_split(tmp_path):
    for name in ("dev.jsonl", "hotpot_train_v1.1.json"):
        write(tmp_path / "hotpotqa" / name, {"id": name, **QUESTION})
    assert load_tasks("hotpotqa", tmp_path).items[0].id == "dev.jsonl"
    assert (
        load_tasks("HotpotQA", tmp_path / "hotpotqa", split="train").items[0].id == "hotpot_train_v1.1.json"
    )
    with pytest.raises(InputError, match="no split 'tset'"):
        load_tasks("hotpotqa", tmp_path, split="tset")
    with pytest.raises(InputError, match="no dev file of fever"):
        load_tasks("fever", tmp_path)
    with pytest.raises(InputError, match="holds questions, and fever is made of claims"):
        load_tasks("fever", tmp_path / "hotpotqa")
    with pytest.raises(InputError, match="No such file"):
        load_tasks("fever", tmp_path / "missing")


@pytest.mark.parametrize(("name", "record", "size"), [("hotpotqa", QUESTION, 7405), ("fever", CLAIM, 9999)])
def test_the_papers_subset(tmp_path, name, record, size):
    path = write(tmp_path / "dev.jsonl", *({**record, "id": n} for n in range(size)))
    ids = [int(item.id) for item in load_tasks(name, path, paper_subset=True).items]
    assert (ids[:5], len(ids)) == ([3687, 6238, 5388, 3522, 3824], 500)
    with pytest.raises(InputError, match=f"has {size:,} items"):
        load_tasks(name, write(path, record), paper_subset=True)


@pytest.fixture
def server(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, missing = self.server.replies.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body) + missing))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/sheet"
        splits = {"dev": Split([server.url], "bamboogle.csv")}
        monkeypatch.setitem(CATALOGUE, "bamboogle", replace(CATALOGUE["bamboogle"], splits=splits))
        monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


SHEET = b"Question,Answer\nWho?,Ada\n"


@pytest.mark.parametrize("failure", [(404, b"", 0), (200, SHEET, 50), (200, b"<html>Sign in</html>", 0)])
def test_a_failed_download_leaves_nothing_and_a_good_one_is_kept(server, tmp_path, failure):
    server.replies = [failure] * 2
    with pytest.raises(OutageError, match=f"{server.url}.*--data"):
        load_tasks("bamboogle")
    assert list(tmp_path.glob("data/bamboogle/*")) == []
    server.replies = [(200, SHEET, 0)]
    assert load_tasks("bamboogle").items[0].answers == ("Ada",)
    assert load_tasks("bamboogle").items[0].answers == ("Ada",)  # The server has no reply left.


def test_the_next_address_is_tried_and_hotpotqa_has_one_with_https(server, monkeypatch):
    splits = {"dev": Split([f"{server.url}/old", server.url], "bamboogle.csv")}
    monkeypatch.setitem(CATALOGUE, "bamboogle", replace(CATALOGUE["bamboogle"], splits=splits))
    server.replies = [(403, b"", 0), (200, SHEET, 0)]
    assert load_tasks("bamboogle").items[0].answers == ("Ada",)
    assert all(split.urls[0].startswith("https://") for split in CATALOGUE["hotpotqa"].splits.values())


@pytest.mark.skipif("WEEBILL_SHARED" not in os.environ, reason="needs the real data")
def test_the_real_data():
    data = Path(os.environ["WEEBILL_SHARED"], "data")
    items = {name: load_tasks(name, data).items for name in BENCHMARKS}
    assert list(map(len, items.values())) == [1000, 900, 125, 100, 649]
    assert set(Counter(item.answers for item in items["fever"]).values()) == {300}
    for name in ("official_layout.json", "hub_layout.jsonl"):
        sample = load_tasks("hotpotqa", data / "hotpotqa" / name).items
        assert [len(item.supporting_titles) for item in sample] == [2] * 20
