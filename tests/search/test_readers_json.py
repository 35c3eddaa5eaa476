import gzip
import json
import tracemalloc

from search.document_files import located, only_page, texts, write

from weebill.io import text_of
from weebill.search.readers import Block, Page, read_pages


def test_each_title_and_text_record_is_a_page(tmp_path):
    lines = [
        {"title": "Wren", "text": "A bird."},
        {
            "Title": 1984,
            "TEXT": "One.\r\n\r\nTwo.",
            "URL": "https://example.org/1984",
            "id": 7,
            "by": "Orwell",
        },
    ]
    path = write(tmp_path / "a.jsonl.gz", gzip.compress("\n\n".join(map(json.dumps, lines)).encode()))
    assert list(read_pages(path)) == [
        Page("Wren", [Block("A bird.", "line 1")]),
        Page("1984", [Block(text, "line 3") for text in ("One.", "Two.", "by: Orwell")], lines[1]["URL"]),
    ]


def test_a_bad_line_is_read_as_text(tmp_path):
    lines = ['{"a": 1}', '{"a": "cut', "[" * 5000, "12 apples", '{"a": 2}']
    expected = ["a: 1", *lines[1:4], "a: 2"]
    path = write(tmp_path / "a.jsonl", "\n".join(lines))
    assert located(path) == [(f"line {number}", text) for number, text in enumerate(expected, 1)]


def test_other_json_is_flattened(tmp_path):
    content = """{"version": 1.10, "live": false, "none": null, "tags": ["a", "b"], "db": {"port": 5432},
        "staff": [{"name": "Ada", "desk": {"floor": 2}}, {"name": "Bo"}]}"""
    assert only_page(write(tmp_path / "a.json", content)).blocks == [
        Block("version: 1.10; live: false; tags: a, b"),
        Block("db: port: 5432"),
        Block("name: Ada; desk.floor: 2", "staff, record 1", "staff"),
        Block("name: Bo", "staff, record 2", "staff"),
    ]


def test_records_in_a_json_list_are_pages(tmp_path):
    path = write(tmp_path / "a.json", '[{"title": "A", "text": "One."}, {"title": "B", "text": ["Two."]}]')
    assert [page.title for page in read_pages(path)] == ["A", "B"]
    assert located(path) == [("record 1", "One."), ("record 2", "Two.")]


def test_json_that_is_not_quite_json(tmp_path):
    assert texts(write(tmp_path / "lines.json", '{"a": 1}\n{"a": 2}\n')) == ["a: 1", "a: 2"]
    assert texts(write(tmp_path / "list.jsonl", '[\n{\n"a": 1\n}\n]')) == ["a: 1"]
    assert texts(write(tmp_path / "loose.json", '{\n// why\n"a": 1,\n}')) == ['{\n// why\n"a": 1,\n}']


def test_escapes_cannot_bring_in_nuls_or_surrogates(tmp_path):
    page = only_page(write(tmp_path / "a.jsonl", r'{"title": "a\ud800", "text": "b\u0000c \ud83d\udc26"}'))
    assert page == Page("a\ufffd", [Block("bc 🐦", "line 1")])


def test_json_lines_stream_in_constant_memory(tmp_path):
    pair = f'{{"title": "T", "text": "{"x" * 1000}"}}\n{{"note": "{"x" * 1000}"}}\n'
    path = write(tmp_path / "a.jsonl", pair * 6000)
    text_of("é".encode())  # The detector loads its tables once.
    tracemalloc.start()
    try:
        blocks = sum(len(page.blocks) for page in read_pages(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert blocks == 12_000
    assert peak < path.stat().st_size / 2
