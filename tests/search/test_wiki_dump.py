import bz2
import gzip
import os
import random
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from fake_services import WIKI_PAGES

from weebill.search import erasing
from weebill.search.index import DocumentIndex
from weebill.search.readers import UnreadableError, limits, read_pages

SHARED = os.environ.get("WEEBILL_SHARED")
HEAD = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><siteinfo>
<base>https://et.example/wiki/Esileht</base>
<namespaces><namespace key="14">Kategooria</namespace></namespaces></siteinfo>
"""


def page(title, *revisions):
    target = re.match(r"#REDIRECT \[\[(.*)\]\]", revisions[-1])
    redirect = f'<redirect title="{target[1]}"/>' if target else ""
    texts = "".join(f"<revision><text>{escape(text)}</text></revision>" for text in revisions)
    return f"<page><title>{escape(title)}</title><ns>{int(':' in title)}</ns>{redirect}{texts}</page>\n"


def parts(pages=WIKI_PAGES):
    return [part.encode() for part in (HEAD, *(page(*each) for each in pages.items()), "</mediawiki>\n")]


def written(folder, name, data):
    (folder / name).write_bytes(data)
    return folder / name


PLAIN = b"".join(parts())
STREAMS = [bz2.compress(part) for part in parts()]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("wiki.xml.bz2", bz2.compress(PLAIN)),
        ("wiki-multistream1.xml-p1p41242.bz2", b"".join(STREAMS)),
        ("WIKI.XML.GZ", gzip.compress(PLAIN)),
        ("unpacked-by-the-browser.xml.bz2", PLAIN),
        ("notepad.xml", PLAIN.decode().replace("\n", "\r\n").encode("utf-16")),
        ("marked.xml", b"\xef\xbb\xbf<?xml version='1.0'?>\n" + PLAIN),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_dump_reads_the_same_however_it_is_packed(tmp_path, name, data):
    pages = list(read_pages(written(tmp_path, name, data)))
    assert pages == list(read_pages(written(tmp_path, "plain.xml", PLAIN)))
    assert [each.title for each in pages] == [title for title in WIKI_PAGES if title != "Talk:Tartu"]


def test_other_xml_is_still_text(tmp_path):
    (read,) = read_pages(written(tmp_path, "notes.xml", b"<notes>On <mediawiki> dumps</notes>"))
    assert read.blocks[0].text == "<notes>On <mediawiki> dumps</notes>"


def test_only_the_last_revision_counts_and_urls_follow_the_main_page(tmp_path):
    head = HEAD.replace("wiki/Esileht", "index.php?title=Esileht")
    dump = f"{head}{page('AT&T café', 'Old.', 'New.[[Kategooria:Firmad]]')}</mediawiki>"
    (read,) = read_pages(written(tmp_path, "history.xml", dump.encode()))
    assert [block.text for block in read.blocks] == ["New."]
    assert read.url == "https://et.example/index.php?title=AT%26T_caf%C3%A9"


def test_redirects_open_their_targets_in_any_file_and_are_never_search_results(tmp_path):
    redirects = {"Yuryev": "Dorpat", "TARTU": "Tart", "Loop": "Loop", "Lost": "Nowhere"}
    more = parts({title: f"#REDIRECT [[{target}]]" for title, target in redirects.items()})
    files = [written(tmp_path, "a.xml", b"".join(more)), written(tmp_path, "b.xml", PLAIN)]
    with DocumentIndex.open(files) as index:
        tartu = index.page("Tartu")
        assert index.page("dorpat") == index.page("Yuryev") == index.page("tartu") == tartu
        assert index.page("TARTU")[0].title == "Tart"
        assert index.page("Loop") == index.page("Lost") == index.search("Dorpat Yuryev", 5) == []
        assert index.report.passages == 12
        citation = index.search("When was the fire in Tartu?", 1)[0].cite("1775")
    assert (citation.source, citation.location) == ("b.xml", "Tartu § History")
    assert citation.url == "https://et.example/wiki/Tartu"


def test_a_dump_survives_the_erasing_of_another_file(folder, monkeypatch):
    monkeypatch.setattr(erasing, "_LISTED_AT_ONCE", 5)
    docs = folder({"wiki.xml": PLAIN.decode(), "note.txt": "Soon gone."})
    with DocumentIndex.open([docs]) as index:
        before = {title: index.page(title) for title in WIKI_PAGES}
        (docs / "note.txt").unlink()
        assert index.refresh().passages == 12
        assert {title: index.page(title) for title in WIKI_PAGES} == before
        assert before["Dorpat"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (bz2.compress(PLAIN)[:-200], "bzip2 file is cut short"),
        (b"".join(STREAMS[:3]), "cut short after the page 'Tart'"),
        (PLAIN[: PLAIN.index(b"Dorpat")], "cut short after the page 'Tart'"),
        (PLAIN.replace(b"Dorpat", b"\0"), r"damaged \(.*line \d+.*\) after the page 'Tart'"),
        (STREAMS[0] + STREAMS[1][:40] + bytes(9) + b"".join(STREAMS[1:]), "cut short|corrupt"),
        (gzip.compress(PLAIN)[:-20], "incomplete gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_dump_is_named_with_the_reason_and_left_out_whole(tmp_path, data, reason):
    with DocumentIndex.open([written(tmp_path, "wiki.xml.bz2", data)]) as index:
        (skipped,) = index.report.skipped
        assert (index.report.passages, index.page("Tartu")) == (0, [])
    assert re.search(reason, skipped.reason)


def test_a_dump_has_no_size_limit_and_is_never_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", 300_000)
    monkeypatch.setattr(limits, "STREAM_BYTES", 300_000)
    text = random.Random(0).randbytes(5000).hex()
    pages = [page(f"Talk:{n}", text) for n in range(200)] + [page("History", *[text] * 200, "Last.")]
    path = written(tmp_path, "large.xml", f"{HEAD}{''.join(pages)}</mediawiki>".encode())
    list(read_pages(written(tmp_path, "small.xml", PLAIN)))  # for its imports
    tracemalloc.start()
    try:
        assert [each.title for each in read_pages(path)] == ["History"]
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()
    with pytest.raises(UnreadableError, match="has a page larger than"):
        list(read_pages(written(tmp_path, "one.xml", b"".join(parts({"Vast": text * 40})))))


@pytest.mark.skipif(not SHARED, reason="needs the sample of Wikipedia")
def test_real_articles_come_out_without_markup():
    pages = {each.title: each for each in read_pages(Path(SHARED, "data/wiki/enwiki-table-markup.xml.bz2"))}
    text = "\n".join(block.text for each in pages.values() for block in each.blocks)
    assert len(pages) == 5
    assert "Country: Finland; Export: 16%; Import: 14%" in text
    assert re.findall(r"\{\{|\[\[|\]\]|''|</?[a-z]+[ >]|&\w+;|\{\||style=", text) == []


def test_without_the_wiki_parser_only_wikis_are_refused_with_the_install_command(tmp_path):
    script = """
import pathlib, sys
sys.modules["mwparserfromhell"] = None
import weebill.agent, weebill.ui.cli
from weebill.search.online import open_wikipedia
from weebill.search.readers import read_pages
for attempt in (open_wikipedia, lambda: list(read_pages(pathlib.Path(sys.argv[1])))):
    try:
        attempt()
    except Exception as error:
        print(error)
"""
    (tmp_path / "a.xml").write_bytes(PLAIN)
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.xml"], text=True)
    assert printed.count("pip install 'weebill[wiki]'") == 2
