import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from weebill.search.passages import PASSAGE_LENGTH, split_page
from weebill.search.readers import Block, Page


def cut(*blocks, prose=True):
    return list(split_page(Page("Title", blocks, "https://example.org", prose), "notes.md", "page"))


def sentences(count):
    return " ".join(f"Sentence number w{number} is about ferries." for number in range(count))


def test_neighbours_are_packed_until_the_place_or_heading_changes():
    passages = cut(
        Block("One.", "page 1", "Title"),
        Block("Two.", "page 1", "Title"),
        Block("Three.", "page 1", "Fees"),
        Block("Four.", "page 2", "Fees"),
    )
    assert [(p.id, p.text, p.location, p.heading) for p in passages] == [
        ("page.0", "One.\n\nTwo.", "page 1", None),
        ("page.1", "Three.", "page 1", "Fees"),
        ("page.2", "Four.", "page 2", "Fees"),
    ]
    assert {(p.title, p.source, p.url) for p in passages} == {("Title", "notes.md", "https://example.org")}


def test_a_record_somewhat_longer_than_a_passage_stays_whole():
    text = sentences(50)
    assert PASSAGE_LENGTH < len(text) <= 2000
    assert [passage.text for passage in cut(Block(text, "line 3"))] == [text]


def test_a_long_block_is_split_between_sentences():
    passages = cut(Block(sentences(200), "page 1"))
    assert all(len(p.text) <= PASSAGE_LENGTH and p.text.endswith("ferries.") for p in passages)
    assert " ".join(passage.text for passage in passages) == sentences(200)


def test_locations_name_lines():
    assert cut(Block("One.", line=7))[0].location == "line 7"
    assert cut(Block("- a\n- b", line=40), Block("c\nd", line=51))[0].location == "lines 40-52"


@pytest.mark.parametrize("prose", [True, False])
def test_each_part_of_a_split_block_names_the_lines_that_hold_it(prose):
    lines = textwrap.wrap(sentences(200), 72)
    passages = cut(Block("\n".join(lines), line=1), prose=prose)
    assert len(passages) > 3
    for passage in passages:
        first, last = map(int, re.findall(r"\d+", passage.location))
        text = passage.text.replace("\n", " ")
        assert text in " ".join(lines[first - 1 : last])
        assert text not in " ".join(lines[first:last])
        assert text not in " ".join(lines[first - 1 : last - 1])


def test_hard_wrapped_prose_is_joined():
    text = "- The harbour ferry was built in the winter of 1931 by the firm of\n  Abel and Sons.\n- It sank."
    assert cut(Block(text, line=1))[0].text == text.replace("\n  ", " ")


def test_an_indented_note_is_prose_too():
    text = "    The ferry waits one, two and then three hours, for a total of\n    6 hours."
    assert cut(Block(text, line=1))[0].text == text.replace("\n   ", "")


@pytest.mark.parametrize(
    "text",
    [
        "Things that every passenger has to bring on board the ferry:\n- a ticket\n2. a coat",
        "| a rather long name for a harbour ferry | 1931 |\n| another rather long name for one | 1932 |",
        "```\nthe_first_value = compute(something, something_else)\nthe_second = compute(other)\n```",
        "    the_first_value = compute(something, something_else)\n    the_second = compute(other)",
        "Ada Byrne\n12 Quay Street\nHobart",
        "Subject: the timetable of the harbour ferry in winter\nReply-To: the office of the harbour master",
    ],
)
def test_lines_that_are_not_wrapped_prose_stay_apart(text):
    assert cut(Block(text, line=1))[0].text == text


def test_code_keeps_its_lines_and_indentation():
    code = "\n".join(f"    value_{number} = fetch(first. Second, {number})" for number in range(100))
    assert "\n".join(passage.text for passage in cut(Block(code, line=1), prose=False)) == code


@given(
    st.lists(st.text("ab. \n-`|", max_size=30)),
    st.integers(1, 200),
    st.booleans(),
    st.sampled_from([None, 1]),
)
def test_no_text_is_lost_or_doubled(texts, repeats, prose, line):
    texts = [text * repeats for text in texts]
    passages = cut(*(Block(text, line=line) for text in texts), prose=prose)
    assert "".join("".join(passage.text for passage in passages).split()) == "".join("".join(texts).split())
    assert all(passage.text.strip() for passage in passages)


def test_the_gap_after_a_bullet_does_not_make_its_line_a_table_row():
    (passage,) = cut(
        Block("-   The lever will correct pages that were fed in at an angle by\n    turning them.")
    )
    assert passage.text.endswith("angle by turning them.")
