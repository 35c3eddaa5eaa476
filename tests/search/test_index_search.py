import json
import math
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from weebill import InputError, WeebillError
from weebill.search.index import DocumentIndex
from weebill.search.source import Passage
from weebill.search.words import terms

PAGES = [
    ("Phones", "AT&T sells phones to people in many towns and cities across the whole country."),
    ("Meeting", "Meet at T junction at noon."),
    ("Templates", "C++ has templates, classes, exceptions and a large standard library."),
    ("Delegates", "C# has delegates, classes, exceptions and a large standard library."),
    ("Pointers", "C has pointers. C is small."),
    ("The Who", "A rock band."),
    ("Red Dwarf", "A comedy."),
    ("Red dwarf", "A star."),
    ("Mercury (planet)", "It is small, grey, hot by day and cold by night."),
    ("Orbits", "Mercury orbits fast. Mercury is near."),
    ("Long Story", " ".join(f"Chapter {number} tells of ferries." for number in range(300))),
    ("首都", "中国的首都是北京。"),
    ("Zürich", "Die größte Stadt der Schweiz."),
]


@pytest.fixture
def docs(tmp_path, monkeypatch):
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "docs"
    folder.mkdir()
    return folder


@pytest.fixture
def index(docs):
    records = [json.dumps({"title": title, "text": text}) for title, text in PAGES]
    (docs / "pages.jsonl").write_text("\n".join(records))
    (docs / "hr-handbook.md").write_text(
        "# Time Off\n\nAsk first.\n\n## Sabbaticals\n\nOne every ten years.\n"
    )
    (docs / "client.py").write_text("max_retry_count = 3\n")
    with DocumentIndex.open([docs]) as opened:
        yield opened


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("AT&T", "Phones"),
        ("C++", "Templates"),
        ("What is C#?", "Delegates"),
        ("C", "Pointers"),
        ("The Who", "The Who"),
        ("北京", "首都"),
        ("zurich", "Zürich"),
        ("retry", "client"),
        ("handbook", "Time Off"),
        ("selling a phone", "Phones"),
        ("How big is Mercury?", "Mercury (planet)"),
        ('title:comedy AND "', "Red Dwarf"),
    ],
)
def test_finds_the_right_page_first(index, query, title):
    assert index.search(query, 3)[0].title == title


def test_a_passage_is_found_by_its_heading_and_says_where_it_is(index):
    [passage] = index.search("sabbatical", 5)
    assert (passage.source, passage.location, passage.heading) == ("hr-handbook.md", "line 7", "Sabbaticals")
    assert passage.text == "One every ten years."
    assert passage.score > 0


@pytest.mark.parametrize(
    "text", ["", " ", '"', "'", "*", "body:(", "\\", "\0", "\ud800", "x" * 100_000], ids=len
)
def test_odd_text_matches_nothing(index, text):
    assert index.search(text, 5) == []
    assert index.page(text) == []


def test_a_huge_query_still_finds_its_known_words(index):
    query = " ".join(f"unknown{number}" for number in range(10_000)) + " comedy \udfff"
    assert [passage.title for passage in index.search(query, 5)] == ["Red Dwarf"]


def test_limits(index):
    assert index.search("ferries", 0) == index.search("ferries", -1) == []
    assert len(index.search("ferries", 2)) == 2
    assert len(index.search("ferries", 10**12)) == len(index.page("Long Story"))


def test_a_page_comes_whole_and_in_order(index):
    assert " ".join(passage.text for passage in index.page(" long  STORY")) == dict(PAGES)["Long Story"]
    assert index.page("Long Story", limit=2) == index.page("Long Story")[:2]
    assert index.page("Long") == []


def test_neighbours_are_the_passages_under_the_same_heading(index, docs):
    steps = "\n\n".join(f"Step {number} is to turn the dial once more." for number in range(90))
    (docs / "clock.md").write_text(f"# Clock\n\nIt ticks.\n\n## Setting\n\n{steps}\n\n## Care\n\nDust it.\n")
    os.utime(docs / "clock.md", (1_700_049_600,) * 2)
    index.refresh()
    [hit] = index.search("dial 45", 1)
    assert "\n\n".join(each.text for each in index.neighbours(hit)) == steps
    assert hit.modified.startswith("2023-11-1")
    foreign = Passage("web", "Title", "Text.", "example.org")
    assert index.neighbours(foreign) == [foreign]


def test_pages_that_share_a_title_are_not_mixed(index):
    assert [passage.text for passage in index.page("red dwarf")] == ["A comedy."]
    assert [passage.text for passage in index.page("Red dwarf")] == ["A star."]


def test_a_page_is_found_by_its_file(index):
    assert index.page("HR-Handbook.md") == index.page("hr-handbook") == index.page("time off") != []
    assert index.page("pages") == []


def test_rarity_is_the_idf_of_bm25(index):
    [rare], [common] = terms("comedy"), terms("ferries")
    rarity = index.rarity([rare, common, "absent"])
    assert rarity[rare] == pytest.approx(math.log(1 + (index.report.passages - 0.5) / 1.5))
    assert rarity["absent"] > rarity[rare] > rarity[common] > 0


def test_ties_do_not_depend_on_how_the_index_grew(docs, tmp_path, monkeypatch):
    def write(numbers):
        for number in numbers:
            (docs / f"n{number}.txt").write_text("The same words.")

    write(range(60, 120))
    grown = DocumentIndex.open([docs])
    write(range(60))
    grown.refresh()
    monkeypatch.setenv("WEEBILL_CACHE", str(tmp_path / "other"))
    fresh = DocumentIndex.open([docs.rename(tmp_path / "moved")])
    assert [p.id for p in grown.search("words", 5)] == [p.id for p in fresh.search("words", 100)[:5]]


def test_threads_search_while_it_refreshes(index, docs):
    with ThreadPoolExecutor(4) as pool:
        searches = [pool.submit(index.search, "comedy", 1) for _ in range(200)]
        (docs / "client.py").write_text("changed = True\n")
        refreshes = [pool.submit(index.refresh) for _ in range(2)]
        searches += [pool.submit(index.search, "comedy", 1) for _ in range(200)]
    assert {search.result()[0].title for search in searches} == {"Red Dwarf"}
    assert sorted(refresh.result().changed for refresh in refreshes) == [0, 1]


def test_an_empty_folder_holds_nothing(docs):
    index = DocumentIndex.open([docs])
    assert (index.search("anything", 3), index.page("anything"), index.report.passages) == ([], [], 0)


def test_misuse_is_explained(index, docs):
    with pytest.raises(InputError, match="No such file"):
        DocumentIndex.open([docs / "missing"])
    with pytest.raises(InputError, match="at least one"):
        DocumentIndex.open([])
    index.close()
    with pytest.raises(WeebillError, match="closed"):
        index.search("comedy", 1)


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        *(("PX-4410", typed) for typed in ("PX4410", "px 4410", "PX–4410")),
        *(("PX4410", typed) for typed in ("PX-4410", "PX 4410")),
        *(("PX 4410", "px4410"), ("INV/2024-0410", "inv20240410"), ("Wi-Fi", "wifi"), ("email", "e-mail")),
        *(("vacation", typo) for typo in ("vacaiton", "vaction", "vacattion", "bacation")),
        *(("Kestrel", "Kestral"), ("policies", "polcy"), ("отпуск", "отпаск"), ("Gebühren", "Gebuhern")),
    ],
)
def test_a_slip_or_an_id_without_its_hyphens_is_found(docs, written, typed):
    for name, text in {"a": "PX-4411", "b": "PY-4410", "c": "INV/2024-0411", "d": written}.items():
        (docs / f"{name}.txt").write_text(f"About {text} here.")
    best, *others = DocumentIndex.open([docs]).search(typed, 2)
    assert best.source == "d.txt"
    assert all(other.score < best.score for other in others)


def test_a_number_or_a_known_word_is_never_taken_for_a_slip(docs):
    (docs / "a.txt").write_text("Order 441000 is in the Battle Shed.")
    (docs / "b.txt").write_text("The wattle is in bloom.")
    index = DocumentIndex.open([docs])
    assert index.search("441001", 5) == []
    assert [hit.source for hit in index.search("wattle", 5)] == ["b.txt"]


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("Where is px4411, and qz77b?", "Where is PX-4411, and QZ-77-B?"),
        ("Who miantains the Kestral telsecope?", "Who maintains the Kestrel telescope?"),
        *(
            (same, same)
            for same in (
                "Where is PX4412?",
                "Are wages paid?",
                "Any iterations?",
                "Is it 10-15?",
                "",
                "\ud800 é_1",
            )
        ),
    ],
)
def test_a_query_is_respelled_as_the_documents_have_it(docs, typed, written):
    (docs / "a.txt").write_text(
        "Ada maintains the Kestrel Telescope, PX-4411 and QZ-77-B. Waves: 1015 items."
    )
    assert DocumentIndex.open([docs]).respelled(typed, is_word="wages".__eq__) == written
